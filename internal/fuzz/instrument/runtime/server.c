// The fork server. A program is forked for each input.

WEAK void __lsan_do_leak_check(void);
WEAK int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t), void (*)(const volatile void *));

// A batch is cut short after this long, so that the fuzzer stays responsive.
enum { BATCH_NANOSECONDS = 30000000 };
static int checks_leaks_at_exit;

static uint64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000ull + t.tv_nsec;
}

static char next_command(void) {
    char command;
    for (ssize_t n; (n = read(COMMAND_FD, &command, 1)) != 1;)
        if (n == 0 || errno != EINTR) _exit(0);
    return command;
}

static void answer(char what) {
    if (write(ANSWER_FD, &what, 1) != 1) _exit(0);
}

static void count_allocation(const volatile void *block, size_t size) { shared->live++; }
static void count_release(const volatile void *block) { shared->live--; }

__attribute__((destructor(101))) static void check_leaks_at_exit(void) {
    if (checks_leaks_at_exit) __lsan_do_leak_check();
}

static int has_threads(void) {
    struct stat tasks;
    return !stat("/proc/self/task", &tasks) && tasks.st_nlink > 3;
}

// _Fork, from glibc 2.34 on, runs no fork handlers. One thread needs none, and those of clang 19's ASan take 5 ms.
WEAK pid_t _Fork(void);
static pid_t (*fork_quickly)(void);

static void introduce(uint32_t abilities) {
    fork_quickly = _Fork && !has_threads() ? _Fork : fork;
    share_counters();
    void *volatile first_block = malloc(1); // sets the heap up here, and not in every child
    free(first_block);
    if (__lsan_do_leak_check && __sanitizer_install_malloc_and_free_hooks) {
        __sanitizer_install_malloc_and_free_hooks(count_allocation, count_release);
        abilities |= CHECKS_LEAKS;
    }
    shared->version = VERSION;
    shared->abilities = abilities;
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    answer(READY);
}

// spawn gives 0 in the child, whose own group lets whatever it starts be ended with it.
static pid_t spawn(void) {
    pid_t child = fork_quickly();
    if (child < 0) fail("cannot fork");
    if (child) {
        shared->runner = child;
    } else {
        call_kernel(SYS_setpgid, 0, 0);
        call_kernel(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    }
    return child;
}

static int await(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {}
    shared->runner = 0;
    kill(-child, SIGKILL);
    return status;
}

static uint32_t start_of_output(uint32_t i) { return i ? shared->results[i - 1].end : 0; }

static const uint8_t *input_at(uint32_t i, size_t *size) {
    uint32_t start = i ? shared->ends[i - 1] : 0;
    *size = shared->ends[i] - start;
    return shared->inputs + start;
}

// finish records an input's result, and reports whether the batch goes on.
static int finish(uint32_t i, int status, uint64_t began, uint64_t *clock) {
    struct result *result = &shared->results[i];
    int died = status != REJECTED && WIFSIGNALED(status);
    collect(result, start_of_output(i), died || shared->options & (i ? ALL_FEATURES : ALL_FEATURES | FIRST_FEATURES));
    uint64_t time = now();
    result->nanoseconds = time - *clock < UINT32_MAX ? time - *clock : UINT32_MAX;
    result->live = shared->live;
    result->status = status;
    *clock = time;
    shared->live = 0;
    shared->done = i + 1;
    return !died && i + 1 < shared->count && result->end <= MOST_EDGES && time - began < BATCH_NANOSECONDS;
}

// deliver opens the file anew each time, since a program may remove its input.
static void deliver(const char *path, const uint8_t *data, size_t size) {
    int file = path ? open(path, O_WRONLY | O_CREAT, 0600) : STDIN_FILENO;
    if (pwrite(file, data, size, 0) != (ssize_t)size || (lseek(file, 0, SEEK_END) != (off_t)size && ftruncate(file, size)))
        fail("cannot write the input: is the temporary directory full?");
    if (path) close(file);
    else lseek(file, 0, SEEK_SET);
}

// run_reused, if set, runs a batch without a fork for each input.
static void (*run_reused)(const char *path);

// serve_program returns in each child, which goes on to main.
static void serve_program(const char *path) {
    if (!path) dup2(memfd_create("input", MFD_CLOEXEC), STDIN_FILENO);
    for (introduce(run_reused ? REUSES : 0); next_command() == RUN; answer(DONE)) {
        if (run_reused && shared->options & REUSE) {
            run_reused(path);
            continue;
        }
        uint64_t began = now(), clock = began;
        set_tracing(shared->options & TRACE);
        checks_leaks_at_exit = shared->options & LEAKS && __lsan_do_leak_check;
        for (uint32_t i = 0;; i++) {
            size_t size;
            const uint8_t *data = input_at(i, &size);
            deliver(path, data, size);
            pid_t child = spawn();
            if (!child) {
                call_kernel(SYS_close, ANSWER_FD, 0);
                return;
            }
            if (!finish(i, await(child), began, &clock)) break;
        }
    }
    _exit(0);
}
