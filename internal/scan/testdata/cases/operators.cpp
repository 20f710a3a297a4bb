// Each of new, new[] and malloc has its own release.
#include <stdlib.h>

void paired() {
    delete new int;
    delete[] new int[4];
    free(malloc(4));
}

void array_as_scalar() { delete new int[4]; } // want: mismatched-free

void scalar_as_array() { delete[] new int; } // want: mismatched-free

void new_then_free() { free(new int); } // want: mismatched-free

void malloc_then_delete() { delete static_cast<int *>(malloc(4)); } // want: mismatched-free

void lost() { new int; } // want: leak

void past_the_end() {
    int *p = new int[4];
    p[4] = 0; // want: heap-buffer-overflow
    delete[] p;
}

struct Owner {
    int *value = new int(1);
    ~Owner() { delete value; }
};

int owned() { return *Owner().value; }

int outlives_owner() {
    int *borrowed = Owner().value;
    return *borrowed; // want: use-after-free
}
