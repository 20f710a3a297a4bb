// Answers what the watcher asks of a process after a verdict. A thread looks for requests as it draws a sample.

static struct sigaction programs_action;
static char snapshot_path[PATH_MAX];
static int (*find_object)(void *, struct dl_find_object *);

static void put_text(int file, const char *text) { (void)!write(file, text, strlen(text)); }

static void put_address(int file, uintptr_t address) {
    char text[20] = "", *at = text + sizeof text - 1;
    do *--at = "0123456789abcdef"[address % 16];
    while (address /= 16);
    put_text(file, "0x"), put_text(file, at);
}

// Only what is safe in a signal handler is called: backtrace has been loaded before, and dladdr would take a lock.
static void save_stack(void) {
    void *calls[128];
    int file = open(snapshot_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return;
    put_text(file, "memward stack 1\n");
    for (int i = 0, count = backtrace(calls, 128); i < count; i++) {
        struct dl_find_object object;
        struct link_map *module = find_object && !find_object(calls[i], &object) ? object.dlfo_link_map : NULL;
        if (module) put_text(file, module->l_name[0] ? module->l_name : program_invocation_short_name), put_text(file, "+");
        put_address(file, (uintptr_t)calls[i] - (module ? module->l_addr : 0));
        put_text(file, "\n");
    }
    close(file);
}

// The handler is in place for one signal. The program's own then gets that too, and all that follow.
static void on_signal(int number, siginfo_t *info, void *context) {
    int saved = errno;
    struct sigaction own = programs_action, present;
    if (!sigaction(number, NULL, &present) && present.sa_sigaction == on_signal) sigaction(number, &own, NULL);
    save_stack();
    errno = saved;
    if (own.sa_handler == SIG_DFL) {
        // The watcher queues its signal. Anyone else's has its usual effect.
        if (info->si_code != SI_QUEUE) raise(number);
    } else if (own.sa_handler != SIG_IGN) {
        if (own.sa_flags & SA_RESETHAND) signal(number, SIG_DFL);
        if (own.sa_flags & SA_SIGINFO) own.sa_sigaction(number, info, context);
        else own.sa_handler(number);
    }
}

static bool arm_signal(int number) {
    void *call;
    struct sigaction action;
    backtrace(&call, 1);
    snprintf(snapshot_path, sizeof snapshot_path, "%.*s", PATH_MAX - 1, SEGMENT->text);
    if (sigaction(number, NULL, &action)) return false;
    if (action.sa_sigaction == on_signal) return true;
    programs_action = action;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) action.sa_flags = SA_RESTART;
    action.sa_sigaction = on_signal, action.sa_flags = (action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
    return !sigaction(number, &action, NULL);
}

__attribute__((weak)) int __lsan_do_recoverable_leak_check(void);
__attribute__((weak)) void __sanitizer_set_report_fd(void *);

static void answer(bool has_worked) { control->argument = has_worked, control->request_state = ANSWERED; }

static void check_leaks_and_exit(void) {
    enum { PATIENCE = 120 };
    sigset_t others;
    sigfillset(&others), sigdelset(&others, SIGALRM), sigprocmask(SIG_SETMASK, &others, NULL);
    signal(SIGALRM, SIG_DFL), alarm(PATIENCE);
    closefrom(0);
    for (int i = 0; i < 3; i++) open("/dev/null", O_RDWR);
    long report = memfd_create("report", 0);
    __sanitizer_set_report_fd((void *)report);
    __lsan_do_recoverable_leak_check();
    long length = syscall(SYS_pread64, report, SEGMENT->text, TEXT_BYTES - 1L, 0L);
    SEGMENT->text[length < 0 ? 0 : length] = 0;
    answer(length >= 0);
    syscall(SYS_exit_group, 0);
}

// The check runs in a copy of the process: it stops all threads, and where it may not do that it exits.
// The copy is made with no fork handlers and no SIGCHLD, and is a grandchild, so the program never hears of it.
static bool start_leak_check(void) {
    if (!__lsan_do_recoverable_leak_check || !__sanitizer_set_report_fd) return false;
    long child = syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);
    if (child == 0) {
        if (syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L) == 0) check_leaks_and_exit();
        syscall(SYS_exit_group, 0);
    }
    while (child > 0 && syscall(SYS_wait4, child, NULL, (long)__WCLONE, NULL) < 0 && errno == EINTR) continue;
    return child > 0;
}

APART static void take_request(void) {
    struct identity self = identify();
    uint32_t asked = ASKED;
    if (control->asked.pid != self.pid || (self.namespace && control->asked.namespace && control->asked.namespace != self.namespace)) return;
    if (!atomic_compare_exchange_strong(&control->request_state, &asked, TAKEN)) return;
    is_inside = true;
    if (control->request_kind == ARM_SIGNAL) answer(arm_signal(control->argument));
    else if (!start_leak_check()) answer(false);
    is_inside = false;
}
