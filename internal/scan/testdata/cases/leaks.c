// Blocks that are lost, and blocks that something still owns.
#include <stdlib.h>
#include <string.h>

struct pair { char *key, *value; };

int early_return(int n) {
    char *p = malloc(8); // want: leak "'p'"
    if (n < 0) return -1;
    free(p);
    return 0;
}

void overwritten(void) {
    char *p = malloc(8); // want: leak
    p = malloc(16);
    free(p);
}

void discarded(const char *s) { strdup(s); } // want: leak

char *returned(void) { return malloc(8); }

char *returned_interior(void) {
    char *p = malloc(32);
    return p ? p + 16 : NULL;
}

void handed_out(char **out) { *out = malloc(8); }

void held_by_static(void) {
    static char *cache;
    if (!cache) cache = malloc(8);
}

struct pair returned_by_value(void) { return (struct pair){strdup("k"), strdup("v")}; }

void member_forgotten(void) {
    struct pair *p = malloc(sizeof *p);
    if (!p) return;
    p->key = strdup("k");
    p->value = strdup("v"); // want: leak
    free(p->key);
    free(p);
}

int second_fails(struct pair *out) {
    char *key = strdup("k"); // want: leak
    if (!key) return -1;
    char *value = strdup("v");
    if (!value) return -1;
    *out = (struct pair){key, value};
    return 0;
}

void held_at_exit(int n) {
    char *p = malloc(8);
    if (n) exit(1);
    free(p);
}

void cycle(void) {
    void **p = malloc(sizeof *p); // want: leak
    if (p) *p = p;
}

static size_t measure(const char *s) { return s ? strlen(s) : 0; }

size_t only_borrowed(void) { return measure(strdup("text")); } // want: leak

int goto_cleanup(int n) {
    int status = -1;
    char *a = NULL, *b = NULL;
    if (!(a = malloc(8))) goto out;
    if (n == 1) goto out;
    if (!(b = malloc(8))) goto out;
    status = 0;
out:
    free(b);
    free(a);
    return status;
}

int goto_wrong_label(int n) {
    char *a = malloc(8);
    if (!a) return -1;
    char *b = malloc(8); // want: leak
    if (!b) goto free_a;
    if (n == 1) goto free_a;
    free(b);
free_a:
    free(a);
    return 0;
}

int goto_frees_again(int n) {
    char *a = malloc(8);
    if (n == 1) {
        free(a);
        goto out;
    }
    n = 0;
out:
    free(a); // want: double-free
    return n;
}
