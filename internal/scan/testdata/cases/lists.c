// Lists of unknown length, handled through layers of helpers.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { int key; char *name; struct node *next; };

static void *must(size_t size) {
    void *p = malloc(size);
    if (!p) abort();
    return p;
}

static struct node *cons(int key, struct node *next) {
    struct node *n = must(sizeof *n);
    n->key = key;
    n->name = must(8);
    n->next = next;
    return n;
}

static struct node *build(int count) {
    struct node *head = NULL;
    for (int i = 0; i < count; i++) head = cons(i, head);
    return head;
}

static int length(const struct node *list) {
    int count = 0;
    for (; list; list = list->next) count++;
    return count;
}

static struct node *last(struct node *list) {
    while (list && list->next) list = list->next;
    return list;
}

static struct node *reverse(struct node *list) {
    struct node *done = NULL;
    while (list) {
        struct node *next = list->next;
        list->next = done;
        done = list;
        list = next;
    }
    return done;
}

static struct node *append(struct node *a, struct node *b) {
    if (!a) return b;
    last(a)->next = b;
    return a;
}

static void free_nodes(struct node *list) {
    while (list) {
        struct node *next = list->next;
        free(list);
        list = next;
    }
}

static void free_all(struct node *list) {
    while (list) {
        struct node *next = list->next;
        free(list->name);
        free(list);
        list = next;
    }
}

static void free_recursively(struct node *list) {
    if (!list) return;
    free_recursively(list->next);
    free(list->name);
    free(list);
}

static struct node *shuffled(int count) { return append(reverse(build(count)), build(count)); }
static struct node *loaded(int count) { return reverse(shuffled(count)); }
static struct node *opened(int count) { return loaded(count); }
static struct node *started(int count) { return opened(count); }

static void drop(struct node *list) { free_all(list); }
static void discard(struct node *list) { drop(list); }
static void close_list(struct node *list) { discard(list); }
static void finish(struct node *list) { close_list(list); }

int whole_life(int count) {
    struct node *list = started(count);
    int total = length(list);
    finish(list);
    return total;
}

int whole_life_recursively(int count) {
    struct node *list = append(build(count), reverse(build(count + 1)));
    int total = length(list);
    free_recursively(list);
    return total;
}

int never_freed(int count) {
    struct node *list = started(count); // want: leak
    return length(list);
}

void payloads_left(int count) {
    struct node *list = started(count); // want: leak
    free_nodes(list);
}

void only_the_head(int count) {
    struct node *list = started(count); // want: leak
    if (!list) return;
    free(list->name);
    free(list);
}

void old_head_after_reversing(int count) {
    struct node *list = build(count); // want: leak
    reverse(list);
    finish(list);
}

void both_halves(int count) {
    struct node *a = build(count), *b = build(count);
    finish(append(a, b));
    finish(b); // want: use-after-free
}

int tail_kept(int count) {
    struct node *list = started(count), *tail = last(list);
    finish(list);
    return tail ? tail->key : 0; // want: use-after-free
}

int sixth_node_kept(void) {
    struct node *sixth = cons(6, NULL);
    finish(cons(1, cons(2, cons(3, cons(4, cons(5, sixth))))));
    return sixth->key; // want: use-after-free
}

// The shapes alone allow a leak here, but the count rules it out.
void freed_by_count(int count) {
    struct node *list = build(count);
    for (int i = 0; i < count; i++) {
        struct node *next = list->next;
        free(list->name);
        free(list);
        list = next;
    }
}

struct item { struct item *prev, *next; };
struct deque { struct item *head, *tail; };

static void push_back(struct deque *d) {
    struct item *item = must(sizeof *item);
    item->prev = d->tail;
    item->next = NULL;
    if (d->tail) d->tail->next = item; else d->head = item;
    d->tail = item;
}

static void fill(struct deque *d, int count) {
    d->head = d->tail = NULL;
    while (count-- > 0) push_back(d);
}

static void clear_backwards(struct deque *d) {
    while (d->tail) {
        struct item *prev = d->tail->prev;
        free(d->tail);
        d->tail = prev;
    }
    d->head = NULL;
}

void deque_life(int count) {
    struct deque d;
    fill(&d, count);
    clear_backwards(&d);
}

void deque_ends_only(int count) {
    struct deque d;
    fill(&d, count); // want: leak
    if (d.head != d.tail) free(d.tail);
    free(d.head);
}

struct tree { struct tree *left, *right; int key; };

static struct tree *insert(struct tree *t, int key) {
    if (!t) {
        t = must(sizeof *t);
        t->left = t->right = NULL;
        t->key = key;
    } else if (key < t->key) {
        t->left = insert(t->left, key);
    } else {
        t->right = insert(t->right, key);
    }
    return t;
}

static void fell(struct tree *t) {
    if (!t) return;
    fell(t->left);
    fell(t->right);
    free(t);
}

void tree_life(int count) {
    struct tree *t = NULL;
    while (count-- > 0) t = insert(t, getchar());
    fell(t);
}

struct keeper { struct node *spare; };

static void give_up(struct keeper *k, struct node *list) {
    if (!k) return;
    k->spare = NULL;
    free_all(list);
}

static void pass_on(struct keeper *k, struct node *list) { give_up(k, list); }

int freed_only_with_a_keeper(void) {
    struct node *list = cons(1, NULL);
    pass_on(NULL, list);
    int key = list->key;
    free_all(list);
    return key;
}
