// Everyday code, each piece once right and once with the usual mistake.
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct buf {
    char *d;
    size_t n, cap;
};

static int add(struct buf *b, char c) {
    if (b->n == b->cap) {
        size_t nc = b->cap ? b->cap * 2 : 16;
        char *p = realloc(b->d, nc);
        if (!p) return -1;
        b->d = p;
        b->cap = nc;
    }
    b->d[b->n++] = c;
    return 0;
}

char *slurp_ok(FILE *f) {
    struct buf b = {0};
    int c;
    while ((c = getc(f)) != EOF)
        if (add(&b, c)) {
            free(b.d);
            return NULL;
        }
    if (add(&b, 0)) {
        free(b.d);
        return NULL;
    }
    return b.d;
}

char *slurp_leak(FILE *f) {
    struct buf b = {0};
    int c;
    while ((c = getc(f)) != EOF) {
        if (c == 0) return NULL;
        if (add(&b, c)) { // want: leak
            free(b.d);
            return NULL;
        }
    }
    return b.d;
}

char *join_ok(const char *a, const char *b) {
    char *r = malloc(strlen(a) + strlen(b) + 2);
    if (!r) return 0;
    strcpy(r, a);
    strcat(r, "/");
    strcat(r, b);
    return r;
}

char *join_bad(const char *a, const char *b) {
    char *r = malloc(strlen(a) + strlen(b) + 1);
    if (!r) return 0;
    strcpy(r, a);
    strcat(r, "/");
    strcat(r, b); // want: heap-buffer-overflow
    return r;
}

char *fmt_bad(const char *a, const char *b) {
    char *r = malloc(strlen(a) + strlen(b) + 1);
    if (!r) return 0;
    sprintf(r, "%s/%s", a, b); // want: heap-buffer-overflow
    return r;
}

int pkt_ok(int fd) {
    unsigned char h[2], body[256];
    if (read(fd, h, 2) != 2) return -1;
    unsigned len = h[0] << 8 | h[1];
    if (len > sizeof body) return -1;
    return read(fd, body, len);
}

int pkt_bad(int fd) {
    unsigned char h[2], body[256];
    if (read(fd, h, 2) != 2) return -1;
    unsigned len = h[0] << 8 | h[1];
    return read(fd, body, len); // want: stack-buffer-overflow
}

int mul_bad(FILE *f) {
    uint32_t n;
    if (fread(&n, 4, 1, f) != 1) return -1;
    uint32_t *a = malloc((uint32_t)(n * 4));
    if (!a) return -1;
    for (uint32_t i = 0; i < n; i++) a[i] = 0; // want: heap-buffer-overflow
    free(a);
    return 0;
}

int mul_ok(FILE *f) {
    uint32_t n;
    if (fread(&n, 4, 1, f) != 1 || n > 1000) return -1;
    uint32_t *a = malloc(n * 4);
    if (!a) return -1;
    for (uint32_t i = 0; i < n; i++) a[i] = 0;
    free(a);
    return 0;
}

int **mat_ok(int r, int c) {
    int **m = malloc(r * sizeof *m);
    if (!m) return 0;
    for (int i = 0; i < r; i++) {
        m[i] = calloc(c, sizeof(int));
        if (!m[i]) {
            while (i--) free(m[i]);
            free(m);
            return 0;
        }
    }
    return m;
}

int **mat_bad(int r, int c) {
    int **m = malloc(r * sizeof *m);
    if (!m) return 0;
    for (int i = 0; i < r; i++) {
        m[i] = calloc(c, sizeof(int)); // want: leak
        if (!m[i]) {
            free(m);
            return 0;
        }
    }
    return m;
}

int *sz_bad(int n) {
    if (n < 1) return 0;
    int *a = malloc(n);
    if (!a) return 0;
    for (int i = 0; i < n; i++) a[i] = i; // want: heap-buffer-overflow
    return a;
}

int *le_bad(size_t n) {
    int *a = malloc(n * sizeof *a);
    if (!a) return 0;
    for (size_t i = 0; i <= n; i++) a[i] = i; // want: heap-buffer-overflow
    return a;
}

void rev_bad(void) {
    int a[20];
    for (int i = 20; i > 0; i--) a[i] = 0; // want: stack-buffer-overflow
}

void rev_bad2(void) {
    int a[200];
    for (int i = 199; i >= -1; i--) a[i] = 0; // want: stack-buffer-overflow
}

void grid_bad(void) {
    static int g[30][40];
    for (int i = 0; i <= 30; i++)
        for (int j = 0; j < 40; j++) g[i][j] = 0; // want: global-buffer-overflow
}

