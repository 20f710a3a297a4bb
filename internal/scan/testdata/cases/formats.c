// The printf and scanf families.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

void constant_text(void) {
    char fits[8], small[7];
    sprintf(fits, "%s-%03d", "abc", 7);
    sprintf(small, "%s-%03d", "abc", 7); // want: stack-buffer-overflow "sprintf"
}

void any_number(void) {
    char fits[12], small[8];
    sprintf(fits, "%d", rand());
    sprintf(small, "%d", rand()); // want: stack-buffer-overflow
}

void small_number(int n, unsigned char byte) {
    char a[3];
    if (n >= 0 && n < 100) sprintf(a, "%d", n);
    sprintf(a, "%02x", byte);
}

void precision(void) {
    char tag[4] = "RIFF", a[5];
    sprintf(a, "%.4s", tag);
    printf("%.*s", 4, tag);
    printf("%s", tag); // want: stack-buffer-overflow
}

void bounded(void) {
    char a[4];
    snprintf(a, sizeof a, "%s", "truncated");
    snprintf(a, 16, "%s", "truncated"); // want: stack-buffer-overflow
}

void would_have_written(void) {
    char a[4];
    int n = snprintf(a, sizeof a, "%s", "truncated");
    a[n] = 0; // want: stack-buffer-overflow
}

char *measured(const char *s, int n) {
    int length = snprintf(NULL, 0, "%s:%d", s, n);
    char *p = length < 0 ? NULL : malloc(length + 1);
    if (p) sprintf(p, "%s:%d", s, n);
    return p;
}

void wide_bounded(void) {
    wchar_t a[4];
    swprintf(a, 4, L"%ls", L"truncated");
    swprintf(a, sizeof a, L"%ls", L"truncated"); // want: stack-buffer-overflow
}

void allocated(int n) {
    char *kept, *lost;
    if (asprintf(&kept, "%d", n) >= 0) free(kept);
    if (asprintf(&lost, "%d", n) >= 0) puts(lost); // want: leak
}

void word_with_width(void) {
    char a[8];
    if (scanf("%7s", a) == 1) puts(a);
}

void word_without_room(void) {
    char a[8];
    scanf("%8s", a); // want: stack-buffer-overflow
}

void word_without_width(FILE *in) {
    char a[8];
    fscanf(in, "%[^,]", a); // want: stack-buffer-overflow
}

void word_of_short_text(void) {
    char line[16], word[16];
    if (fgets(line, sizeof line, stdin)) sscanf(line, "%s", word);
}

void wrong_size(void) {
    int n;
    scanf("%*d %ld", &n); // want: stack-buffer-overflow
}

int scanned_index(void) {
    int table[4] = {0}, i;
    if (scanf("%d", &i) != 1 || i < 0) return 0;
    return table[i]; // want: stack-buffer-overflow
}
