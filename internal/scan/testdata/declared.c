// TestDeclarations describes these functions to the analyser.
#include <stdlib.h>

void *pool_grow(int pool, void *block, size_t size), *zeroed_array(size_t count, size_t size);
char *describe(void);
void pool_put(int pool, void *block), attach(const char *key, void *value), panic(void);

// The declaration wins over the body.
void *pool_get(int pool, size_t size) {
    static char arena[4096];
    return arena;
}

void paired(void) {
    char *p = pool_grow(0, pool_get(0, 4), 8);
    p[7] = 0;
    pool_put(0, p);
}

void too_small(void) {
    char *p = pool_get(0, 4);
    p[4] = 0; // want: heap-buffer-overflow
    pool_put(0, p);
}

void moved(void) {
    char *p = pool_get(0, 4);
    pool_put(0, pool_grow(0, p, 8));
    p[0] = 0; // want: use-after-free
}

void lost(void) { pool_get(0, 4); } // want: leak

void other_family(void) { free(pool_get(0, 4)); } // want: mismatched-free

int product(void) {
    int *p = zeroed_array(2, sizeof *p);
    if (!p) panic();
    int last = p[1];
    p[2] = 0; // want: heap-buffer-overflow
    free(p);
    return last;
}

int *may_fail(void) {
    int *p = zeroed_array(1, sizeof *p);
    *p = 1; // want: null-deref
    return p;
}

void ownership(void) {
    char *key = describe(); // want: leak
    char *value = describe();
    value[100] = 0;
    attach(key, value);
}
