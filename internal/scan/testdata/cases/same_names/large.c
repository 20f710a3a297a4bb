// Static names belong to their own file.
#include <stdlib.h>

static char scratch[64];

static void finish(char *p) { free(p); }

void large(void) {
    scratch[32] = 0;
    finish(malloc(1));
}
