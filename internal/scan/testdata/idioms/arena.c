// Small objects are carved from one block, and die with it.
#include <stdlib.h>

struct arena { char *base; size_t used, size; };

static void *carve(struct arena *a, size_t size) {
    if (size > a->size - a->used) return NULL;
    a->used += size;
    return a->base + a->used - size;
}

int good(int n) {
    struct arena a = { malloc(64), 0, 64 };
    if (!a.base) return -1;
    int *x = carve(&a, sizeof *x), *y = carve(&a, sizeof *y);
    *x = *y = n;
    int sum = *x + *y;
    free(a.base);
    return sum;
}

int bad(int n) {
    struct arena a = { malloc(64), 0, 64 };
    if (!a.base) return -1;
    int *x = carve(&a, sizeof *x), *y = carve(&a, sizeof *y);
    *x = *y = n;
    int sum = *x + *y;
    free(n > 0 ? (void *)y : a.base); // want: invalid-free
    return sum;
}
