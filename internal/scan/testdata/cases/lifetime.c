// Use after free, after return and after scope, and bad calls of free.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int read_after_free(void) {
    int *p = calloc(1, sizeof *p);
    if (!p) return 0;
    free(p);
    return *p; // want: use-after-free "'p'"
}

void parameter_after_free(char *name) {
    free(name);
    printf("dropped %s\n", name); // want: use-after-free
}

void address_after_free(char *name) {
    free(name);
    printf("dropped %p\n", (void *)name);
}

void reassigned(char *p) {
    free(p);
    p = malloc(1);
    if (p) *p = 0;
    free(p);
}

void freed_twice(int failed) {
    char *p = malloc(1);
    if (failed) free(p);
    free(p); // want: double-free
}

void cleared(int failed) {
    char *p = malloc(1);
    if (failed) free(p), p = NULL;
    free(p);
    free(NULL);
}

void free_stack(void) {
    char a[8], *p = a;
    free(p); // want: invalid-free
}

void free_global(void) {
    static char a[8];
    free(a); // want: invalid-free
}

void free_literal(int named) {
    char *name = named ? strdup("name") : "anonymous";
    free(name); // want: invalid-free
}

void free_advanced(void) {
    char *p = strdup(" word");
    if (!p) return;
    while (*p == ' ') p++;
    free(p); // want: invalid-free
}

void free_restored(void) {
    char *p = malloc(8);
    if (!p) return;
    p += 4;
    free(p - 4);
}

void small_or_heap(size_t n) {
    char small[16], *p = n <= sizeof small ? small : malloc(n);
    if (p) memset(p, 0, n);
    if (p != small) free(p);
}

static char *local_text(void) {
    char text[8] = "gone";
    return text;
}

int after_return(void) { return local_text()[0]; } // want: use-after-return

static char *static_text(void) {
    static char text[8] = "kept";
    return text;
}

int after_static(void) { return static_text()[0]; }

static void point_at_local(int **out) {
    int local = 1;
    *out = &local;
}

int after_out_parameter(void) {
    int *p;
    point_at_local(&p);
    return *p; // want: use-after-return
}

int after_scope(int n) {
    int *p = &n;
    if (n > 0) {
        int inner = 2;
        p = &inner;
    }
    return *p; // want: use-after-return "'inner'"
}

int within_scope(void) {
    int total = 0;
    for (int i = 0; i < 3; i++) {
        int inner = i, *p = &inner;
        total += *p;
    }
    return total;
}

int previous_iteration(void) {
    int *last = NULL;
    for (int i = 0; i < 3; i++) {
        int inner = i;
        last = &inner;
    }
    return *last; // want: use-after-return
}

int *returned_to_nobody(void) {
    int local = 1, *p = &local;
    return p; // want: use-after-return
}
