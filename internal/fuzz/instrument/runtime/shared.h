// The memory and pipes that a target shares with memward. execute/protocol.go is the other side.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WEAK __attribute__((weak))
#define VISIBLE __attribute__((visibility("default")))

enum { VERSION = 1, SHARED_FD = 195, COMMAND_FD, ANSWER_FD };
enum { PAGE = 4096, MOST_INPUTS = 4096, MOST_MODULES = 64, MOST_EDGES = 1 << 22, MOST_COMPARISONS = 1 << 15, OPERAND = 32 };

enum command { SPAWN = 's', RUN = 'r', MUTATE = 'm', QUIT = 'q' };
enum answer { READY = 'h', DONE = 'd', DIED = 'x' };
enum ability { IS_HARNESS = 1, HAS_MUTATOR = 2, CHECKS_LEAKS = 4, LOADS_LATE = 8, REUSES = 16 };
enum option { ALL_FEATURES = 1, FIRST_FEATURES = 2, TRACE = 4, LEAKS = 8, REUSE = 32 };
enum comparison_kind { VARIABLES, CONSTANT, SWITCH_VALUE, SWITCH_CASE, MEMORY };
enum { REJECTED = -1 };

struct result {
    uint64_t path;
    uint32_t nanoseconds;
    uint32_t end;   // of this input's features, or of its mutant's bytes
    int32_t live;   // blocks allocated, less those freed
    int32_t status; // as from wait, or REJECTED
};

struct comparison {
    uint32_t site;
    uint8_t kind, size, unused[2];
    uint8_t left[OPERAND], right[OPERAND];
};

struct shared {
    uint32_t version, abilities, module_count;
    uint32_t count, options, longest, seed;
    volatile uint32_t done, runner, comparison_count;
    volatile int32_t live, death;
    struct { uint32_t first, count; char path[PAGE - 8]; } modules[MOST_MODULES];
    uint32_t ends[MOST_INPUTS];
    struct result results[MOST_INPUTS];
    struct comparison comparisons[MOST_COMPARISONS];
    _Alignas(PAGE) uint8_t counters[MOST_EDGES];
    uint8_t seen[MOST_EDGES];
    // A feature is an edge << 8 | the bit of its count's class. At the start, each edge's address is here.
    uint32_t features[2 * MOST_EDGES];
    uint8_t inputs[32 << 20];
};

static struct shared *shared;

static void fail(const char *what) {
    dprintf(STDERR_FILENO, "memward: %s\n", what);
    _exit(2);
}

// locate gives the file that holds an address, and the address in that file.
static const char *locate(const void *address, uintptr_t *offset) {
    static char program[PAGE];
    Dl_info info;
    struct link_map *module = NULL;
    if (!dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP) || !module) module = _r_debug.r_map;
    *offset = (uintptr_t)address - (module ? module->l_addr : 0);
    if (module && module->l_name[0]) return module->l_name;
    // Not readlink, which the preloaded runtime answers with the original.
    return readlinkat(AT_FDCWD, "/proc/self/exe", program, sizeof program - 1) > 0 ? program : "";
}
