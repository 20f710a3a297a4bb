// realloc may move the block, or fail and leave it.
#include <stdlib.h>
#include <string.h>

void careful(void) {
    char *p = malloc(8), *grown = realloc(p, 16);
    if (grown) (p = grown)[15] = 0;
    free(p);
}

void lost_on_failure(void) {
    char *p = malloc(8); // want: leak
    if (!p) return;
    p = realloc(p, 16);
    free(p);
}

void old_pointer(void) {
    char *p = malloc(8);
    if (!p) return;
    char *grown = realloc(p, 16);
    p[0] = 0; // want: use-after-free "realloc"
    free(grown ? grown : p);
}

void both_freed(char *p) {
    char *grown = realloc(p, 16);
    free(grown);
    free(p); // want: double-free
}

void shrunk(void) {
    char *p = malloc(16), *small = realloc(p, 4);
    if (small) (p = small)[8] = 0; // want: heap-buffer-overflow
    free(p);
}

void from_null(void) { free(realloc(NULL, 8)); }

void contents_move(void) {
    char **list = malloc(sizeof *list);
    if (!list) return;
    list[0] = strdup("kept");
    char **grown = realloc(list, 2 * sizeof *list);
    if (grown) list = grown;
    free(list[0]);
    free(list);
}

int new_part_is_unset(void) {
    int *p = calloc(1, sizeof *p), *grown = realloc(p, 2 * sizeof *p), result = 0;
    if (grown && (p = grown)[1]) result = 1; // want: uninitialized-read
    free(p);
    return result;
}

void *of_stack(void) {
    char a[8];
    return realloc(a, 16); // want: invalid-free
}

char *doubling(int count) {
    char *data = NULL;
    size_t length = 0, capacity = 0;
    while (count-- > 0) {
        if (length == capacity) {
            char *grown = realloc(data, capacity = capacity ? 2 * capacity : 4);
            if (!grown) break;
            data = grown;
        }
        data[length++] = 'x';
    }
    return data;
}
