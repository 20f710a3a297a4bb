// A global is allocated on first use and reset when it is dropped.
#include <stdlib.h>

static int *cache;

static int *cache_get(void) {
    if (!cache) cache = calloc(4, sizeof *cache);
    return cache;
}

static void cache_drop(void) {
    free(cache);
    cache = NULL;
}

int good(int n) {
    int *entries = cache_get();
    if (!entries) return -1;
    if (n > 2) {
        cache_drop();
        if (!(entries = cache_get())) return -1;
    }
    return entries[1];
}

int bad(int n) {
    int *entries = cache_get();
    if (!entries) return -1;
    if (n > 2) {
        cache_drop();
        if (!cache_get()) return -1;
    }
    return entries[1]; // want: use-after-free
}
