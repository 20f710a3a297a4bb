// A container frees its element through a function that it was given.
#include <stdlib.h>

struct box { void *item; void (*destroy)(void *); };

static void keep(void *item) { (void)item; }

static void box_close(struct box *b) { b->destroy(b->item); }

int good(int n) {
    int *item = malloc(sizeof *item);
    if (!item) return -1;
    *item = n;
    struct box b = { item, n > 1 ? free : keep };
    box_close(&b);
    if (n > 1) return 0;
    int value = *item;
    free(item);
    return value;
}

int bad(int n) {
    int *item = malloc(sizeof *item);
    if (!item) return -1;
    *item = n;
    struct box b = { item, n > 1 ? free : keep };
    box_close(&b);
    if (n > 2) return 0;
    int value = *item; // want: use-after-free
    free(item);
    return value;
}
