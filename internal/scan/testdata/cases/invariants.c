// Correct code that rests on something no single function shows. None of it may be reported.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

void log_line(const char *text);

struct item {
    TAILQ_ENTRY(item) queued;
    LIST_ENTRY(item) listed;
};
TAILQ_HEAD(queue, item);
LIST_HEAD(list, item);

// Removing a node writes the head through the node's own back pointer.
void drain(struct queue *q) {
    struct item *it;
    while ((it = TAILQ_FIRST(q))) {
        TAILQ_REMOVE(q, it, queued);
        free(it);
    }
}

void fill_and_drain(FILE *in) {
    struct list all = { NULL };
    struct item *it;
    while (getc(in) != EOF) {
        if (!(it = malloc(sizeof *it))) abort();
        LIST_INSERT_HEAD(&all, it, listed);
    }
    while ((it = LIST_FIRST(&all))) {
        LIST_REMOVE(it, listed);
        free(it);
    }
}

// A helper that exits for some arguments only.
enum { WARNING, FATAL };

static void say(int level, const char *text) {
    fputs(text, stderr);
    if (level == FATAL) exit(1);
}

void split_setting(FILE *in) {
    char line[80];
    if (!fgets(line, sizeof line, in)) return;
    char *equals = strchr(line, '=');
    if (!equals) say(FATAL, "no value");
    *equals = 0;
}

// errno is not zero after a failure.
static int open_input(const char *path, int *descriptor) {
    int opened = open(path, O_RDONLY);
    if (opened < 0) return -errno;
    *descriptor = opened;
    return 0;
}

int first_descriptor(void) {
    int descriptor;
    return open_input("input", &descriptor) < 0 ? -1 : descriptor + 1;
}

// A depth is never negative, so it is not zero once it has been raised.
struct level { struct level *below; };
struct tower { struct level *top; int depth; };

void heighten(struct tower *t, int depth) {
    while (t->depth < depth) {
        struct level *l = malloc(sizeof *l);
        if (!l) abort();
        l->below = NULL;
        if (t->depth != 0) l->below = t->top;
        t->top = l;
        t->depth++;
    }
}

// A capacity is never zero, so doubling it makes room.
struct stack { int *items, count, capacity; };

void push_first(struct stack *s) {
    if (s->count != 0) return;
    if (s->count >= s->capacity) {
        s->capacity *= 2;
        if (!(s->items = realloc(s->items, s->capacity * sizeof *s->items))) abort();
    }
    s->items[0] = 1;
}

// A callee ends the loop, long before the buffer is full.
static int take_digit(unsigned char number[8]) {
    int rest = 0;
    for (int i = 7; i >= 0; i--) {
        int part = rest * 256 + number[i];
        number[i] = (unsigned char)(part / 10);
        rest = part % 10;
    }
    return rest;
}

static int is_zero(const unsigned char number[8]) {
    for (int i = 0; i < 8; i++)
        if (number[i]) return 0;
    return 1;
}

void print_number(const unsigned char value[8]) {
    unsigned char number[8];
    char digits[32];
    int count = 0;
    memcpy(number, value, sizeof number);
    do digits[count++] = (char)('0' + take_digit(number));
    while (!is_zero(number));
    fwrite(digits, 1, (size_t)count, stdout);
}

// A function that only reads gives the same answer twice.
static int has_space(const char *text) {
    for (; *text; text++)
        if (*text == ' ') return 1;
    return 0;
}

int quote_if_needed(const char *text) {
    char *quoted = NULL;
    if (has_space(text)) quoted = strdup(text);
    int made = quoted != NULL;
    if (has_space(text)) free(quoted);
    return made;
}

// Whether the content is the buffer's to free is a setting that the caller knows.
struct buffer { char *content; int borrowed; };
extern int borrow_by_default;

static void buffer_free(struct buffer *b) {
    for (char *c = b->content; c && *c; c++) *c = 0;
    if (!b->borrowed) free(b->content);
    free(b);
}

void short_lived(void) {
    struct buffer *b = malloc(sizeof *b);
    if (!b) return;
    *b = (struct buffer){ calloc(16, 1), borrow_by_default };
    buffer_free(b);
}

// Values that unknown code may have changed, over and over, must not be walked as a tree.
struct hash { unsigned state; };
void absorb(struct hash *);
#define ROUND(h) (h)->state ^= (h)->state >> 3, absorb(h)
#define FOUR(step) step, step, step, step

void stir(struct hash *h) { FOUR(FOUR(FOUR(ROUND(h)))); }

unsigned long compare_often(unsigned long x, unsigned long y) {
    FOUR(FOUR(FOUR(x = x < y)));
    return x ? 1 : y;
}

// There is always a first row, and the storage is reached through it.
extern int row_count, **rows;

void lay_out_rows(void) {
    int *cells = malloc(4 * sizeof *cells * (size_t)row_count);
    if (!cells) abort();
    for (int i = 0; i < row_count; i++) rows[i] = cells + 4 * i;
}

// The same, where each round is a call.
static void stir_once(struct hash *h) {
    h->state ^= h->state >> 3;
    absorb(h);
    h->state += h->state >> 5;
}

void stir_by_calls(struct hash *h) { FOUR(FOUR(FOUR(stir_once(h)))); }
