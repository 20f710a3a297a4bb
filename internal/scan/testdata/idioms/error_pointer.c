// An error number travels in the pointer, in the last page of the address space.
#include <stdint.h>
#include <stdlib.h>

static void *error_pointer(long code) { return (void *)code; }
static int is_error(const void *p) { return (uintptr_t)p >= (uintptr_t)-4095; }

static int *open_slot(int id) {
    if (id < 0) return error_pointer(-22);
    int *slot = malloc(sizeof *slot);
    if (!slot) return error_pointer(-12);
    *slot = id;
    return slot;
}

int good(int n) {
    int *slot = open_slot(n);
    if (is_error(slot)) return -1;
    int id = *slot;
    free(slot);
    return id;
}

int bad(int n) {
    int *slot = open_slot(n); // want: leak
    if (is_error(slot)) return -1;
    int id = *slot;
    if (id > 3) return -2;
    free(slot);
    return id;
}
