// The start of a plain binary, into which the runtime is preloaded. Its counters are those of the patched files.

#include "area.h"

static int add_patched(struct dl_phdr_info *info, size_t size, void *unused) {
    struct area *area = area_of(info);
    if (area && module_count < MOST_MODULES) {
        uint8_t *counters = (uint8_t *)area + AREA_COUNTERS;
        modules[module_count++] = (struct module){.counters = counters, .end = (uint8_t *)area + area->size, .count = area->count};
    }
    return 0;
}

// A program that looks for its own file is to find the original, and what is beside that. For other paths this is null.
static const char *own_path(const char *path) {
    static const char *original;
    if (!original) original = getenv("MEMWARD_ORIGINAL");
    return path && !strcmp(path, "/proc/self/exe") ? original : NULL;
}

VISIBLE ssize_t readlink(const char *path, char *buffer, size_t size) {
    const char *own = own_path(path);
    if (!own) return readlinkat(AT_FDCWD, path, buffer, size);
    size = strnlen(own, size);
    memcpy(buffer, own, size);
    return size;
}

VISIBLE char *realpath(const char *path, char *resolved) {
    __typeof__(realpath) *next = dlvsym(RTLD_NEXT, "realpath", "GLIBC_2.3");
    return next(own_path(path) ?: path, resolved);
}

VISIBLE char *__realpath_chk(const char *path, char *resolved, size_t size) { return realpath(path, resolved); }

typedef int main_function(int, char **, char **);
static main_function *own_main;

static int serve_main(int argc, char **argv, char **unused) {
    // What the program starts is not patched, and may not have the files that these name.
    const char *users = getenv("MEMWARD_USERS_PRELOAD");
    if (users && *users) setenv("LD_PRELOAD", users, 1);
    else unsetenv("LD_PRELOAD");
    own_path(""); // while it is in the environment
    unsetenv("MEMWARD_ORIGINAL");
    if (join_memward()) {
        dl_iterate_phdr(add_patched, NULL);
        serve_program(getenv("MEMWARD_INPUT"));
    }
    __attribute__((musttail)) return own_main(argc, argv, environ);
}

// The server starts in place of main, so that constructors run only once.
VISIBLE int __libc_start_main(main_function *program, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack) {
    __typeof__(__libc_start_main) *next = dlsym(RTLD_NEXT, "__libc_start_main");
    own_main = program;
    __attribute__((musttail)) return next(serve_main, argc, argv, init, fini, loader_fini, stack);
}

// Of a plain binary's comparisons, those that it leaves to the C library can be traced. The tail call keeps this
// library out of a crash's stack. The look-up is made once in the server, and before that only if a constructor compares.
#define TRACED(type, name, length, parameters, ...)                                   \
    static __typeof__(name) *next_##name;                                             \
    __attribute__((constructor)) static void find_##name(void) { next_##name = dlsym(RTLD_NEXT, #name); } \
    VISIBLE type name parameters {                                                    \
        if (!next_##name) find_##name();                                              \
        if (__memward_tracing) trace_memory(CALLER, left, right, length);             \
        __attribute__((musttail)) return next_##name(__VA_ARGS__);                    \
    }
#define TRACED_STRINGS(type, name) TRACED(type, name, 0, (const char *left, const char *right), left, right)
#define TRACED_BYTES(name, pointee) TRACED(int, name, size, (const pointee *left, const pointee *right, size_t size), left, right, size)
TRACED_STRINGS(int, strcmp)
TRACED_STRINGS(int, strcasecmp)
TRACED_STRINGS(char *, strstr)
TRACED_BYTES(strncmp, char)
TRACED_BYTES(strncasecmp, char)
TRACED_BYTES(memcmp, void)
TRACED_BYTES(bcmp, void)
