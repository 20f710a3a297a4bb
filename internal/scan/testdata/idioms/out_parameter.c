// The result is set exactly when the status says so.
#include <stdlib.h>

static int parse_digit(int c, int *value) {
    if (c < 0 || c > 9) return -1;
    *value = c;
    return 0;
}

int good(int n) {
    int value;
    if (parse_digit(n, &value) < 0) return 0;
    return value * 2;
}

int bad(int n) {
    int value;
    if (parse_digit(n, &value) > 0) return 0;
    return value * 2; // want: uninitialized-read
}
