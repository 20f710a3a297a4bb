// Records the operands of comparisons. Instrumented code calls here only while __memward_tracing is set.

uint64_t __memward_tracing;

enum { TRACE_SLOTS = 1 << 16, MOST_PER_SITE = 48 };
static uint8_t site_hits[TRACE_SLOTS];
static uint32_t recorded[TRACE_SLOTS];

#define CALLER ((uintptr_t)__builtin_return_address(0))

static void set_tracing(int on) {
    if ((__memward_tracing = on)) shared->comparison_count = 0;
}

// A fork server never traces, and leaves these pages untouched: it would have to copy their entries for each child.
static void forget_traced_sites(void) {
    memset(site_hits, 0, sizeof site_hits);
    memset(recorded, 0, sizeof recorded);
}

static uint8_t *hits_of(uintptr_t site) { return &site_hits[site * 0x9e3779b97f4a7c15 >> 48]; }

static struct comparison *add_comparison(uintptr_t site, int kind, int size) {
    uint32_t at = shared->comparison_count;
    if (at >= MOST_COMPARISONS) return NULL;
    shared->comparison_count = at + 1;
    shared->comparisons[at] = (struct comparison){.site = site, .kind = kind, .size = size};
    return &shared->comparisons[at];
}

static void add_numbers(uintptr_t site, int kind, int size, uint64_t left, uint64_t right) {
    struct comparison *c = add_comparison(site, kind, size);
    if (!c) return;
    __builtin_memcpy(c->left, &left, sizeof left);
    __builtin_memcpy(c->right, &right, sizeof right);
}

// is_fresh lets a site record a pair once, and only so many pairs: loops would fill the log.
static int is_fresh(uintptr_t site, uint64_t left, uint64_t right) {
    if (!__memward_tracing || *hits_of(site) >= MOST_PER_SITE) return 0;
    uint64_t hash = ((site * 0x9e3779b97f4a7c15 ^ left) * 0xff51afd7ed558ccd ^ right) * 0xc4ceb9fe1a85ec53;
    if (recorded[hash >> 48] == (uint32_t)(hash >> 16)) return 0;
    recorded[hash >> 48] = hash >> 16;
    return ++*hits_of(site);
}

#define TRACE_NUMBERS(size, type)                                                              \
    void __sanitizer_cov_trace_cmp##size(type left, type right) {                              \
        if (is_fresh(CALLER, left, right)) add_numbers(CALLER, VARIABLES, size, left, right);  \
    }                                                                                          \
    void __sanitizer_cov_trace_const_cmp##size(type constant, type value) {                    \
        if (is_fresh(CALLER, value, constant)) add_numbers(CALLER, CONSTANT, size, value, constant); \
    }
TRACE_NUMBERS(1, uint8_t)
TRACE_NUMBERS(2, uint16_t)
TRACE_NUMBERS(4, uint32_t)
TRACE_NUMBERS(8, uint64_t)

// cases holds their number, the value's bits, then each case.
void __sanitizer_cov_trace_switch(uint64_t value, uint64_t *cases) {
    if (!is_fresh(CALLER, value, 0)) return;
    int size = (cases[1] + 7) / 8;
    for (uint64_t i = 0; *hits_of(CALLER) == 1 && i < cases[0] && i < 512; i++) add_numbers(CALLER, SWITCH_CASE, size, 0, cases[2 + i]);
    add_numbers(CALLER, SWITCH_VALUE, size, value, 0);
}

// The kernel does the copying, since a pointer may be wild. The plain system call is one that no sanitizer checks.
static long copy_safely(uint8_t *to, const void *from) {
    return syscall(SYS_pwrite64, SHARED_FD, from, OPERAND, (char *)to - (char *)shared);
}

static void trace_memory(uintptr_t site, const void *left, const void *right, uint64_t length) {
    if (!__memward_tracing || *hits_of(site) == UINT8_MAX) return;
    ++*hits_of(site);
    int saved = errno;
    struct comparison *c = add_comparison(site, MEMORY, length < OPERAND ? length : OPERAND);
    if (c && (copy_safely(c->left, left) <= 0 || copy_safely(c->right, right) <= 0)) c->kind = VARIABLES, c->size = 0;
    errno = saved;
}

// Called before a function that may compare what two pointers point to. length is 0 if it is unknown.
void __sanitizer_cov_trace_memory(const void *left, const void *right, uint64_t length) { trace_memory(CALLER, left, right, length); }
