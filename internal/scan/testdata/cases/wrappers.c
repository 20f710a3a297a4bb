// Allocators and functions that never return are inferred from their bodies.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void die(const char *why) {
    fputs(why, stderr);
    exit(1);
}

static void out_of_memory(void) { die("out of memory"); }

static void complain(int fatal) {
    if (fatal) die("fatal");
}

static void *xmalloc(size_t n) {
    void *p = malloc(n);
    if (!p) out_of_memory();
    return p;
}

static char *xstrdup(const char *s) { return strcpy(xmalloc(strlen(s) + 1), s); }

static void release(char **p) {
    free(*p);
    *p = NULL;
}

static void *with_header(size_t n) {
    size_t *header = xmalloc(sizeof *header + n);
    *header = n;
    return header + 1;
}

static void free_with_header(void *p) { free((size_t *)p - 1); }

void size_is_kept(void) {
    char *p = xstrdup("abc");
    p[3] = 0;
    p[4] = 0; // want: heap-buffer-overflow
    free(p);
}

void leak_is_the_callers(void) {
    puts(xstrdup("first"));  // want: leak
    puts(xstrdup("second")); // want: leak
}

void released_twice(void) {
    char *p = xmalloc(1);
    release(&p);
    release(&p);
}

void used_after_release(void) {
    char *p = xmalloc(1);
    release(&p);
    *p = 0; // want: null-deref
}

void header_paired(void) { free_with_header(memset(with_header(8), 0, 8)); }

void header_unpaired(void) { free(with_header(8)); } // want: invalid-free

int guarded_by_exit(int i) {
    int table[4] = {0};
    if (i < 0 || i > 3) die("range");
    return table[i];
}

int guarded_by_assert(int i) {
    int table[4] = {0};
    assert(i >= 0 && i < 4);
    return table[i];
}

int fatal_complaint(int *p) {
    if (!p) complain(1);
    return *p;
}

int mild_complaint(int *p) {
    if (!p) complain(0);
    return *p; // want: null-deref
}
