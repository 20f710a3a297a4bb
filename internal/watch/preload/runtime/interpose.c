// Stands before the program's own allocator. Most calls only count their bytes, and jump on.

// Each name has a pointer to the next definition, which starts at a function that looks it up. So there is no test for that.
#define NEXT(type, name, parameters, arguments)                    \
    static type first_##name parameters;                           \
    static type(*next_##name) parameters = first_##name;           \
    static type first_##name parameters {                          \
        next_##name = find_next(#name, __builtin_return_address(0)); \
        TAIL next_##name arguments;                                \
    }

static void *find_next(const char *name, void *caller);
NEXT(void, free, (void *block), (block))

static void *find_next(const char *name, void *caller) {
    // dlsym frees the text of its last error, so free has to be known before anything is allocated.
    if (next_free == first_free) next_free = dlsym(RTLD_NEXT, "free");
    void *next = dlsym(RTLD_NEXT, name), *module;
    Dl_info info;
    // A plug-in may have brought a library, such as C++'s, that the program cannot see.
    if (!next && dladdr(caller, &info) && (module = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) next = dlsym(module, name);
    if (!next || is_own(next)) next = dlsym(dlopen("libstdc++.so.6", RTLD_LAZY), name);
    return next;
}

// counts says whether the bytes are not counted again further in.
#define ALLOCATES(name, parameters, arguments, bytes, counts)                         \
    NEXT(void *, name, parameters, arguments)                                         \
    APART static void *sample_##name parameters {                                     \
        uint64_t weight = IS_DROPPING && !ends_stride(bytes) ? 0 : weigh(bytes);      \
        if (!weight && !IS_DROPPING) TAIL next_##name arguments;                      \
        return keep(doom(next_##name arguments), bytes, weight, false);               \
    }                                                                                 \
    VISIBLE void *name parameters {                                                   \
        if ((counts) && (IS_DROPPING || ends_stride(bytes))) TAIL sample_##name arguments; \
        TAIL next_##name arguments;                                                   \
    }

#define RELEASES(name, parameters, arguments)                          \
    APART static void forget_##name parameters {                       \
        forget(block);                                                 \
        TAIL next_##name arguments;                                    \
    }                                                                  \
    VISIBLE void name parameters {                                     \
        if (is_dropped(block)) return;                                 \
        if (RARELY(may_have(&sampled, block))) TAIL forget_##name arguments; \
        TAIL next_##name arguments;                                    \
    }

ALLOCATES(malloc, (size_t size), (size), size, true)
ALLOCATES(calloc, (size_t count, size_t size), (count, size), count * size, true)
ALLOCATES(memalign, (size_t alignment, size_t size), (alignment, size), size, true)
ALLOCATES(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size, true)
ALLOCATES(valloc, (size_t size), (size), size, true)
ALLOCATES(pvalloc, (size_t size), (size), size, true)
RELEASES(free, (void *block), (block))

NEXT(void *, realloc, (void *block, size_t size), (block, size))

APART static void *sample_realloc(void *block, size_t size) {
    uint64_t weight = IS_DROPPING && !ends_stride(size) ? 0 : weigh(size);
    if (!weight && !IS_DROPPING) TAIL next_realloc(block, size);
    return keep(doom(next_realloc(block, size)), size, weight, false);
}

APART static void *forget_realloc(void *block, size_t size) {
    forget(block), reprieve(block);
    if (IS_DROPPING || ends_stride(size)) TAIL sample_realloc(block, size);
    TAIL next_realloc(block, size);
}

VISIBLE void *realloc(void *block, size_t size) {
    if (RARELY(may_have(&sampled, block)) || IS_DROPPING) TAIL forget_realloc(block, size);
    if (ends_stride(size)) TAIL sample_realloc(block, size);
    TAIL next_realloc(block, size);
}

NEXT(int, posix_memalign, (void **result, size_t alignment, size_t size), (result, alignment, size))

VISIBLE int posix_memalign(void **result, size_t alignment, size_t size) {
    if (!ends_stride(size)) TAIL next_posix_memalign(result, alignment, size);
    uint64_t weight = weigh(size);
    int failure = next_posix_memalign(result, alignment, size);
    if (!failure) keep(*result, size, weight, false);
    return failure;
}

// Other ways to release what malloc gave. Some libraries call these whenever they exist, so free has to stand in.
#define MAY_RELEASE(name, parameters, arguments)                         \
    static void plain_##name parameters { next_free(block); }            \
    static void first_##name parameters;                                 \
    static void(*next_##name) parameters = first_##name;                 \
    static void first_##name parameters {                                \
        if (!(next_##name = find_optional(#name))) next_##name = plain_##name; \
        TAIL next_##name arguments;                                      \
    }                                                                    \
    RELEASES(name, parameters, arguments)

static void *find_optional(const char *name) {
    void *next = dlsym(RTLD_NEXT, name);
    // One that succeeds clears the error.
    if (!next) (void)!dlsym(RTLD_DEFAULT, "free");
    return next;
}

MAY_RELEASE(free_sized, (void *block, size_t size), (block, size))
MAY_RELEASE(free_aligned_sized, (void *block, size_t alignment, size_t size), (block, alignment, size))
MAY_RELEASE(dallocx, (void *block, int flags), (block, flags))
MAY_RELEASE(sdallocx, (void *block, size_t size, int flags), (block, size, flags))

// The C++ library's operators call malloc. Those of jemalloc and tcmalloc do not.
static bool allocator_has_operators;

#define NEW(letter)                                                                                                          \
    ALLOCATES(_Zn##letter##m, (size_t size), (size), size, allocator_has_operators)                                          \
    ALLOCATES(_Zn##letter##mRKSt9nothrow_t, (size_t size, void *tag), (size, tag), size, allocator_has_operators)            \
    ALLOCATES(_Zn##letter##mSt11align_val_t, (size_t size, size_t to), (size, to), size, allocator_has_operators)            \
    ALLOCATES(_Zn##letter##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t to, void *tag), (size, to, tag), size, allocator_has_operators)
NEW(w)
NEW(a)

#define DELETE_FORM(name, parameters, arguments) NEXT(void, name, parameters, arguments) RELEASES(name, parameters, arguments)
#define DELETE(letter)                                                                                             \
    DELETE_FORM(_Zd##letter##Pv, (void *block), (block))                                                           \
    DELETE_FORM(_Zd##letter##Pvm, (void *block, size_t size), (block, size))                                       \
    DELETE_FORM(_Zd##letter##PvRKSt9nothrow_t, (void *block, void *tag), (block, tag))                             \
    DELETE_FORM(_Zd##letter##PvSt11align_val_t, (void *block, size_t to), (block, to))                             \
    DELETE_FORM(_Zd##letter##PvmSt11align_val_t, (void *block, size_t size, size_t to), (block, size, to))         \
    DELETE_FORM(_Zd##letter##PvSt11align_val_tRKSt9nothrow_t, (void *block, size_t to, void *tag), (block, to, tag))
DELETE(l)
DELETE(a)

// What the allocator maps is counted as it is handed out.
static struct range allocator;

// Allocators map memory as they start, when dlsym may not be called, so the kernel is asked until then.
static void *kernels_mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
    return (void *)syscall(SYS_mmap, address, length, (long)protection, (long)flags, (long)file, offset);
}
static int kernels_munmap(void *address, size_t length) { return syscall(SYS_munmap, address, length); }
static __typeof__(mmap) *next_mmap = kernels_mmap;
static __typeof__(munmap) *next_munmap = kernels_munmap;

VISIBLE void *mmap(void *address, size_t length, int protection, int flags, int file, off_t offset) {
    if (flags & MAP_FIXED) forget_mappings(address, length);
    if (!(flags & MAP_ANONYMOUS) || protection == PROT_NONE || has(allocator, __builtin_return_address(0)) || !ends_stride(length))
        TAIL next_mmap(address, length, protection, flags, file, offset);
    uint64_t weight = weigh(length);
    return keep(next_mmap(address, length, protection, flags, file, offset), length, weight, true);
}

VISIBLE __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

VISIBLE int munmap(void *address, size_t length) {
    forget_mappings(address, length);
    TAIL next_munmap(address, length);
}

VISIBLE void *mremap(void *address, size_t length, size_t new_length, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    forget_mappings(address, length);
    if (flags & MREMAP_FIXED) forget_mappings(wanted, new_length);
    return (void *)syscall(SYS_mremap, address, length, new_length, (long)flags, wanted);
}
