// A harness has a runner, which takes batches until it dies.

WEAK int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
WEAK int LLVMFuzzerInitialize(int *argc, char ***argv);
WEAK size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t longest, unsigned seed);

// test_one copies the input to a block of its own size, so that a sanitizer sees a read past its end.
static int test_one(const uint8_t *data, size_t size) {
    uint8_t *copy = malloc(size);
    memcpy(copy, data, size);
    int verdict = LLVMFuzzerTestOneInput(copy, size);
    free(copy);
    return verdict == -1 ? REJECTED : 0;
}

static void run_batch(void) {
    uint64_t began = now(), clock = began;
    if (shared->options & TRACE) forget_traced_sites();
    set_tracing(shared->options & TRACE);
    shared->live = 0;
    for (uint32_t i = 0;; i++) {
        size_t size;
        const uint8_t *data = input_at(i, &size);
        int status = test_one(data, size);
        if (shared->options & LEAKS && __lsan_do_leak_check) __lsan_do_leak_check();
        if (!finish(i, status, began, &clock)) break;
    }
    set_tracing(0);
}

static uint64_t mutation_state;

// LLVMFuzzerMutate is for custom mutators, which call it on their decoded data.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t longest) {
    mutation_state = mutation_state * 6364136223846793005 + 1442695040888963407;
    uint32_t bits = mutation_state >> 32, at = (bits >> 11) % (size + 1), kind = bits & 7;
    uint8_t value = bits >> 3;
    if (size < longest && (at == size || kind == 0)) {
        memmove(data + at + 1, data + at, size++ - at);
        data[at] = value;
    } else if (at < size && kind == 1) {
        memmove(data + at, data + at + 1, --size - at);
    } else if (at < size) {
        data[at] = kind < 5 ? value : kind < 7 ? data[at] ^ 1 << value % 8 : data[at] + value % 7 - 3;
    }
    return size;
}

static void discard_coverage(void) { collect(&(struct result){0}, MOST_EDGES, 0); }

static void mutate_batch(void) {
    size_t longest = shared->longest;
    uint8_t *buffer = malloc(longest), *mutants = (uint8_t *)shared->features;
    mutation_state ^= shared->seed;
    for (uint32_t i = 0; i < shared->count && start_of_output(i) + longest <= sizeof shared->features / 2; shared->done = ++i) {
        size_t size;
        const uint8_t *data = input_at(i, &size);
        memcpy(buffer, data, size);
        size = LLVMFuzzerCustomMutator(buffer, size, longest, shared->seed + i);
        if (size > longest) size = longest;
        memcpy(mutants + start_of_output(i), buffer, size);
        shared->results[i].end = start_of_output(i) + size;
    }
    free(buffer);
    discard_coverage();
}

// A harness must return. Aborting gives the stack of its call to exit, and diagnose knows this name.
static void memward_harness_exits(void) { abort(); }

// Threads do not survive a fork. If initialising starts any, the server starts again, and each runner initialises itself.
static void serve_harness(int argc, char **argv, int initialises_late) {
    if (LLVMFuzzerInitialize && !initialises_late) {
        char **original = calloc(argc + 1, sizeof *argv);
        memcpy(original, argv, argc * sizeof *argv);
        LLVMFuzzerInitialize(&argc, &argv);
        if (has_threads() && !setenv("MEMWARD_SERVE", "late", 1)) execv("/proc/self/exe", original);
        free(original);
    }
    for (introduce(IS_HARNESS | (LLVMFuzzerCustomMutator ? HAS_MUTATOR : 0));; answer(DIED)) {
        while (next_command() != SPAWN) {} // what was meant for a runner that died
        pid_t runner = spawn();
        if (!runner) break;
        shared->death = await(runner);
        uint64_t clock = now();
        if (shared->done < shared->count) finish(shared->done, SIGKILL, clock, &clock);
    }
    if (LLVMFuzzerInitialize && initialises_late) LLVMFuzzerInitialize(&argc, &argv);
    atexit(memward_harness_exits);
    discard_coverage();
    answer(READY);
    for (char command; (command = next_command()) != QUIT; answer(DONE)) command == RUN ? run_batch() : mutate_batch();
    _exit(0);
}
