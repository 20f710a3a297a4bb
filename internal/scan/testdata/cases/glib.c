// options: unchecked-malloc
// GLib's allocators, most of which abort rather than fail.
#include <stddef.h>

void *g_malloc(size_t), *g_malloc0(size_t), *g_try_malloc(size_t), *g_malloc_n(size_t, size_t);
void *g_realloc(void *, size_t), *g_slice_alloc(size_t);
char *g_strdup(const char *), *g_strdup_printf(const char *, ...);
void g_free(void *), g_slice_free1(size_t, void *);

int never_null(void) {
    char *p = g_malloc0(4);
    int first = p[0];
    p = g_realloc(p, 8);
    p[7] = 0;
    g_free(p);
    g_free(g_strdup(NULL));
    return first;
}

void may_be_null(void) {
    char *p = g_try_malloc(4);
    p[0] = 0; // want: null-deref
    g_free(p);
}

void counted(void) {
    int *p = g_malloc_n(4, sizeof *p);
    p[3] = 0;
    p[4] = 0; // want: heap-buffer-overflow
    g_free(p);
}

void lost(int n) { g_strdup_printf("%d", n); } // want: leak

char after_free(void) {
    char *p = g_strdup("text");
    g_free(p);
    return *p; // want: use-after-free
}

void slices(void) {
    g_slice_free1(8, g_slice_alloc(8));
    g_free(g_slice_alloc(8)); // want: mismatched-free
}
