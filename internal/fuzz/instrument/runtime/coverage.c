// Edge counters: sharing them, and telling whether an input reached anything new.

static struct module {
    uint8_t *counters, *end;
    const uintptr_t *places; // an address and flags for each edge; null in a patched file
    uint32_t first, count;
} modules[MOST_MODULES];
static uint32_t module_count;
static uint8_t class_of[256];

void __sanitizer_cov_8bit_counters_init(uint8_t *start, uint8_t *end) {
    for (uint32_t i = 0; i < module_count; i++)
        if (modules[i].counters == start) return;
    if (shared && shared->module_count) shared->abilities |= LOADS_LATE;
    else if (module_count < MOST_MODULES) modules[module_count++] = (struct module){.counters = start, .end = end};
}

void __sanitizer_cov_pcs_init(const uintptr_t *start, const uintptr_t *end) {
    if (!module_count || modules[module_count - 1].places) return;
    modules[module_count - 1].places = start;
    modules[module_count - 1].count = (end - start) / 2;
}

static void share_counters(void) {
    uint32_t first = 0;
    for (uint32_t i = 0; i < module_count; i++) {
        struct module *m = &modules[i];
        size_t size = (m->count + PAGE - 1) & -PAGE;
        if ((uintptr_t)m->counters % PAGE || m->counters + size > m->end)
            fail("an instrumented library was not linked by memward cc --fuzz");
        if (first + size > MOST_EDGES) fail("the program has more than 4 million edges");
        off_t at = (char *)&shared->counters[first] - (char *)shared;
        if (size && mmap(m->counters, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, SHARED_FD, at) == MAP_FAILED)
            fail("cannot share the counters");
        uintptr_t offset;
        snprintf(shared->modules[i].path, sizeof shared->modules[i].path, "%s", locate(m->counters, &offset));
        for (uint32_t edge = 0; m->places && edge < m->count; edge++)
            shared->features[first + edge] = m->places[2 * edge] - ((uintptr_t)m->counters - offset);
        shared->modules[i].first = m->first = first;
        shared->modules[i].count = m->count;
        first += size;
    }
    shared->module_count = module_count;
    for (int n = 1; n < 256; n++)
        class_of[n] = n < 3 ? n : n < 4 ? 4 : n < 8 ? 8 : n < 16 ? 16 : n < 32 ? 32 : n < 128 ? 64 : 128;
}

// collect clears the counters, and keeps their features if one is new or all are wanted.
static void collect(struct result *result, uint32_t start, int wanted) {
    uint32_t *features = shared->features, end = start;
    uint64_t path = 0, news = 0;
    for (uint32_t i = 0; i < module_count; i++) {
        uint64_t *words = (uint64_t *)modules[i].counters;
        for (uint32_t at = 0; at < modules[i].count; at += 32, words += 4) {
            if (!(words[0] | words[1] | words[2] | words[3])) continue;
            for (uint32_t w = 0; w < 4; w++) {
                uint64_t word = words[w], classes = 0, seen;
                if (!word) continue;
                uint32_t edge = modules[i].first + at + 8 * w;
                for (words[w] = 0; word;) {
                    int shift = __builtin_ctzll(word) & 56;
                    uint64_t class = class_of[(uint8_t)(word >> shift)];
                    features[end++] = (edge + shift / 8) << 8 | class;
                    classes |= class << shift;
                    word &= ~(0xffull << shift);
                }
                __builtin_memcpy(&seen, &shared->seen[edge], sizeof seen);
                news |= classes & ~seen;
                path = ((path << 23 | path >> 41) + classes + edge) * 0x9e3779b97f4a7c15;
            }
        }
    }
    result->path = path;
    result->end = news || wanted ? end : start;
}
