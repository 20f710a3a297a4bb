// Makes leaks to train on. MEMWARD_WATCH_DROP=N:SEED drops one free in N, at the quarter of the sites that the seed picks.

enum { IS_DROPPING = true, SITE_CALLS = 5, SITE_CHOICES = 4 };

static struct block_set doomed;
static unsigned one_in, seed;
static struct range own_code;

// Where a module is loaded changes all but the last twelve bits of its addresses.
static bool is_chosen_site(void) {
    void *calls[SITE_CALLS + 4];
    is_inside = true;
    int count = backtrace(calls, SITE_CALLS + 4), used = 0;
    is_inside = false;
    uint64_t site = seed / SITE_CHOICES;
    for (int i = 0; i < count && used < SITE_CALLS; i++)
        if (!has(own_code, calls[i])) site = mix(site + (uintptr_t)calls[i] % PAGE), used++;
    return site % SITE_CHOICES == seed % SITE_CHOICES;
}

static void *doom(void *block) {
    if (block && one_in && !is_inside && random_bits() % one_in == 0 && is_chosen_site()) add_block(&doomed, block);
    return block;
}

static void reprieve(const void *block) { remove_block(&doomed, block); }

static bool is_dropped(const void *block) {
    if (!may_have(&doomed, block) || !remove_block(&doomed, block)) return false;
    if (remove_block(&sampled, block) && control->is_listening && !post(LEAKED, block, 0, 0, 0)) control->lost_frees++;
    return true;
}

static void start_dropping(void) {
    void *call;
    backtrace(&call, 1);
    own_code = code_around(doom);
    sscanf(getenv("MEMWARD_WATCH_DROP") ?: "", "%u:%u", &one_in, &seed);
}
