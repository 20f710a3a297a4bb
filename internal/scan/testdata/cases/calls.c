// Function pointers, callbacks, variable arguments and recursion.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct ops { void *(*acquire)(size_t); void (*release)(void *); };
struct node { struct node *left, *right; };

static const struct ops standard = {malloc, free};

void through_table(void) { standard.release(standard.acquire(8)); }

void through_table_twice(void) {
    void *p = standard.acquire(8);
    standard.release(p);
    standard.release(p); // want: double-free
}

static void drop(char *p) { free(p); }
static void look(char *p) { (void)p; }
static void apply(void (*action)(char *), char *p) { action(p); }

void callback_frees(void) { apply(drop, malloc(1)); }

void callback_looks(void) { apply(look, malloc(1)); } // want: leak

int used_after_callback(void) {
    char *p = calloc(1, 1);
    if (!p) return 0;
    apply(drop, p);
    return *p; // want: use-after-free
}

void chosen_callback(int now) {
    char *p = malloc(1);
    (now ? drop : look)(p);
    if (!now) free(p);
}

void foreign_callback(void (*take)(char *)) { take(malloc(1)); }

static void mark(int i, void *context) { ((char *)context)[i] = 1; } // want: stack-buffer-overflow

static void each(int n, void (*visit)(int, void *), void *context) {
    for (int i = 0; i < n; i++) visit(i, context);
}

void visits(void) {
    char enough[3], too_few[2];
    each(3, mark, enough);
    each(3, mark, too_few);
}

static void free_all(int count, ...) {
    va_list list;
    va_start(list, count);
    while (count-- > 0) free(va_arg(list, void *)); // want: double-free
    va_end(list);
}

void variadic_frees(void) { free_all(2, malloc(1), malloc(1)); }

void variadic_frees_twice(void) {
    char *p = malloc(1);
    free_all(2, p, p);
}

static void fetch(int count, ...) {
    va_list list;
    va_start(list, count);
    for (int i = 0; i < count; i++) *va_arg(list, int *) = i;
    va_end(list);
}

int variadic_fills(void) {
    int a, b;
    fetch(2, &a, &b);
    return a + b;
}

static void format(char *out, size_t size, const char *pattern, ...) {
    va_list list;
    va_start(list, pattern);
    vsnprintf(out, size, pattern, list); // want: stack-buffer-overflow
    va_end(list);
}

void variadic_formats(void) {
    char enough[16], small[4];
    format(enough, sizeof enough, "%s", "long enough");
    format(small, sizeof enough, "%s", "long enough");
}

static void free_tree(struct node *n) {
    if (!n) return;
    free_tree(n->left);
    free_tree(n->right);
    free(n);
}

void tree_freed(void) {
    struct node *root = calloc(1, sizeof *root);
    if (root) root->left = calloc(1, sizeof *root);
    free_tree(root);
}

int tree_used(void) {
    struct node *root = calloc(1, sizeof *root);
    if (!root) return 0;
    free_tree(root);
    return root->left != NULL; // want: use-after-free
}

void parent_first(struct node *n) {
    if (!n) return;
    free(n);
    parent_first(n->left); // want: use-after-free
}

static void fill_down(char *a, int i) {
    if (i < 0) return;
    a[i] = 0; // want: stack-buffer-overflow
    fill_down(a, i - 1);
}

void recursive_fill(void) {
    char enough[5], small[4];
    fill_down(enough, 4);
    fill_down(small, 4);
}

static void odd(char *p, int n);
static void even(char *p, int n) { n ? odd(p, n - 1) : free(p); }
static void odd(char *p, int n) { n ? even(p, n - 1) : free(p); }

void mutual_recursion(int n) { even(malloc(1), n); }

void library_die(const char *format, ...);
int *library_open(const char *name);

int after_a_call_that_may_not_return(const char *name) {
    int *handle = library_open(name);
    if (handle == NULL) library_die("cannot open %s", name);
    return *handle;
}
