// Tells the watcher of samples: by probes, and by the segment's ring if it listens there. Nothing here waits.

// The note is SystemTap's, version 3. It has no semaphore, and no base since nothing is prelinked.
#define PROBE(provider, name, arguments, ...)                                                     \
    __asm__ volatile("990: nop\n.pushsection .note.stapsdt,\"\",\"note\"\n.balign 4\n"           \
                     ".4byte 8, 992f-991f, 3\n.asciz \"stapsdt\"\n991: .8byte 990b, 0, 0\n"       \
                     ".asciz \"" provider "\", \"" name "\", \"" arguments "\"\n992: .balign 4\n" \
                     ".popsection" ::__VA_ARGS__ : "memory")

// Half of the ring is kept for frees, since the loss of one costs more.
static bool post(enum event_kind kind, const void *block, uint64_t size, uint64_t weight, uint32_t stack) {
    struct identity self = identify();
    uint64_t place = control->head;
    do {
        if ((int64_t)(place - control->tail) >= (kind == ALLOCATED ? EVENTS / 2 : EVENTS)) return false;
    } while (!atomic_compare_exchange_weak(&control->head, &place, place + 1));
    struct event *e = &SEGMENT->events[place % EVENTS];
    e->process = self, e->address = (uintptr_t)block, e->size = size, e->weight = weight, e->kind = kind, e->stack = stack;
    e->ticket = place + 1;
    return true;
}

// The kernel does the copying, since only it knows where the stack ends.
APART static void copy_stack(struct stack *copy) {
    __asm__ volatile("lea 0(%%rip), %0; mov %%rsp, %1; mov %%rbp, %2" : "=a"(copy->ip), "=c"(copy->sp), "=d"(copy->bp));
    struct iovec into = {copy->bytes, STACK_BYTES}, pages[STACK_BYTES / PAGE];
    uintptr_t at = copy->sp;
    for (int i = 0; i < STACK_BYTES / PAGE; at += pages[i++].iov_len) pages[i] = (struct iovec){(void *)at, PAGE - at % PAGE};
    long length = syscall(SYS_process_vm_readv, getpid(), &into, 1L, pages, (long)(STACK_BYTES / PAGE), 0L);
    copy->length = length < 0 ? 0 : length;
}

static bool post_sample(const void *block, uint64_t size, uint64_t weight) {
    for (uint32_t i = 0; i < STACKS; i++) {
        struct stack *copy = &SEGMENT->stacks[i];
        if (PEEK(copy->is_taken) || atomic_exchange(&copy->is_taken, 1)) continue;
        copy_stack(copy);
        if (post(ALLOCATED, block, size, weight, i)) return true;
        copy->is_taken = 0;
        break;
    }
    return false;
}

APART static void report_sample(const void *block, uint64_t size, uint64_t weight) {
    PROBE("otel_memory", "alloc", "8@%0 8@%1 8@%2", "r"(block), "r"(size), "r"(weight));
    if (PEEK(control->is_listening) && !post_sample(block, size, weight)) control->lost_samples++;
}

APART static void report_free(const void *block) {
    PROBE("otel_memory", "free", "8@%0", "r"(block));
    int saved = errno;
    if (PEEK(control->is_listening) && !post(FREED, block, 0, 0, 0)) control->lost_frees++;
    errno = saved;
}
