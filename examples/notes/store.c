#include <stdlib.h>
#include <string.h>

#include "notes.h"

struct note *note_new(const char *title)
{
    struct note *note = xmalloc(sizeof *note);
    note->title = xstrdup(title);
    note->body = NULL;
    note->next = NULL;
    return note;
}

void note_free(struct note *note)
{
    if (note->body)
        buffer_free(note->body);
    free(note->title);
    free(note);
}

/* Prints a note under its tag, which is cut to fit the column. */
void note_print(const struct note *note, const char *tag, FILE *out)
{
    char label[TAG_MAX];
    size_t n = strlen(tag);

    if (n > TAG_MAX)
        n = TAG_MAX;
    memcpy(label, tag, n);
    label[n] = '\0';
    fprintf(out, "[%s] %s\n", label, note->title);
    if (note->body)
        fwrite(note->body->data, 1, note->body->len, out);
}

struct note *store_find(const struct store *store, const char *title)
{
    for (struct note *note = store->first; note; note = note->next)
        if (strcmp(note->title, title) == 0)
            return note;
    return NULL;
}

/* Takes the note, unless its title is in use. */
int store_add(struct store *store, struct note *note)
{
    if (store_find(store, note->title)) {
        fprintf(stderr, "notes: '%s' is there already\n", note->title);
        free(note->title);
        return -1;
    }
    note->next = store->first;
    store->first = note;
    store->count++;
    return 0;
}

void store_clear(struct store *store)
{
    while (store->first) {
        struct note *note = store->first;
        store->first = note->next;
        note_free(note);
    }
    store->count = 0;
}
