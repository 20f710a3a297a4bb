// Errors in late iterations, and after loops too long to run.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct node { struct node *next; int value; };

void exact(void) {
    int a[1000];
    for (int i = 0; i < 1000; i++) a[i] = i;
    for (int i = 999; i >= 0; i--) a[i] = i;
    for (int *p = a; p != a + 1000; p++) *p = 0;
    for (size_t i = 1000; i-- > 0;) a[i] = 0;
    for (int i = 0; i < 1000; i += 2) a[i + 1] = 0;
}

void last_iteration(void) {
    int a[1000];
    for (int i = 0; i <= 1000; i++) a[i] = i; // want: stack-buffer-overflow
}

void hundredth_iteration(void) {
    char a[99];
    for (int i = 0; i < 5000; i++) a[i] = 0; // want: stack-buffer-overflow
}

void downwards(void) {
    int a[500];
    for (int i = 499; i >= 0; i--) a[i - 1] = 0; // want: stack-buffer-overflow
}

void by_pointer(void) {
    int a[500];
    for (int *p = a; p <= a + 500; p++) *p = 0; // want: stack-buffer-overflow
}

void nested(void) {
    char good[40 * 50], bad[40 * 50];
    for (int row = 0; row < 40; row++)
        for (int column = 0; column < 50; column++) {
            good[row * 50 + column] = 0;
            bad[column * 50 + row] = 0; // want: stack-buffer-overflow
        }
}

int *symbolic_exact(size_t n) {
    int *a = calloc(n, sizeof *a);
    for (size_t i = 0; a && i < n; i++) a[i] = 1;
    return a;
}

int *symbolic_past(size_t n) {
    int *a = calloc(n, sizeof *a);
    if (!a) return NULL;
    for (size_t i = 0; i <= n; i++) a[i] = 1; // want: heap-buffer-overflow
    return a;
}

void freed_in_hundredth(void) {
    char *p = malloc(1);
    for (int i = 0; i < 200; i++)
        if (i == 99) free(p);
    free(p); // miss: double-free
}

void freed_in_last(void) {
    char *p = malloc(1);
    for (int i = 0; i < 200; i++)
        if (i == 199) free(p);
}

void after_long_loop(void) {
    char *p = malloc(100000);
    if (!p) return;
    for (int i = 0; i < 100000; i++) p[i] = i;
    free(p);
    p[0] = 0; // want: use-after-free
}

void counter_after_loop(void) {
    char a[300];
    int i;
    for (i = 0; i < 300; i++) a[i] = 'x';
    a[i] = 0; // want: stack-buffer-overflow
}

int filled_by_loop(void) {
    int a[300];
    for (int i = 0; i < 300; i++) a[i] = i;
    return a[0] + a[299];
}

int half_filled(void) {
    int a[300];
    for (int i = 0; i < 150; i++) a[i] = i;
    return a[299] + 1; // miss: uninitialized-read
}

void bounded_copy(const char *s) {
    char a[32];
    size_t n = 0;
    while (*s && n < sizeof a - 1) a[n++] = *s++;
    a[n] = 0;
}

void ring(int n) {
    char a[16];
    for (int i = 0, at = 0; i < n; i++) {
        a[at] = 0;
        if (++at == 16) at = 0;
    }
}

void leak_on_continue(int n) {
    for (int i = 0; i < n; i++) {
        char *p = malloc(1); // want: leak
        if (i % 2) continue;
        free(p);
    }
}

void free_list(struct node *n) {
    for (struct node *next; n; n = next) {
        next = n->next;
        free(n);
    }
}

void free_list_carelessly(struct node *n) {
    for (; n; n = n->next) free(n); // want: use-after-free
}

void build_and_free(int count) {
    struct node *head = NULL;
    for (int i = 0; i < count; i++) {
        struct node *n = malloc(sizeof *n);
        if (!n) break;
        n->next = head;
        head = n;
    }
    free_list(head);
}

void rows(int count) {
    char **table = calloc(count, sizeof *table);
    if (!table) return;
    for (int i = 0; i < count; i++) table[i] = malloc(8);
    for (int i = 0; i < count; i++) free(table[i]);
    free(table);
}

void unbounded_copy(void) {
    char a[32];
    const char *s = getenv("NAME");
    for (int n = 0; s && s[n]; n++) a[n] = s[n]; // want: stack-buffer-overflow
}

void rows_forgotten(int count) {
    char **table = calloc(count, sizeof *table);
    if (!table) return;
    for (int i = 0; i < count; i++) table[i] = malloc(8); // want: leak
    free(table);
}

void list_forgotten(int count) {
    struct node *head = NULL;
    for (int i = 0; i < count; i++) {
        struct node *n = malloc(sizeof *n); // want: leak
        if (!n) break;
        n->next = head;
        head = n;
    }
    free(head);
}

void freed_once_by_a_flag(void) {
    char *p = malloc(4);
    int done = 0, c;
    while ((c = getchar()) != EOF)
        if (!done && c == '\n') { free(p); done = 1; }
    if (!done) free(p);
}

void copied_up_to_the_terminator(void) {
    char word[32], copy[32];
    int i;
    if (!fgets(word, sizeof word, stdin)) return;
    for (i = 0; word[i]; i++) copy[i] = word[i];
    copy[i] = 0;
    puts(copy);
}

void no_room_for_the_terminator(void) {
    char word[32], copy[31];
    int i;
    if (!fgets(word, sizeof word, stdin)) return;
    for (i = 0; word[i]; i++) copy[i] = word[i];
    copy[i] = 0; // want: stack-buffer-overflow
    puts(copy);
}
