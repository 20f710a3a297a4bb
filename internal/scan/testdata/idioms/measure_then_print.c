// snprintf is called once to measure and once to write.
#include <stdio.h>
#include <stdlib.h>

int good(int n) {
    int length = snprintf(NULL, 0, "item-%d", n);
    if (length < 0) return -1;
    char *label = malloc((size_t)length + 1);
    if (!label) return -1;
    snprintf(label, (size_t)length + 1, "item-%d", n);
    int first = label[0];
    free(label);
    return first;
}

int bad(int n) {
    int length = snprintf(NULL, 0, "item-%d", n);
    if (length < 0) return -1;
    char *label = malloc((size_t)length);
    if (!label) return -1;
    snprintf(label, (size_t)length + 1, "item-%d", n); // want: heap-buffer-overflow
    int first = label[0];
    free(label);
    return first;
}
