// A search of a constant table finds some keys and not others.
#include <stddef.h>

struct unit { int code, factor; };
static const struct unit units[] = { { 0, 1 }, { 1, 60 }, { 2, 3600 } };

static const struct unit *unit_for(int code) {
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (units[i].code == code) return &units[i];
    return NULL;
}

int good(int n) {
    if (n < 0 || n > 2) return -1;
    return unit_for(n)->factor;
}

int bad(int n) {
    if (n < 0 || n > 3) return -1;
    return unit_for(n)->factor; // want: null-deref
}
