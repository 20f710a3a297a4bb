#include <stdlib.h>
#include <string.h>

#include "notes.h"

static void out_of_memory(void)
{
    fputs("notes: out of memory\n", stderr);
    exit(2);
}

void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        out_of_memory();
    return block;
}

void *xrealloc(void *block, size_t size)
{
    void *moved = realloc(block, size);
    if (!moved)
        out_of_memory();
    return moved;
}

char *xstrdup(const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(xmalloc(size), text, size);
}
