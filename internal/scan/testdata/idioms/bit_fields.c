// Setting one bit-field reads its uninitialised neighbours, which is no error.
#include <stdlib.h>

struct options { unsigned verbose : 1, level : 3; int limit; };

int good(int n) {
    struct options o;
    o.verbose = n > 0;
    o.level = 2;
    if (n > 0) o.limit = 10;
    return o.verbose ? o.limit : o.level;
}

int bad(int n) {
    struct options o;
    o.verbose = n > 0;
    o.level = 2;
    if (n > 1) o.limit = 10;
    return o.verbose ? o.limit : o.level; // want: uninitialized-read
}
