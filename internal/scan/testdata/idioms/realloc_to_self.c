// The old block is still there when realloc fails.
#include <stdlib.h>

int good(int n) {
    if (n < 1 || n > 1000) return 0;
    char *data = malloc(8);
    if (!data) return -1;
    char *grown = realloc(data, 8 + (size_t)n);
    if (!grown) {
        free(data);
        return -1;
    }
    free(grown);
    return 0;
}

int bad(int n) {
    if (n < 1 || n > 1000) return 0;
    char *data = malloc(8); // want: leak
    if (!data) return -1;
    char *grown = realloc(data, 8 + (size_t)n);
    if (!grown) {
        return -1;
    }
    free(grown);
    return 0;
}
