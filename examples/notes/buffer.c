#include <stdlib.h>
#include <string.h>

#include "notes.h"

struct buffer *buffer_new(void)
{
    struct buffer *buf = xmalloc(sizeof *buf);
    buf->len = 0;
    buf->cap = 16;
    buf->data = xmalloc(buf->cap);
    return buf;
}

static void grow(struct buffer *buf, size_t needed)
{
    buf->cap = 2 * needed;
    buf->data = xrealloc(buf->data, buf->cap);
}

void buffer_append_line(struct buffer *buf, const char *line)
{
    size_t n = strlen(line);
    char *cursor = buf->data + buf->len;

    if (buf->len + n + 1 > buf->cap)
        grow(buf, buf->len + n + 1);
    memcpy(cursor, line, n);
    buf->len += n;
    buf->data[buf->len++] = '\n';
}

void buffer_free(struct buffer *buf)
{
    free(buf->data);
    free(buf);
}
