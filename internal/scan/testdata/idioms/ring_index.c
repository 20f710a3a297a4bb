// An index wraps round by a remainder.
#include <stddef.h>

enum { SLOTS = 6 };
static int ring[SLOTS];

int good(int n) {
    if (n < 0) return -1;
    ring[n % SLOTS] = n;
    return ring[0];
}

int bad(int n) {
    if (n < 0) return -1;
    ring[n % (SLOTS + 1)] = n; // want: global-buffer-overflow
    return ring[0];
}
