/* notes TAG FILE...: prints each file as a note, titled by its first line.
 * The program has four memory errors, left in for memward to find. */
#include <stdlib.h>
#include <string.h>

#include "notes.h"

static int read_line(FILE *in, char *line, int size)
{
    if (!fgets(line, size, in))
        return 0;
    line[strcspn(line, "\n")] = '\0';
    return 1;
}

static struct note *read_note(FILE *in)
{
    char line[256];
    struct buffer *body = buffer_new();

    if (!read_line(in, line, sizeof line))
        return NULL;

    struct note *note = note_new(line);
    while (read_line(in, line, sizeof line))
        buffer_append_line(body, line);
    note->body = body;
    return note;
}

static int import(struct store *store, const char *path)
{
    FILE *in = fopen(path, "r");
    if (!in) {
        perror(path);
        return -1;
    }
    struct note *note = read_note(in);
    fclose(in);
    if (!note) {
        fprintf(stderr, "notes: %s is empty\n", path);
        return -1;
    }
    if (store_add(store, note) != 0) {
        note_free(note);
        return -1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    struct store store = {0};
    int status = 0;

    if (argc < 3) {
        fputs("usage: notes TAG FILE...\n", stderr);
        return 2;
    }
    for (int i = 2; i < argc; i++)
        if (import(&store, argv[i]) != 0)
            status = 1;
    for (struct note *note = store.first; note; note = note->next)
        note_print(note, argv[1], stdout);
    store_clear(&store);
    return status;
}
