// A flag says whether a string is borrowed or has to be freed.
#include <stdlib.h>
#include <string.h>

struct text { char *chars; int owned; };

static struct text text_for(int n) {
    struct text t = { "default", 0 };
    if (n > 2) {
        char *copy = strdup("custom");
        if (copy) t = (struct text){ copy, 1 };
    }
    return t;
}

int good(int n) {
    struct text t = text_for(n);
    int first = t.chars[0];
    if (t.owned) free(t.chars);
    return first;
}

int bad(int n) {
    struct text t = text_for(n);
    int first = t.chars[0];
    if (n > 1) free(t.chars); // want: invalid-free
    return first;
}
