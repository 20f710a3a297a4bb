/* What the random programs are made of. Only the faults of their callers make these functions fail. */
#include <stdlib.h>

struct node { long value; struct node *next; int *data; };
struct box { int count; int *data; };

static inline void *checked(void *p) { if (!p) abort(); return p; }
static inline int *make(int n) { return checked(calloc(n, sizeof(int))); }
static inline void release(int **p) { free(*p); *p = NULL; }
static inline void move(int **to, int **from) { free(*to); *to = *from; *from = NULL; }
static inline void swap(int **a, int **b) { int *t = *a; *a = *b; *b = t; }
static inline int *either(int first, int *a, int *b) { return first ? a : b; }
static inline int *renew(int *p) { return p ? checked(realloc(p, 4 * sizeof *p)) : make(4); }
static inline void fill(int *p, int n) { for (int i = 0; i < n; i++) p[i] = i; }
static inline int make_if(int wanted, int **out) { if (!wanted) return -1; *out = make(4); return 0; }
static inline void apply(void (*action)(int **), int **p) { action(p); }

static inline struct box *box_new(void) { struct box *b = checked(malloc(sizeof *b)); b->count = 1; b->data = make(4); return b; }
static inline struct box *box_share(struct box *b) { b->count++; return b; }
static inline void box_drop(struct box *b) { if (--b->count == 0) { free(b->data); free(b); } }

static inline void push(struct node **list, int value) {
  struct node *n = checked(malloc(sizeof *n));
  n->value = value; n->next = *list; n->data = NULL;
  *list = n;
}
static inline struct node *build(int n) { struct node *list = NULL; while (n-- > 0) push(&list, n); return list; }
static inline void pop(struct node **list) {
  struct node *n = *list;
  *list = n->next;
  free(n->data);
  free(n);
}
static inline void clear(struct node **list) { while (*list) pop(list); }
static inline void destroy(struct node *n) { if (n) { destroy(n->next); free(n->data); free(n); } }
static inline int length(const struct node *n) { int count = 0; for (; n; n = n->next) count++; return count; }
static inline struct node *find(struct node *n, int value) { while (n && n->value != value) n = n->next; return n; }
static inline void erase(struct node **list, int value) {
  while (*list) if ((*list)->value == value) pop(list); else list = &(*list)->next;
}
static inline void append(struct node **to, struct node **from) { while (*to) to = &(*to)->next; *to = *from; *from = NULL; }
static inline struct node *reverse(struct node *n) {
  struct node *done = NULL;
  while (n) { struct node *next = n->next; n->next = done; done = n; n = next; }
  return done;
}
