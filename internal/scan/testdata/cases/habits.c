// Correct code, written as real projects write it. Nothing here is an error.
#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct node { struct node *next, *previous; int key; };
struct text { char *data; size_t length, capacity; };
enum colour { RED, GREEN, BLUE };

void trim(char *s) {
    char copy[64];
    snprintf(copy, sizeof copy, "%s", s);
    size_t n = strlen(copy);
    while (n > 0 && isspace((unsigned char)copy[n - 1])) copy[--n] = 0;
    strcpy(s, copy);
}

void print_decimal(unsigned n) {
    char digits[11], *p = digits + sizeof digits;
    *--p = 0;
    do *--p = '0' + n % 10; while (n /= 10);
    puts(p);
}

int read_exactly(int fd) {
    char block[512];
    for (size_t done = 0; done < sizeof block;) {
        ssize_t n = read(fd, block + done, sizeof block - done);
        if (n < 0 && errno == EINTR) continue;
        if (n <= 0) return -1;
        done += n;
    }
    return block[511];
}

char *escape(const char *s) {
    char *out = malloc(2 * strlen(s) + 1), *p = out;
    if (!out) return NULL;
    for (; *s; s++) {
        if (*s == '"') *p++ = '\\';
        *p++ = *s;
    }
    *p = 0;
    return out;
}

char *join(char **words, int count) {
    size_t total = 1;
    for (int i = 0; i < count; i++) total += strlen(words[i]);
    char *out = calloc(total, 1);
    for (int i = 0; out && i < count; i++) strcat(out, words[i]);
    return out;
}

int split(char *line) {
    char *fields[8];
    int count = 0, total = 0;
    for (char *f = strtok(line, ","); f && count < 8; f = strtok(NULL, ",")) fields[count++] = f;
    while (count > 0) total += atoi(fields[--count]);
    return total;
}

int search(int key) {
    static const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29};
    for (int low = 0, high = 9; low <= high;) {
        int middle = (low + high) / 2;
        if (primes[middle] == key) return middle;
        if (primes[middle] < key) low = middle + 1;
        else high = middle - 1;
    }
    return -1;
}

int median(const int *values) {
    int a[9];
    for (int i = 0; i < 9; i++) {
        int j = i;
        for (; j > 0 && a[j - 1] > values[i]; j--) a[j] = a[j - 1];
        a[j] = values[i];
    }
    return a[4];
}

void remove_all(struct node **link, int key) {
    while (*link) {
        struct node *n = *link;
        if (n->key != key) link = &n->next;
        else *link = n->next, free(n);
    }
}

void clear_ring(struct node *head) {
    while (head->next != head) {
        struct node *n = head->next;
        n->previous->next = n->next;
        n->next->previous = n->previous;
        free(n);
    }
}

struct node *build(int count) {
    struct node *head = NULL, **tail = &head;
    while (count-- > 0 && (*tail = calloc(1, sizeof **tail))) tail = &(*tail)->next;
    return head;
}

static int append(struct text *t, const char *s) {
    size_t n = strlen(s);
    if (t->length + n + 1 > t->capacity) {
        size_t capacity = t->capacity ? t->capacity : 8;
        while (capacity < t->length + n + 1) capacity *= 2;
        char *data = realloc(t->data, capacity);
        if (!data) return -1;
        t->data = data, t->capacity = capacity;
    }
    memcpy(t->data + t->length, s, n + 1);
    t->length += n;
    return 0;
}

void greet(const char *name) {
    struct text t = {0};
    if (!append(&t, "hello, ") && !append(&t, name) && !append(&t, "!")) puts(t.data);
    free(t.data);
}

char **all_or_nothing(int count) {
    char **rows = malloc(count * sizeof *rows);
    if (!rows) return NULL;
    for (int i = 0; i < count; i++)
        if (!(rows[i] = malloc(8))) {
            while (i--) free(rows[i]);
            free(rows);
            return NULL;
        }
    return rows;
}

int first_time(const int *values, int count) {
    int best, found = 0;
    for (int i = 0; i < count; i++)
        if (!found || values[i] > best) best = values[i], found = 1;
    return found ? best : 0;
}

size_t every_enumerator(enum colour c) {
    const char *name;
    switch (c) {
    case RED: name = "red"; break;
    case GREEN: name = "green"; break;
    case BLUE: name = "blue"; break;
    }
    return strlen(name);
}

void fields_in_turn(int a, int b) {
    char line[32];
    int used = sprintf(line, "%d,", a);
    snprintf(line + used, sizeof line - used, "%d", b);
}

void chop_line(FILE *in) {
    char line[80];
    while (fgets(line, sizeof line, in)) {
        char *end = strchr(line, '\n');
        if (end) *end = 0;
    }
}

void prefix(const char *s) {
    char key[16];
    const char *equals = strchr(s, '=');
    if (!equals || equals - s >= (long)sizeof key) return;
    memcpy(key, s, equals - s);
    key[equals - s] = 0;
}

void bitmap(unsigned bit) {
    uint64_t words[4] = {0};
    if (bit < 256) words[bit / 64] |= 1ull << bit % 64;
}

int unrelated_test(int i, int verbose) {
    static int counts[8];
    if (verbose && i == 0) puts("first");
    return counts[i];
}

static void push(struct node **head, struct node *n) { n->next = *head, *head = n; }

void scoped_registration(struct node **head) {
    struct node frame;
    push(head, &frame);
    *head = frame.next;
}

int main(int argc, char **argv) {
    const char *output = NULL;
    for (int i = 1; i < argc; i++)
        if (!strcmp(argv[i], "-o") && i + 1 < argc) output = argv[++i];
    return output ? puts(output) : 0;
}
