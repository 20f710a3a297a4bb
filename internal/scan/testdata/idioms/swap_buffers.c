// Two buffers change places on every round.
#include <stdlib.h>

static void swap(int **a, int **b) {
    int *t = *a;
    *a = *b;
    *b = t;
}

int good(int n) {
    int *front = calloc(4, sizeof *front), *back = calloc(4, sizeof *back);
    int *first = front;
    if (front && back && n > 0) swap(&front, &back);
    free(front);
    free(back);
    return first != NULL;
}

int bad(int n) {
    int *front = calloc(4, sizeof *front), *back = calloc(4, sizeof *back);
    int *first = front;
    if (front && back && n > 0) swap(&front, &back);
    free(first);
    free(back); // want: double-free
    return first != NULL;
}
