#include "stack.h"

#include <stdio.h>
#include <stdlib.h>

struct stack { int count, *items; };

int stack_limit = 4;
void (*stack_on_drop)(void *) = free;

void fatal(const char *why) {
    fputs(why, stderr);
    exit(1);
}

struct stack *stack_new(int capacity) {
    struct stack *s = calloc(1, sizeof *s);
    if (!s || !(s->items = malloc(capacity * sizeof *s->items))) fatal("out of memory");
    return s;
}

void stack_push(struct stack *s, int value) { s->items[s->count++] = value; }

void stack_free(struct stack *s) {
    free(s->items);
    free(s);
}
