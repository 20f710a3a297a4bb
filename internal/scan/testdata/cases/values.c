// Null pointers and uninitialised values.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct point { char tag; int x, y; };

int null_on_one_path(int n) {
    int *p = NULL;
    if (n > 0) p = &n;
    return *p; // want: null-deref "'p'"
}

int null_correlated(int n) {
    int *p = NULL;
    if (n > 0) p = &n;
    return n > 5 ? *p : 0;
}

int wrong_operator(struct point *p) {
    return !p && p->y; // want: null-deref
}

void failure_branch(void) {
    struct point *p = malloc(sizeof *p);
    if (!p) p->x = 0; // want: null-deref
    free(p);
}

void unchecked_by_default(void) {
    int *p = malloc(sizeof *p);
    *p = 1;
    free(p);
}

void null_call(void) {
    void (*hook)(void) = NULL;
    hook(); // want: null-deref
}

size_t null_to_library(void) {
    const char *name = NULL;
    return strlen(name); // want: null-deref
}

size_t offset_by_hand(void) { return (size_t)&((struct point *)0)->y; }

int unset_on_one_path(int n) {
    int result;
    if (n > 0) result = 1;
    return result; // want: uninitialized-read "'result'"
}

int set_where_used(int n) {
    int result;
    if (n > 0) result = 1;
    return n > 0 ? result : 0;
}

int switch_without_default(int n) {
    int width;
    switch (n) {
    case 1: width = 8; break;
    case 2: width = 16; break;
    }
    return width * 2; // want: uninitialized-read
}

int unset_member(void) {
    struct point p;
    p.x = 1;
    return p.x + p.y; // want: uninitialized-read
}

int partial_copy(void) {
    struct point p, q;
    p.x = 1;
    q = p;
    return q.x;
}

int copied_then_used(void) {
    struct point p, q;
    p.x = 1;
    q = p;
    return q.y > 0 ? 1 : 2; // want: uninitialized-read
}

static int x_of(struct point p) { return p.x; }

int partial_by_value(void) {
    struct point p;
    p.x = 1;
    return x_of(p);
}

int fresh_block(void) {
    int *p = malloc(sizeof *p);
    int value = p && *p; // want: uninitialized-read
    free(p);
    return value;
}

static int parse(int n, int *out) {
    if (n < 0) return -1;
    *out = n;
    return 0;
}

int status_checked(int n) {
    int value;
    return parse(n, &value) == 0 ? value : 0;
}

int status_ignored(int n) {
    int value;
    parse(n, &value);
    return value + 1; // want: uninitialized-read
}

static void accumulate(int *total) { *total += 1; } // want: uninitialized-read

void unset_in_callee(void) {
    int total;
    accumulate(&total);
}

void append_to_unset(void) {
    char line[16];
    strcat(line, "x"); // want: uninitialized-read
}

void free_unset(int n) {
    char *p;
    if (n) p = malloc(1);
    free(p); // want: uninitialized-read
}
