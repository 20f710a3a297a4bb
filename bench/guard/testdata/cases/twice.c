#include <stdlib.h>

static void *volatile block;

int good(int n) {
    block = malloc(8);
    free(block);
    return n;
}

int bad(int n) {
    good(n);
    if (n == 3) free(block); // want: double-free
    return n;
}
