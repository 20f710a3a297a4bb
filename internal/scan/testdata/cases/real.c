// An error is reported only when something in the program makes it happen.
#include <stdlib.h>
#include <string.h>

struct buffer { char *data; size_t length; int slot; };

void opaque(void *);
int opaque_number(void);
char *opaque_text(void);

static int table[8];

// What depends on the caller's heap, or on a parameter that nothing checks, is latent.
char callers_heap(struct buffer *b) { return b->data[b->length + 100] + table[b->slot]; }

int unchecked_parameter(int i) { return table[i]; }

void unchecked_text(const char *s) {
    char a[8];
    strcpy(a, s);
}

void may_be_the_same(char *a, char *b) {
    free(a);
    *b = 0;
}

// A caller can supply it, from any depth.
static int slot_of(struct buffer *b) { return table[b->slot]; } // want: global-buffer-overflow
static int relay(struct buffer *b) { return slot_of(b); }

int supplies_heap(void) {
    struct buffer good = {.slot = 7}, bad = {.slot = 8};
    return relay(&good) + relay(&bad);
}

static int first(int *p) { return *p; } // want: null-deref

int supplies_null(void) { return first(table) + first(NULL); }

// With no caller, the function's own tests say which arguments it expects.
int allowed_on_global(int i) { return i >= 0 && i <= 8 ? table[i] : 0; } // want: global-buffer-overflow

static char *make(void) { return calloc(8, 1); }

void allowed_on_callees_block(unsigned i) {
    char *p = make();
    if (p && i < 10) p[i] = 0; // want: heap-buffer-overflow
    free(p);
}

void allowed_on_callers_block(char *p, unsigned i) {
    if (i < 1000) p[i] = 0;
}

// Known callers replace that guess.
static int loosely_checked(int i) { return i >= 0 && i < 100 ? table[i] : 0; }

int careful_caller(void) { return loosely_checked(7); }

// Unknown code may keep or free what it is given.
void may_keep(void) { opaque(malloc(8)); }

void may_keep_inner(void) {
    struct buffer b = {malloc(8)};
    opaque(&b);
}

void may_not_free(void) {
    char *p = malloc(8);
    opaque(p);
    free(p);
}

int may_fill(void) {
    int n, *p = NULL;
    opaque(&n);
    opaque(&p);
    return n + *p;
}

// It is never evidence.
int unknown_index(void) { return table[opaque_number()]; }

void unknown_text(void) {
    char a[8];
    strcpy(a, opaque_text());
    free(opaque_text());
}

int unknown_may_exit(int *p) {
    if (!p) opaque(NULL);
    return p ? *p : 0;
}

// Nor does it hide what is certain.
void size_survives(void) {
    char a[8];
    opaque(a);
    a[8] = 0; // want: stack-buffer-overflow
}

void free_survives(void) {
    char *p = malloc(8);
    opaque(p);
    free(p);
    opaque_number();
    free(p); // want: double-free
}

// A path that only the solver can rule out, and one that only it can find.
void impossible(int a, int b) {
    char small[4];
    if (a > 0 && a < 100 && b > 0 && b < 100 && a * b == 101) small[4] = 0;
}

void possible(int a, int b) {
    char small[4];
    if (a > 1 && a < 100 && b > 1 && b < 100 && a * b == 3127) small[4] = 0; // want: stack-buffer-overflow
}

// One bug is one finding, however many paths lead to it.
void many_paths(unsigned options) {
    char *p = malloc(8);
    for (int i = 0; i < 24; i++)
        if (options >> i & 1) opaque_number();
    free(p);
    free(p); // want: double-free
}

// The caller's heap only chooses the path here: the block and both calls of free are the function's own.
struct entry { struct entry *next; char *key; };

static int insert(struct entry **head, struct entry *e) {
    for (struct entry *old = *head; old; old = old->next)
        if (strcmp(old->key, e->key) == 0) {
            free(e->key);
            return -1;
        }
    e->next = *head;
    *head = e;
    return 0;
}

void insert_duplicate(struct entry **head, const char *key) {
    struct entry *e = malloc(sizeof *e);
    if (!e || !(e->key = strdup(key))) abort();
    if (insert(head, e) == 0) return;
    free(e->key); // want: double-free
    free(e);
}
