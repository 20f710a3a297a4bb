// In a build with no sanitizer, reports a fatal signal and its stack as AddressSanitizer would.

static const struct { int number; const char *name; } fatal_signals[] = {
    {SIGSEGV, "SEGV"}, {SIGBUS, "BUS"}, {SIGFPE, "FPE"}, {SIGILL, "ILL"}, {SIGABRT, "ABRT"}, {SIGTRAP, "TRAP"},
};
enum { FATAL_SIGNALS = sizeof fatal_signals / sizeof *fatal_signals };
static char log_prefix[PAGE];

static void report_signal(int number, siginfo_t *info, void *context) {
    const char *name = "";
    for (int i = 0; i < FATAL_SIGNALS; i++)
        if (fatal_signals[i].number == number) name = fatal_signals[i].name;
    uintptr_t address = (uintptr_t)info->si_addr, top = stack_top(context);
    int is_access = number == SIGSEGV && info->si_code != SI_KERNEL && info->si_code > 0;
    if (is_access && address + PAGE > top && address < top + 0xffff) name = "stack-overflow";

    char path[PAGE + 16];
    snprintf(path, sizeof path, "%s.%d", log_prefix, getpid());
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(log, "==%d==ERROR: memward: %s on address %p\n", getpid(), name, info->si_addr);
    if (is_access) dprintf(log, "The signal is caused by a %s memory access.\n", fault_was_write(context) ? "WRITE" : "READ");
    if (is_access && address < PAGE) dprintf(log, "Hint: address points to the zero page.\n");
    void *frames[128];
    const int ours = 2; // this handler, and the kernel's trampoline
    for (int i = ours, depth = backtrace(frames, 128); i < depth; i++) {
        uintptr_t offset;
        char *at = (char *)frames[i] - (i > ours);
        const char *module = locate(at, &offset);
        dprintf(log, "    #%d %#lx  (%s+%#lx)\n", i - ours, (uintptr_t)at | !at, module, offset | !offset);
    }
    dprintf(log, "\nSUMMARY: memward: %s\n", name);
    raise(number);
}

static void report_fatal_signals(const char *prefix) {
    static char stack[1 << 17];
    snprintf(log_prefix, sizeof log_prefix, "%s", prefix);
    for (int i = 0; i < FATAL_SIGNALS; i++) {
        struct sigaction present, ours = {.sa_sigaction = report_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
        if (sigaction(fatal_signals[i].number, NULL, &present) || present.sa_handler != SIG_DFL) return;
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
        sigaction(fatal_signals[i].number, &ours, NULL);
    }
}
