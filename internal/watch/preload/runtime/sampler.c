// Chooses blocks by a Poisson process over the bytes that a thread allocates.

enum {
    USUAL_RATE = 200,
    // The interval follows the allocation rate over the time of so many samples.
    MEMORY_SAMPLES = 64,
    FIRST_INTERVAL = 64 << 10,
    LEAST_INTERVAL = 1 << 10,
    // A thread draws again after so many bytes. The process has no memory, so that biases nothing, and it lets a
    // service that has gone quiet find its new interval.
    LONGEST_STRIDE = 128 << 10,
    // The least interval doubles with each so many live samples.
    CROWD = 8192,
};

static PER_THREAD uint64_t bytes_left;
static PER_THREAD struct {
    uint64_t random, stride;
    double interval;
    // is_due says that the stride ends in a sample.
    bool is_due;
} thread;

static _Atomic bool is_sampling;
// A lost update between threads only makes the interval a little shorter.
static _Atomic double recent_bytes = MEMORY_SAMPLES * FIRST_INTERVAL, recent_time;

INLINE bool ends_stride(size_t size) { return RARELY(__builtin_sub_overflow(bytes_left, size, &bytes_left)); }

static uint64_t mix(uint64_t n) {
    n = (n ^ n >> 30) * 0xbf58476d1ce4e5b9, n = (n ^ n >> 27) * 0x94d049bb133111eb;
    return n ^ n >> 31;
}

static uint64_t random_bits(void) {
    if (!thread.random) thread.random = __builtin_readcyclecounter() ^ (uintptr_t)&thread;
    return mix(thread.random += 0x9e3779b97f4a7c15);
}

static double random_gap(double interval) { return -interval * log(((random_bits() >> 11) + 1) * 0x1p-53); }

// The clock stands still for some milliseconds at a time, which spares most of the sums.
static double choose_interval(void) {
    if (PEEK(control->interval)) return PEEK(control->interval);
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
    double now = clock.tv_sec + clock.tv_nsec * 1e-9, before = PEEK(recent_time), bytes = PEEK(recent_bytes);
    if (now > before) {
        if (before) bytes *= exp((before - now) * (PEEK(control->rate) ?: USUAL_RATE) / MEMORY_SAMPLES);
        POKE(recent_time, now);
    }
    POKE(recent_bytes, bytes += thread.stride);
    double least = (uint64_t)LEAST_INTERVAL << PEEK(sampled.count) / CROWD, interval = bytes / MEMORY_SAMPLES;
    return interval > least ? interval : least;
}

// weigh follows ends_stride. It gives the bytes that the block stands for, or 0 if it is not a sample.
APART static uint64_t weigh(size_t size) {
    double beyond = -bytes_left, due_at = thread.is_due ? thread.interval : 0;
    if (bytes_left = 0, is_inside || !PEEK(is_sampling)) return 0;
    int saved = errno;
    if (RARELY(PEEK(control->request_state) == ASKED)) take_request();
    double gap = random_gap(thread.interval = choose_interval()), passed = 0;
    if (!due_at && gap < beyond) passed = gap, due_at = thread.interval, gap = random_gap(thread.interval);
    else if (!due_at) passed = beyond, gap -= beyond;
    thread.is_due = gap <= LONGEST_STRIDE;
    bytes_left = thread.is_due ? gap : LONGEST_STRIDE;
    // The rest of a sampled block is not counted: however large, it is one sample.
    thread.stride = bytes_left + passed;
    uint64_t weight = due_at && size ? size / -expm1(size / -due_at) + 0.5 : 0;
    errno = saved;
    return weight;
}

static void *keep(void *block, size_t size, uint64_t weight, bool is_mapping) {
    if (!weight || !block || block == MAP_FAILED) return block;
    int saved = errno;
    if (is_mapping ? add_mapping(block, size) : add_block(&sampled, block)) report_sample(block, size, weight);
    else if (!is_mapping) control->lost_samples++;
    errno = saved;
    return block;
}

// This comes before the block is released, since another thread may then be given its address.
APART static void forget(const void *block) {
    if (remove_block(&sampled, block)) report_free(block);
}
