// Sizes, ownership, initial values and exits are all in another file.
#include "stack.h"

#include <stdlib.h>

void fits(void) {
    struct stack *s = stack_new(2);
    stack_push(s, 1);
    stack_push(s, 2);
    stack_free(s);
}

void one_too_many(void) {
    struct stack *s = stack_new(1);
    stack_push(s, 1);
    stack_push(s, 2); // want: heap-buffer-overflow
    stack_free(s);
}

void after_free(void) {
    struct stack *s = stack_new(1);
    stack_free(s);
    stack_push(s, 1); // want: use-after-free
}

void items_lost(void) { free(stack_new(1)); } // want: leak

int exits(int *p) {
    if (!p) fatal("no value");
    return *p;
}

void limit(void) {
    char a[4];
    a[stack_limit] = 0; // want: stack-buffer-overflow
}

void hook(void) {
    char *p = malloc(1);
    stack_on_drop(p);
    free(p); // want: double-free
}
