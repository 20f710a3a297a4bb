// A reader of settings, with a bug for the fuzzer to find:
//   memward cc --fuzz -O1 harness.c -o harness
//   memward fuzz -s seeds -o out --stop-on-crash -- ./harness
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static size_t read_line(const char *line, size_t length) {
    const char *equals = memchr(line, '=', length);
    if (!equals) return 0;
    if (equals - line != 7 || memcmp(line, "include", 7)) return 1;
    char path[32];
    size_t size = line + length - equals - 1;
    memcpy(path, equals + 1, size);
    path[size] = '\0';
    return strlen(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static volatile size_t total;
    const char *at = (const char *)data, *end = at + size;
    if (size < 5 || memcmp(at, "SETS\n", 5)) return 0;
    for (const char *next; (next = memchr(at, '\n', end - at)); at = next + 1) total += read_line(at, next - at);
    return 0;
}
