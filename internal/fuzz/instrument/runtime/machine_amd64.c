// What is particular to x86-64.

static uintptr_t stack_top(const ucontext_t *context) { return context->uc_mcontext.gregs[REG_RSP]; }

static int fault_was_write(const ucontext_t *context) { return context->uc_mcontext.gregs[REG_ERR] & 2; }

// call_kernel goes past libc, each of whose pages costs a new child a fault.
static void call_kernel(long number, long first, long second) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
}

// copy_unchecked goes past the sanitizer, which would object to the gaps between variables.
static inline void copy_unchecked(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}
