// One block under several names: through structs, unions, arrays, copies and integers.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct box { int size; char *data; };
union either { char *text; void *raw; uint32_t word; unsigned char bytes[8]; };
struct flags { unsigned slot : 3, owned : 1; int delta : 4; };

void through_pointer(void) {
    char *p = malloc(1), **handle = &p;
    free(*handle);
    free(p); // want: double-free
}

void shallow_copy(void) {
    struct box a = {1, malloc(1)}, b = a;
    free(a.data);
    free(b.data); // want: double-free
}

void moved(void) {
    struct box a = {1, malloc(1)}, b;
    memcpy(&b, &a, sizeof a);
    memset(&a, 0, sizeof a);
    free(a.data);
    free(b.data);
}

static void swap(char **a, char **b) {
    char *t = *a;
    *a = *b;
    *b = t;
}

void swapped(void) {
    char *small = malloc(1), *large = malloc(8);
    swap(&small, &large);
    if (small) small[7] = 0;
    if (large) large[7] = 0; // want: heap-buffer-overflow
    free(small);
    free(large);
}

static void free_both(char *a, char *b) {
    free(a);
    free(b); // want: double-free
}

void distinct_arguments(void) { free_both(malloc(1), malloc(1)); }

void same_argument(void) {
    char *p = malloc(1);
    free_both(p, p);
}

static int set_then_get(int *a, int *b) {
    *a = 0;
    return *b;
}

int aliased_arguments(void) {
    int table[2] = {0}, i = 9;
    return table[set_then_get(&i, &i)];
}

void through_union(void) {
    union either u;
    u.text = malloc(1);
    free(u.raw);
    free(u.text); // want: double-free
}

int punned(void) {
    int table[4] = {0};
    union either u = {.word = 0x0403};
    int first = table[u.bytes[0]];
    return first + table[u.bytes[1]]; // want: stack-buffer-overflow
}

void through_array(void) {
    char *slots[3] = {NULL, malloc(1), NULL};
    slots[2] = slots[1];
    for (int i = 0; i < 3; i++) free(slots[i]); // want: double-free
}

void chosen_slot(unsigned i) {
    char *slots[4] = {0};
    slots[i % 4] = malloc(1);
    for (int j = 0; j < 4; j++) free(slots[j]);
}

int field_fits(unsigned n) {
    int table[8] = {0};
    struct flags f;
    f.slot = n;
    return table[f.slot];
}

int field_too_wide(unsigned n) {
    int table[6] = {0};
    struct flags f = {0};
    if (n > 7) return 0;
    f.slot = n;
    return table[f.slot]; // want: stack-buffer-overflow
}

int field_is_signed(void) {
    int table[16] = {0};
    struct flags f = {0};
    f.delta = 15;
    return table[f.delta]; // want: stack-buffer-overflow
}

void field_owns(int n) {
    char local[4];
    struct flags f;
    f.owned = n > 4;
    f.slot = 5;
    char *p = n > 4 ? malloc(n) : local;
    if (f.owned) free(p);
}

void through_integer(void) {
    uintptr_t word = (uintptr_t)malloc(8);
    free((void *)word);
}

void integer_arithmetic(void) {
    char *p = malloc(8);
    if (p) *(char *)((uintptr_t)p + 8) = 0; // want: heap-buffer-overflow
    free(p);
}

void aligned_up(void) {
    char *raw = malloc(64 + 63);
    if (raw) memset((void *)(((uintptr_t)raw + 63) & ~(uintptr_t)63), 0, 64);
    free(raw);
}

void scaled_twice(void) {
    int a[4];
    *(a + 2 * sizeof(int)) = 0; // want: stack-buffer-overflow
}

void distance(void) {
    char a[8], *cursor = a + 3, *end = a + sizeof a;
    memset(cursor, 0, end - cursor);
    memset(cursor, 0, end - a); // want: stack-buffer-overflow
}

void truncated_size(void) {
    unsigned char size = 260;
    char *p = malloc(size);
    if (p) memset(p, 0, 260); // want: heap-buffer-overflow
    free(p);
}
