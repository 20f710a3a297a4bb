#ifndef NOTES_H
#define NOTES_H

#include <stddef.h>
#include <stdio.h>

/* alloc.c: allocation that does not fail. */
void *xmalloc(size_t size);
void *xrealloc(void *block, size_t size);
char *xstrdup(const char *text);

/* buffer.c: text that grows a line at a time. */
struct buffer {
    char *data;
    size_t len, cap;
};

struct buffer *buffer_new(void);
void buffer_append_line(struct buffer *buf, const char *line);
void buffer_free(struct buffer *buf);

/* store.c: notes by title. */
#define TAG_MAX 8

struct note {
    char *title;
    struct buffer *body;
    struct note *next;
};

struct store {
    struct note *first;
    size_t count;
};

struct note *note_new(const char *title);
void note_free(struct note *note);
void note_print(const struct note *note, const char *tag, FILE *out);
struct note *store_find(const struct store *store, const char *title);
int store_add(struct store *store, struct note *note);
void store_clear(struct store *store);

#endif