void grid_ok(void) {
    static int g[30][40];
    for (int i = 0; i < 30; i++)
        for (int j = 0; j < 40; j++) g[i][j] = 0;
}

struct t {
    struct t *l, *r;
    int k;
};

static void tfree(struct t *t) {
    if (!t) return;
    tfree(t->l);
    tfree(t->r);
    free(t);
}

static struct t *ins(struct t *t, int k) {
    if (!t) {
        t = calloc(1, sizeof *t);
        if (!t) abort();
        t->k = k;
        return t;
    }
    if (k < t->k)
        t->l = ins(t->l, k);
    else
        t->r = ins(t->r, k);
    return t;
}

int tree_ok(int n) {
    struct t *t = 0;
    for (int i = 0; i < n; i++) t = ins(t, rand());
    tfree(t);
    return 0;
}

int tree_bad(int n) {
    struct t *t = ins(0, n); // want: leak
    t = ins(t, 2);
    return t->k;
}

void tfree_bad(struct t *t) {
    if (!t) return;
    free(t);
    tfree_bad(t->l); // want: use-after-free
}

struct l {
    struct l *n;
    char *s;
};

static struct l *rev(struct l *h) {
    struct l *p = 0;
    while (h) {
        struct l *n = h->n;
        h->n = p;
        p = h;
        h = n;
    }
    return p;
}

static struct l *mk(int n) {
    struct l *h = 0;
    while (n-- > 0) {
        struct l *x = malloc(sizeof *x);
        if (!x || !(x->s = strdup("a"))) abort();
        x->n = h;
        h = x;
    }
    return h;
}

static void lf(struct l *h) {
    while (h) {
        struct l *n = h->n;
        free(h->s);
        free(h);
        h = n;
    }
}

static void lf2(struct l *h) {
    while (h) {
        struct l *n = h->n;
        free(h);
        h = n;
    }
}

void list_ok(int n) { lf(rev(mk(n))); }

void list_bad(int n) { lf2(rev(mk(n))); } // want: leak

void list_bad2(void) {
    struct l *h = mk(100); // want: leak
    if (h) {
        free(h->s);
        free(h);
    }
}

void list_bad3(int n) {
    struct l *h = mk(n);
    struct l *r = rev(h);
    lf(r);
    if (h) puts(h->s); // want: use-after-free
}

void list_bad4(void) {
    struct l *h = mk(50); // want: leak
    rev(h);
}

void up_ok(char *s) {
    char o[32];
    size_t i;
    for (i = 0; s[i] && i < sizeof o - 1; i++) o[i] = toupper((unsigned char)s[i]);
    o[i] = 0;
    puts(o);
}

void up_bad(char *s) {
    char o[32];
    size_t i;
    for (i = 0; s[i] && i < sizeof o; i++) o[i] = toupper((unsigned char)s[i]);
    o[i] = 0; // want: stack-buffer-overflow
    puts(o);
}

void dw_bad(void) {
    char o[32];
    int i = 0;
    do {
        o[i] = 1; // want: stack-buffer-overflow
    } while (++i <= 32);
}

void lines_ok(FILE *f) {
    char *l = 0;
    size_t c = 0;
    while (getline(&l, &c, f) > 0) puts(l);
    free(l);
}

void lines_bad(FILE *f) {
    char *l = 0;
    size_t c = 0;
    while (getline(&l, &c, f) > 0) puts(l); // want: leak
}

int first_bad(FILE *f) {
    struct buf b = {0};
    if (add(&b, '>')) return -1;
    char *first = b.d;
    for (int c; (c = getc(f)) != EOF;)
        if (add(&b, c)) abort();
    int mark = *first; // want: use-after-free
    free(b.d);
    return mark;
}

static void *at_least_one(size_t size) {
    void *block = malloc(size ? size : 1);
    if (!block) abort();
    return block;
}

struct span {
    const char *start, *end;
};

char *copy_ok(const struct span *s) {
    size_t length = s->end - s->start;
    char *copy = memcpy(at_least_one(length + 1), s->start, length);
    copy[length] = 0;
    return copy;
}

char *copy_bad(const struct span *s) {
    size_t length = s->end - s->start;
    char *copy = memcpy(at_least_one(length), s->start, length);
    copy[length] = 0; // want: heap-buffer-overflow
    return copy;
}

void empty_bad(void) {
    mk(0)->s = NULL; // want: null-deref
}

struct names {
    int count;
    struct l *first;
};

void nodes_bad(struct names *all) {
    for (int i = 0; i < all->count; i++) {
        struct l *node = malloc(sizeof node);
        if (!node) abort();
        node->n = all->first;
        node->s = NULL; // want: heap-buffer-overflow
        all->first = node;
    }
}
