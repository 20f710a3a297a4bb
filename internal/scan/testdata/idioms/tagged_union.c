// The tag says which member of a union is live, and so what there is to free.
#include <stdlib.h>
#include <string.h>

enum tag { NUMBER, STRING };
struct value { enum tag tag; union { long number; char *string; }; };

static struct value value_of(int n) {
    struct value v = { .tag = NUMBER, .number = n };
    if (n > 3 && (v.string = strdup("many"))) v.tag = STRING;
    return v;
}

static void value_clear(struct value *v) {
    if (v->tag == STRING) free(v->string);
    v->tag = NUMBER;
}

int good(int n) {
    struct value v = value_of(n), copy = v;
    value_clear(&v);
    value_clear(&v);
    return copy.tag;
}

int bad(int n) {
    struct value v = value_of(n), copy = v;
    value_clear(&v);
    value_clear(&copy); // want: double-free
    return copy.tag;
}
