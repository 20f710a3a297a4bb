// Memory and string functions, narrow and wide.
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

void copies(void) {
    char fits[6], small[5];
    strcpy(fits, "hello");
    strcpy(small, "hello"); // want: stack-buffer-overflow "strcpy"
}

char *joined(const char *a, const char *b) {
    char *p = malloc(strlen(a) + strlen(b) + 2);
    return p ? strcat(strcat(strcpy(p, a), "/"), b) : NULL;
}

char *joined_short(const char *a, const char *b) {
    char *p = malloc(strlen(a) + strlen(b) + 1);
    return p ? strcat(strcat(strcpy(p, a), "/"), b) : NULL; // want: heap-buffer-overflow
}

void length_checked(const char *s) {
    char a[8];
    if (strlen(s) < sizeof a) strcpy(a, s);
}

void length_checked_loosely(const char *s) {
    char a[8];
    if (strlen(s) <= sizeof a) strcpy(a, s); // want: stack-buffer-overflow
}

size_t terminated(const char *s) {
    char a[4];
    strncpy(a, s, sizeof a - 1);
    a[3] = 0;
    return strlen(a);
}

size_t unterminated(void) {
    char a[4];
    strncpy(a, "longer", sizeof a);
    return strlen(a); // want: stack-buffer-overflow
}

void padding(void) {
    char a[4];
    strncpy(a, "x", 8); // want: stack-buffer-overflow
}

void bounded_append(void) {
    char good[8] = "abcd", bad[8] = "abcd";
    strncat(good, "efghij", sizeof good - strlen(good) - 1);
    strncat(bad, "efghij", sizeof bad - strlen(bad)); // want: stack-buffer-overflow
}

int bounded_reads(void) {
    char tag[4] = "RIFF";
    free(strndup(tag, sizeof tag));
    return strnlen(tag, 4) + strncmp(tag, "RIFF", 4) + !memchr(tag, 'F', 4) + strncmp("a", "abcdef", 6);
}

void overread(char *out) { memcpy(out, "short", 16); } // want: global-buffer-overflow "read"

int compare_past(const char *s) {
    char a[4] = "abc";
    return memcmp(a, s, 8); // want: stack-buffer-overflow
}

void shift(void) {
    char a[8] = {0};
    memmove(a + 1, a, 7);
    memcpy(a + 8, a, 0);
    memmove(a + 1, a, 8); // want: stack-buffer-overflow
}

void negative_length(const char *s, int n) {
    char a[8];
    if (n <= 8) memcpy(a, s, n); // want: stack-buffer-overflow
}

void found_inside(void) {
    char *p = strdup("key=value"), *equals = p ? strchr(p, '=') : NULL;
    if (equals) *equals = 0;
    free(p);
    if (equals) equals[1] = 0; // want: use-after-free
}

void token_outlives(const char *s) {
    char *p = strdup(s);
    if (!p) return;
    char *token = strtok(p, " ");
    free(p);
    if (token) *token = 0; // want: use-after-free
}

void wide_copies(void) {
    wchar_t fits[6], small[5];
    wcscpy(fits, L"hello");
    wcscpy(small, L"hello"); // want: stack-buffer-overflow
}

wchar_t *wide_duplicate(const wchar_t *s) {
    wchar_t *p = malloc((wcslen(s) + 1) * sizeof *p);
    return p ? wcscpy(p, s) : NULL;
}

wchar_t *wide_in_bytes(const wchar_t *s) {
    wchar_t *p = malloc(wcslen(s) + 1);
    return p ? wcscpy(p, s) : NULL; // want: heap-buffer-overflow
}

void wide_fill(void) {
    wchar_t a[8];
    wmemset(a, L'x', 8);
    wmemset(a, L'x', sizeof a); // want: stack-buffer-overflow
}

void wide_append(void) {
    wchar_t a[6] = L"abc";
    wcsncat(a, L"defg", 2);
    wcscat(a, L"h"); // want: stack-buffer-overflow
}

void wide_leak(void) { wcsdup(L"x"); } // want: leak
