// Overflows from one member into the next, and the idioms that look like them.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct account { char name[8]; int admin; long created, changed; };
struct link { struct link *next; };
struct item { int key; char label[4]; struct link link; };
struct flexible { size_t length; char data[]; };
struct old_style { size_t length; char data[1]; };
struct zero_length { size_t length; char data[0]; };

void name_fits(struct account *a) { strcpy(a->name, "1234567"); }

void name_too_long(void) {
    struct account a;
    strcpy(a.name, "12345678"); // want: stack-buffer-overflow "name"
}

struct account *size_of_whole(const char *source) {
    struct account *a = malloc(sizeof *a);
    if (a) memcpy(a->name, source, sizeof *a); // want: heap-buffer-overflow "name"
    return a;
}

struct account current;

void index_into_next(int i) {
    if (i >= 0 && i <= 8) current.name[i] = 0; // want: global-buffer-overflow
}

void loop_into_next(void) {
    struct account a;
    for (int i = 0; i <= 8; i++) a.name[i] = 0; // want: stack-buffer-overflow
}

static void set_name(struct account *a, const char *name) { strcpy(a->name, name); } // want: stack-buffer-overflow

void in_callee(void) {
    struct account a;
    set_name(&a, "short");
    set_name(&a, "much longer");
}

int whole_struct(void) {
    struct account a;
    memset(&a, 0, sizeof a);
    return ((unsigned char *)&a)[12];
}

void run_of_members(void) {
    struct account a;
    memset(&a.admin, 0, sizeof a - offsetof(struct account, admin));
}

#define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))

int from_link(void) {
    struct item it = {.key = 1};
    return container_of(&it.link, struct item, link)->key;
}

int from_array_member(void) {
    struct item it = {.key = 1};
    return container_of(it.label, struct item, label)->key;
}

int not_embedded(void) {
    struct link alone = {0};
    return container_of(&alone, struct item, link)->key; // want: stack-buffer-overflow
}

void trailing_arrays(void) {
    struct flexible *f = malloc(sizeof *f + 32);
    struct old_style *o = malloc(sizeof *o + 31);
    struct zero_length *z = malloc(sizeof *z + 32);
    if (f) f->data[31] = 0;
    if (o) memset(o->data, 0, 32);
    if (z) z->data[31] = 0;
    free(f), free(o), free(z);
}

struct flexible *no_room_for_terminator(const char *s) {
    struct flexible *f = malloc(sizeof *f + strlen(s));
    if (f) strcpy(f->data, s); // want: heap-buffer-overflow
    return f;
}

void flattened_matrix(void) {
    struct { int cells[3][3], total; } grid;
    memset(grid.cells, 0, sizeof grid.cells);
    memset(&grid.cells[0][0], 0, sizeof grid.cells);
}

void union_arms(void) {
    struct { union { char small[4], large[16]; } u; int after; } s;
    memset(&s.u, 0, sizeof s.u);
    s.u.large[15] = 0;
}
