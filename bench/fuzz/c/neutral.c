// The coverage runtime that judges every fuzzer: it sets a byte of the file $EDGES for each edge that runs.
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_EDGES = 1 << 21 };
static uint8_t unrecorded[MOST_EDGES], *reached = unrecorded;

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *stop) {
    if (start == stop || *start) return;
    for (uint32_t *guard = start; guard < stop; guard++) *guard = guard - start + 1;
    const char *path = getenv("EDGES");
    if (!path) return;
    int file = open(path, O_RDWR | O_CREAT, 0644);
    if (file < 0 || ftruncate(file, MOST_EDGES)) abort();
    reached = mmap(0, MOST_EDGES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
}

void __sanitizer_cov_trace_pc_guard(uint32_t *guard) { reached[*guard] = 1; }
