// alloca, variable-length arrays and setjmp.
#include <alloca.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

void alloca_fits(const char *s) { strcpy(alloca(strlen(s) + 1), s); }

void alloca_short(const char *s) { strcpy(alloca(strlen(s)), s); } // want: stack-buffer-overflow

void alloca_freed(void) { free(alloca(8)); } // want: invalid-free

int alloca_outlives_block(void) {
    char *p;
    {
        p = alloca(1);
        *p = 1;
    }
    return *p;
}

static char *alloca_returned(void) {
    return memset(alloca(8), 0, 8); // want: use-after-return
}

int alloca_after_return(void) { return *alloca_returned(); }

void array_fits(int n) {
    if (n < 1) return;
    int a[n];
    memset(a, 0, sizeof a);
    for (int i = 0; i < n; i++) a[i] = i;
}

void array_past(int n) {
    if (n < 1) return;
    int a[n];
    a[n] = 0; // want: stack-buffer-overflow
}

int array_after_scope(int n) {
    char *p;
    if (n < 1) return 0;
    {
        char a[n];
        a[0] = 1;
        p = a;
    }
    return *p; // want: use-after-return
}

static jmp_buf recover;

static void check(int n) {
    if (n < 0) longjmp(recover, 1);
}

int jump_guards(int n) {
    int table[4] = {0};
    if (setjmp(recover)) return -1;
    check(n);
    return n < 4 ? table[n] : 0;
}

int handler_frees(int n) {
    char *volatile p = NULL;
    if (setjmp(recover)) {
        free(p);
        return -1;
    }
    p = malloc(8);
    check(n);
    free(p);
    return 0;
}

int handler_sees_later_value(int n) {
    int *volatile p = NULL;
    if (setjmp(recover)) return *p;
    p = &n;
    check(n);
    return 0;
}

int handler_overflows(int n) {
    char a[4];
    if (setjmp(recover)) return a[4] = 0; // want: stack-buffer-overflow
    check(n);
    return 0;
}
