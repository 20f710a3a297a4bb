// Runs main again and again in one child, the resident, which saves a fork and the sanitizer's page faults for each input.
// Between runs it restores the program's variables, arguments and standard streams, and closes its files. The heap and
// other libraries stay as they are, so memward checks the results against those of fresh processes.

#include <poll.h>
#include <sys/socket.h>

extern char __memward_data_start WEAK, __memward_bss_start WEAK;
extern char memward_data_end, memward_bss_end;
__asm__(".pushsection .data\nmemward_data_end:\n.popsection\n.pushsection .bss\nmemward_bss_end:\n.popsection");
WEAK int main(int argc, char **argv);

enum { LARGEST_STATE = 8 << 20, MOST_RUNS = 20000, MOST_LEFT_BLOCKS = 200000, FIRST_OWN_FD = 200, BUFFER = 4096 };

static struct span { char *at, *saved; size_t size; } spans[2 * MOST_MODULES + 8];
static size_t span_count, state_size;
static int argument_count;
static char **arguments;

static void add_span(void *from, void *to) {
    if ((char *)from >= (char *)to) return;
    spans[span_count++] = (struct span){.at = from, .size = (char *)to - (char *)from};
    state_size += (char *)to - (char *)from;
}

// add_library takes what stays writable in one that has counters, but for those.
static int add_library(struct dl_phdr_info *library, size_t size, void *unused) {
    uint8_t *from = NULL, *to = NULL, *fixed = NULL;
    for (const ElfW(Phdr) *p = library->dlpi_phdr; p < library->dlpi_phdr + library->dlpi_phnum; p++) {
        uint8_t *start = (uint8_t *)library->dlpi_addr + p->p_vaddr;
        if (p->p_type == PT_LOAD && p->p_flags & PF_W) from = start, to = start + p->p_memsz;
        if (p->p_type == PT_GNU_RELRO) fixed = start + p->p_memsz;
    }
    for (struct module *m = modules; m < modules + module_count && library->dlpi_name[0]; m++)
        if (from <= m->counters && m->end <= to) add_span(fixed > from ? fixed : from, m->counters), add_span(m->end, to);
    return 0;
}

static int find_state(void) {
    if (!&__memward_data_start || &__memward_data_start > &memward_data_end || &__memward_bss_start > &memward_bss_end) return 0;
    add_span(&__memward_data_start, &memward_data_end);
    add_span(&__memward_bss_start, &memward_bss_end);
    dl_iterate_phdr(add_library, NULL);
    add_span(arguments, arguments + argument_count);
    add_span(arguments[0], strchr(arguments[argument_count - 1], 0));
    return state_size <= LARGEST_STATE && !has_threads();
}

// save_state first gives the streams buffers that no run can free.
static void save_state(int streams[3]) {
    static char buffers[3][BUFFER];
    FILE *standard[] = {stdin, stdout, stderr};
    for (int i = 0; i < 3; i++) {
        setvbuf(standard[i], buffers[i], _IOFBF, BUFFER);
        add_span(standard[i], standard[i] + 1);
        streams[i] = fcntl(i, F_DUPFD_CLOEXEC, FIRST_OWN_FD);
    }
    char *store = mmap(NULL, state_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (store == MAP_FAILED) _exit(0);
    for (struct span *s = spans; s < spans + span_count; store += s++->size) copy_unchecked(s->saved = store, s->at, s->size);
}

static void restore_state(const int streams[3], int first_free) {
    for (struct span *s = spans; s < spans + span_count; s++) copy_unchecked(s->at, s->saved, s->size);
    for (int i = 0; i < 3; i++) call_kernel(SYS_dup2, streams[i], i);
    syscall(SYS_close_range, first_free, SHARED_FD - 1, 0);
    optind = 1;
}

// The jump is the compiler's own: after one of libc's, the sanitizer would sweep all of its stacks each time.
static void *run_ends[5];
WEAK void __asan_handle_no_return(void);
static pid_t resident;
static volatile int exit_code, has_returned;

// Another thread, or a child of the program's, ends as it asked to.
static void catch_exit(int code, void *unused) {
    if (syscall(SYS_gettid) != resident) return;
    exit_code = code;
    if (!has_returned && __asan_handle_no_return) __asan_handle_no_return();
    __builtin_longjmp(run_ends, 1);
}

__attribute__((noinline)) static int run_main(void) {
    if (!__builtin_setjmp(run_ends)) {
        on_exit(catch_exit, NULL);
        errno = has_returned = 0;
        int code = ((int (*)(int, char **, char **))main)(argument_count, arguments, environ);
        has_returned = 1;
        exit(code);
    }
    return (exit_code & 0xff) << 8;
}

// reside answers each batch with whether it will take another.
static void reside(int line, const char *path) {
    int streams[3], first_free = dup(STDIN_FILENO);
    close(first_free);
    close(ANSWER_FD);
    resident = getpid();
    save_state(streams);
    long runs = 0, left_blocks = 0;
    for (char goes_on = 1; goes_on && read(line, &goes_on, 1) == 1;) {
        uint64_t began = now(), clock = began;
        if (shared->options & TRACE) forget_traced_sites();
        set_tracing(shared->options & TRACE);
        for (uint32_t i = 0;; i++) {
            size_t size;
            const uint8_t *data = input_at(i, &size);
            deliver(path, data, size);
            shared->live = 0;
            int status = run_main();
            restore_state(streams, first_free);
            runs++, left_blocks += shared->live;
            if (!finish(i, status, began, &clock)) break;
        }
        goes_on = runs < MOST_RUNS && left_blocks < MOST_LEFT_BLOCKS;
        if (write(line, &goes_on, 1) != 1) break;
    }
    _exit(0);
}

// hand_to_resident is the server's side of a batch.
static void hand_to_resident(const char *path) {
    static int line = -1;
    if (line < 0) {
        int ends[2];
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) fail("cannot make a socket");
        resident = spawn();
        line = fcntl(ends[!resident], F_DUPFD_CLOEXEC, FIRST_OWN_FD);
        close(ends[0]), close(ends[1]);
        if (!resident) reside(line, path);
    }
    uint64_t began = now();
    char goes_on = 1;
    shared->runner = resident;
    int has_answered = send(line, &goes_on, 1, MSG_NOSIGNAL) == 1;
    // A child of the program's may hold the line open after the resident has died.
    for (struct pollfd heard = {line, POLLIN}; has_answered && poll(&heard, 1, 10) <= 0;) {
        siginfo_t ended = {0};
        has_answered = !waitid(P_PID, resident, &ended, WEXITED | WNOHANG | WNOWAIT) && !ended.si_pid;
    }
    has_answered = has_answered && read(line, &goes_on, 1) == 1;
    shared->runner = 0;
    if (has_answered && goes_on) return;
    close(line);
    line = -1;
    shared->runner = resident;
    int status = await(resident);
    if (!has_answered && shared->done < shared->count) finish(shared->done, status, began, &began);
}

static void offer_reuse(int argc, char **argv) {
    argument_count = argc, arguments = argv;
    if (find_state()) run_reused = hand_to_resident;
}
