// The sampled blocks that have not been freed. Addresses are kept inverted, so that no search for pointers finds them.

enum { BUCKET_BITS = 15, BUCKETS = 1 << BUCKET_BITS, BUCKET_SLOTS = 8, MOST_MAPPINGS = 4096 };

// Readers take no lock: a block's own entry cannot change while it is being freed.
struct block_set {
    // filter has a bit for each bucket that is not empty. It is all that most frees look at.
    _Atomic uint32_t filter[BUCKETS / 32];
    _Atomic uintptr_t buckets[BUCKETS][BUCKET_SLOTS];
    _Atomic uint32_t count;
};

static struct block_set sampled;
static struct { uintptr_t start, end; } mappings[MOST_MAPPINGS];
static _Atomic uint32_t mapping_count;
static _Atomic bool is_locked;

// A signal handler that maps memory while its thread has the lock must not wait for it.
static bool lock(void) {
    if (is_inside) return false;
    is_inside = true;
    while (atomic_exchange(&is_locked, true)) sched_yield();
    return true;
}

static void unlock(void) { is_locked = false, is_inside = false; }

INLINE uint32_t bucket_of(const void *block) { return (uint32_t)(uintptr_t)block * 0x9e3779b1u >> (32 - BUCKET_BITS); }

INLINE bool may_have(struct block_set *set, const void *block) {
    uint32_t bucket = bucket_of(block);
    return PEEK(set->filter[bucket / 32]) >> bucket % 32 & 1;
}

static _Atomic uintptr_t *slot_with(struct block_set *set, uint32_t bucket, uintptr_t value) {
    for (int i = 0; i < BUCKET_SLOTS; i++)
        if (PEEK(set->buckets[bucket][i]) == value) return &set->buckets[bucket][i];
    return NULL;
}

static bool add_block(struct block_set *set, const void *block) {
    uint32_t bucket = bucket_of(block);
    if (slot_with(set, bucket, ~(uintptr_t)block)) return true;
    if (!lock()) return false;
    _Atomic uintptr_t *slot = slot_with(set, bucket, 0);
    if (slot) *slot = ~(uintptr_t)block, set->filter[bucket / 32] |= 1u << bucket % 32, set->count++;
    unlock();
    return slot;
}

static bool remove_block(struct block_set *set, const void *block) {
    uint32_t bucket = bucket_of(block);
    _Atomic uintptr_t *slot = slot_with(set, bucket, ~(uintptr_t)block);
    if (!slot) return false;
    *slot = 0, set->count--;
    if (lock()) {
        uintptr_t rest = 0;
        for (int i = 0; i < BUCKET_SLOTS; i++) rest |= PEEK(set->buckets[bucket][i]);
        if (!rest) set->filter[bucket / 32] &= ~(1u << bucket % 32);
        unlock();
    }
    return true;
}

static bool add_mapping(const void *start, size_t length) {
    if (!lock()) return false;
    bool fits = mapping_count < MOST_MAPPINGS;
    if (fits) mappings[mapping_count].start = ~(uintptr_t)start, mappings[mapping_count++].end = ~((uintptr_t)start + length);
    unlock();
    return fits;
}

// A mapping counts as freed as soon as any of it is.
static void forget_mappings(const void *start, size_t length) {
    if (!PEEK(mapping_count) || !lock()) return;
    for (uint32_t i = mapping_count; i--;) {
        if (~mappings[i].start >= (uintptr_t)start + length || ~mappings[i].end <= (uintptr_t)start) continue;
        report_free((void *)~mappings[i].start);
        mappings[i] = mappings[--mapping_count];
    }
    unlock();
}
