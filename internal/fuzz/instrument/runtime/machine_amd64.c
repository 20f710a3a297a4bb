// What a signal's context says on x86-64.

static uintptr_t stack_top(const ucontext_t *context) { return context->uc_mcontext.gregs[REG_RSP]; }

static int fault_was_write(const ucontext_t *context) { return context->uc_mcontext.gregs[REG_ERR] & 2; }
