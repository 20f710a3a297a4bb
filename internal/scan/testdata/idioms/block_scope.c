// A pointer may name a buffer of an outer scope, but not one of a block that has ended.
#include <stdio.h>

int good(int n) {
    const char *label = "none";
    char digits[16];
    if (n > 0) {
        snprintf(digits, sizeof digits, "%d", n);
        label = digits;
    }
    return label[0];
}

int bad(int n) {
    const char *label = "none";
    if (n > 0) {
        char digits[16];
        snprintf(digits, sizeof digits, "%d", n);
        label = digits;
    }
    return label[0]; // want: use-after-return
}
