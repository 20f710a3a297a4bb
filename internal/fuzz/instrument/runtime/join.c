// What any target needs under memward.

// glibc's always uses /tmp, where a confined target may not write.
WEAK VISIBLE FILE *tmpfile(void) {
    char path[PAGE];
    const char *dir = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/tmpfXXXXXX", dir ? dir : P_tmpdir);
    int file = mkstemp(path);
    return file < 0 || unlink(path) ? NULL : fdopen(file, "w+b");
}
WEAK VISIBLE FILE *tmpfile64(void) { return tmpfile(); }

// join_memward says how to serve, or gives null if the program is to run as it would alone.
static const char *join_memward(void) {
    const char *log = getenv("MEMWARD_LOG"), *serve = getenv("MEMWARD_SERVE");
    if (log) report_fatal_signals(log);
    if (!serve) return NULL;
    unsetenv("MEMWARD_SERVE");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, SHARED_FD, 0);
    if (shared == MAP_FAILED) fail("cannot map the memory that memward shares");
    return serve;
}
