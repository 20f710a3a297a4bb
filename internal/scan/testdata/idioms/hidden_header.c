// The caller gets a pointer past a header, and the header is found again to free it.
#include <stdlib.h>
#include <string.h>

struct header { size_t length; size_t room; };

static char *string_new(size_t room) {
    struct header *h = malloc(sizeof *h + room + 1);
    if (!h) return NULL;
    h->length = 0;
    h->room = room;
    return (char *)(h + 1);
}

static struct header *header_of(char *s) { return (struct header *)s - 1; }

int good(int n) {
    if (n < 1 || n > 100) return 0;
    char *s = string_new((size_t)n);
    if (!s) return -1;
    memset(s, 'x', header_of(s)->room);
    s[header_of(s)->room] = 0;
    free(header_of(s));
    return n;
}

int bad(int n) {
    if (n < 1 || n > 100) return 0;
    char *s = string_new((size_t)n);
    if (!s) return -1;
    memset(s, 'x', header_of(s)->room);
    s[header_of(s)->room + 1] = 0; // want: heap-buffer-overflow
    free(header_of(s));
    return n;
}
