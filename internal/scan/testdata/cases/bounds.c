// Overflows and underflows of each kind of object.
#include <stdlib.h>
#include <string.h>

void heap_last(void) {
    char *p = malloc(8);
    if (p) p[7] = 1;
    free(p);
}

void heap_past(void) {
    char *p = malloc(8);
    if (p) p[8] = 1; // want: heap-buffer-overflow "write"
    free(p);
}

void heap_before(void) {
    char *p = malloc(8);
    if (p) p[-1] = 1; // want: heap-buffer-overflow "before"
    free(p);
}

int heap_read_past(void) {
    int *p = calloc(4, sizeof *p);
    int last = p ? p[4] : 0; // want: heap-buffer-overflow "read"
    free(p);
    return last;
}

void heap_straddle(void) {
    int *p = malloc(10);
    if (p) p[2] = 1; // want: heap-buffer-overflow
    free(p);
}

void heap_sized_last(size_t n) {
    char *p = n ? malloc(n) : NULL;
    if (p) p[n - 1] = 0;
    free(p);
}

void heap_sized_past(size_t n) {
    char *p = malloc(n);
    if (p) p[n] = 0; // want: heap-buffer-overflow
    free(p);
}

struct wide { long a, b, c; };

void size_of_pointer(void) {
    struct wide *w = malloc(sizeof w);
    if (w) w->c = 1; // want: heap-buffer-overflow
    free(w);
}

void count_for_bytes(int n) {
    if (n < 1 || n > 100) return;
    int *p = malloc(n);
    if (p) p[n - 1] = 0; // want: heap-buffer-overflow
    free(p);
}

void stack_checked(int i) {
    int a[4];
    if (i >= 0 && i < 4) a[i] = 1;
}

void stack_off_by_one(int i) {
    int a[4];
    if (i >= 0 && i <= 4) a[i] = 1; // want: stack-buffer-overflow "'a'"
}

void stack_negative(int i) {
    int a[4];
    if (i < 4) a[i] = 1; // want: stack-buffer-overflow "before"
}

void stack_unsigned(int i) {
    int a[4];
    if ((unsigned)i < 4) a[i] = 1;
}

void stack_masked(unsigned i) {
    int a[16];
    a[i & 15] = a[i % 16] = 1;
}

void stack_underwrite(void) {
    char a[16];
    memset(a - 4, 0, 8); // want: stack-buffer-overflow
}

void matrix(int row) {
    int m[3][4];
    if (row < 0 || row > 3) return;
    m[2][3] = 0;
    m[row][0] = 0; // want: stack-buffer-overflow
}

int counts[8];

void global_checked(unsigned i) {
    if (i < sizeof counts / sizeof *counts) counts[i]++;
}

void global_bytes_for_count(unsigned i) {
    if (i < sizeof counts) counts[i] = 0; // want: global-buffer-overflow "'counts'"
}

void global_before(int i) {
    if (i >= -1 && i < 8) counts[i] = 0; // want: global-buffer-overflow
}

char hex_digit(int n) { return n >= 0 && n <= 16 ? "0123456789abcdef"[n] : '?'; }

char octal_digit(int n) { return n >= 0 && n < 16 ? "01234567"[n] : '?'; } // want: global-buffer-overflow

int asserted_from_below(int month) {
    static const int days[12] = {31};
    if (month < 1) abort();
    return days[month - 1];
}

int digit_in_any_base(unsigned value, int base) {
    if (base < 2) return 0;
    return "0123456789abcdef"[value % base];
}
