// Globals and their initial values.
#include <stdlib.h>
#include <string.h>

static int never_set;
static int limit = 4;
static const int widths[] = {1, 2, 4, 8};
static const char *const names[] = {"one", "seventeen", NULL};
static char pool[8], *const pool_end = pool + sizeof pool;
static char *current, *saved;
static int mode;
extern char unknown_size[];

void dead_branch(void) {
    char a[4];
    if (never_set) a[4] = 0;
}

void initial_value(void) {
    char a[4];
    a[limit - 1] = 0;
    a[limit] = 0; // want: stack-buffer-overflow
}

void table_fits(unsigned i) {
    char a[8];
    if (i < 4) memset(a, 0, widths[i]);
}

void table_too_wide(unsigned i) {
    char a[4];
    if (i < 4) memset(a, 0, widths[i]); // want: stack-buffer-overflow
}

void long_name(void) {
    char a[8];
    strcpy(a, names[0]);
    strcpy(a, names[1]); // want: stack-buffer-overflow
}

size_t to_sentinel(void) {
    size_t total = 0;
    for (int i = 0; names[i]; i++) total += strlen(names[i]);
    return total;
}

size_t past_sentinel(void) {
    size_t total = 0;
    for (int i = 0; i < 3; i++) total += strlen(names[i]); // want: null-deref
    return total;
}

void initialised_pointer(void) {
    pool_end[-1] = 0;
    pool_end[0] = 0; // want: global-buffer-overflow
}

char declared_only(void) { return unknown_size[100]; }

void set_mode(int m) { mode = m; }

void written_elsewhere(void) {
    char a[4];
    a[3 - (mode == 0 ? 0 : 1)] = a[mode] = 0;
}

static void drop_current(void) { free(current); }

int dangling_global(void) {
    if (!(current = calloc(1, 1))) return 0;
    drop_current();
    return *current; // want: use-after-free
}

void global_overwritten(void) {
    saved = malloc(1); // want: leak
    saved = NULL;
}

void same_flag_twice(void) {
    char *p = NULL;
    if (mode) p = malloc(1);
    if (mode) free(p);
}
