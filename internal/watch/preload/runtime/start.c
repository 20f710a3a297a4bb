// Starts sampling, before main.

__attribute__((weak)) int __sanitizer_install_malloc_and_free_hooks(void (*)(const void *, size_t), void (*)(const void *));

static void on_sanitizers_malloc(const void *block, size_t size) {
    if (ends_stride(size)) keep((void *)block, size, weigh(size), false);
}

static void on_sanitizers_free(const void *block) {
    if (RARELY(may_have(&sampled, block))) forget(block);
}

// The program's own malloc comes before a preloaded one.
static bool is_malloc_ours(void) {
    void *(*allocate)(size_t) = dlsym(RTLD_DEFAULT, "malloc");
    void (*release)(void *) = dlsym(RTLD_DEFAULT, "free");
    bytes_left = 2;
    release(allocate(1));
    bool is_counted = bytes_left != 2;
    bytes_left = 0;
    return is_counted;
}

static void after_fork(void) { is_locked = false, thread.random = 0; }

__attribute__((constructor)) static void start(void) {
    int saved = errno;
    PROBE("memward", "runtime", "", "i"(0));
    // The loader allocates as it words an error, and to look these up then would free the error under it.
    next_malloc = find_next("malloc", NULL), next_calloc = find_next("calloc", NULL), next_realloc = find_next("realloc", NULL);
    next_mmap = dlsym(RTLD_NEXT, "mmap"), next_munmap = dlsym(RTLD_NEXT, "munmap");
    find_object = find_optional("_dl_find_object");
    bool is_hooked = !is_malloc_ours() && __sanitizer_install_malloc_and_free_hooks;
    if (is_hooked) __sanitizer_install_malloc_and_free_hooks(on_sanitizers_malloc, on_sanitizers_free);
    allocator = code_around(dlsym(RTLD_NEXT, "malloc"));
    allocator_has_operators = !is_hooked && has(allocator, find_optional("_Znwm"));
    join_segment();
    pthread_atfork(NULL, NULL, after_fork);
    start_dropping();
    is_sampling = true;
    errno = saved;
}
