// A pointer one past the end may be formed and compared, but not read.
#include <stddef.h>

int good(int n) {
    int samples[40], total = 0;
    int *end = samples + 40;
    for (int *p = samples; p != end; p++) *p = n;
    for (int *p = samples; p < end; p++) total += *p;
    return total;
}

int bad(int n) {
    int samples[40], total = 0;
    int *end = samples + 40;
    for (int *p = samples; p != end; p++) *p = n;
    for (int *p = samples; p <= end; p++) total += *p; // want: stack-buffer-overflow
    return total;
}
