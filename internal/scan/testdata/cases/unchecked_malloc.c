// options: unchecked-malloc
#include <stdlib.h>
#include <string.h>

int *unchecked(void) {
    int *p = malloc(sizeof *p);
    *p = 1; // want: null-deref
    return p;
}

char *unchecked_in_library(void) {
    char *p = calloc(1, 8);
    return strcpy(p, "x"); // want: null-deref
}

static void *plain(size_t n) { return malloc(n); }

int *through_wrapper(void) {
    int *p = plain(sizeof *p);
    *p = 1; // want: null-deref
    return p;
}

static void *or_abort(size_t n) {
    void *p = malloc(n);
    if (!p) abort();
    return p;
}

int *checked_by_wrapper(void) {
    int *p = or_abort(sizeof *p);
    *p = 1;
    return p;
}
