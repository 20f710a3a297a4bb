// The eBPF programs of memward watch. They need no kernel headers: the loader finds each field by the kernel's BTF.
#include <stdint.h>

#define SECTION(name) __attribute__((section(name), used))
#define INLINE static inline __attribute__((always_inline))
#define RELOCATED __attribute__((preserve_access_index))
#define MAP(name, kind, key_type, value_type, count) \
    struct { int (*type)[kind]; key_type *key; value_type *value; int (*max_entries)[count]; } name SECTION(".maps")

// The helpers, by their numbers in linux/bpf.h.
static void *(*const lookup)(void *map, const void *key) = (void *)1;
static long (*const update)(void *map, const void *key, const void *value, uint64_t flags) = (void *)2;
static long (*const delete)(void *map, const void *key) = (void *)3;
static uint64_t (*const now)(void) = (void *)5;
static uint32_t (*const random_bits)(void) = (void *)7;
static uint64_t (*const thread_key)(void) = (void *)14;
static void *(*const current_task)(void) = (void *)35;
static long (*const read_user)(void *into, uint32_t size, uint64_t from) = (void *)112;
static long (*const read_kernel)(void *into, uint32_t size, const void *from) = (void *)113;
static void *(*const reserve)(void *ring, uint64_t size, uint64_t flags) = (void *)131;
static void (*const submit)(void *record, uint64_t flags) = (void *)132;
static uint64_t (*const query)(void *ring, uint64_t what) = (void *)134;
static uint64_t (*const cookie)(void *context) = (void *)174;
enum { HASH = 1, ARRAY = 2, PER_CPU_ARRAY = 6, LRU_HASH = 9, RING = 27, UNREAD = 0, NO_WAKEUP = 1, FORCE_WAKEUP = 2 };

// Reading a process's memory is allowed only under a licence that is compatible with the GPL.
char licence[] SECTION("license") = "Dual MIT/GPL";

struct ns_common { unsigned int inum; } RELOCATED;
struct pid_namespace { struct ns_common ns; } RELOCATED;
struct upid { int nr; struct pid_namespace *ns; };
struct pid { unsigned int level; struct upid numbers[1]; } RELOCATED;
struct signal_struct { struct { int counter; } live; } RELOCATED;
struct task_struct { struct task_struct *group_leader; struct pid *thread_pid; struct signal_struct *signal; } RELOCATED;
struct registers { uint64_t r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip, cs, flags, sp; };

#define FIELD(pointer, name) ({ __typeof__((pointer)->name) value = 0; read_kernel(&value, sizeof value, &(pointer)->name); value; })

enum { RING_BYTES = 8 << 20, STACK_BYTES = 16384, PAGE = 4096, DEEPEST_NAMESPACE = 32 };
enum { ALLOCATED = 1, FREED };

struct event { uint32_t kind, pid; uint64_t address; };
struct sample { struct event event; uint64_t size, weight, ip, sp, bp, length; uint8_t stack[STACK_BYTES]; };
struct counts { uint64_t lost_samples, lost_frees, traps, bytes; };

struct { int (*type)[RING]; int (*max_entries)[RING_BYTES]; } events SECTION(".maps");
MAP(watched, HASH, uint32_t, uint8_t, 8192);
MAP(counts, PER_CPU_ARRAY, uint32_t, struct counts, 1);

// The inode of the watcher's pid namespace.
const volatile uint32_t own_namespace;

INLINE struct counts *own_counts(void) { return lookup(&counts, &(uint32_t){0}); }
#define COUNT(name, amount) ({ struct counts *c = own_counts(); if (c) __sync_fetch_and_add(&c->name, amount); })

// pid_of is 0 for a task that the watcher cannot see.
INLINE uint32_t pid_of(struct task_struct *task) {
    struct task_struct *leader = FIELD(task, group_leader);
    struct pid *pid = FIELD(leader, thread_pid);
    uint32_t deepest = FIELD(pid, level);
    for (uint32_t level = 0; level <= DEEPEST_NAMESPACE && level <= deepest; level++) {
        struct upid number;
        if (!read_kernel(&number, sizeof number, (struct upid *)&pid->numbers + level) && FIELD(number.ns, ns.inum) == own_namespace) return number.nr;
    }
    return 0;
}

INLINE uint32_t watched_pid(void) {
    uint32_t pid = pid_of(current_task());
    return lookup(&watched, &pid) ? pid : 0;
}

// Waking the watcher would cost the service more than the sample does, so it is left to poll while there is room.
// The last quarter of the ring is kept for frees, since the loss of one costs more.
INLINE int report_sample(struct registers *r, uint32_t pid, uint64_t address, uint64_t size, uint64_t weight) {
    uint64_t unread = query(&events, UNREAD);
    struct sample *s = unread < RING_BYTES / 4 * 3 ? reserve(&events, sizeof *s, 0) : 0;
    if (!s) return COUNT(lost_samples, 1), 0;
    uint64_t sp = r->sp, length = PAGE - sp % PAGE;
    s->event = (struct event){ALLOCATED, pid, address};
    s->size = size, s->weight = weight, s->ip = r->ip, s->sp = sp, s->bp = r->bp;
    if (read_user(s->stack, length, sp)) length = 0;
    for (int i = 1; i < STACK_BYTES / PAGE && length && !read_user(s->stack + length, PAGE, sp + length); i++) length += PAGE;
    s->length = length;
    submit(s, unread > RING_BYTES / 8 ? FORCE_WAKEUP : NO_WAKEUP);
    return 1;
}

INLINE void report_free(uint32_t pid, uint64_t address) {
    struct event *e = reserve(&events, sizeof *e, 0);
    if (e) *e = (struct event){FREED, pid, address}, submit(e, NO_WAKEUP);
    else COUNT(lost_frees, 1);
}

SECTION("raw_tracepoint/sched_process_fork") int on_fork(struct task_struct **tasks) {
    uint32_t child = watched_pid() ? pid_of(tasks[1]) : 0;
    if (child) update(&watched, &child, &(uint8_t){1}, 0);
    return 0;
}

SECTION("raw_tracepoint/sched_process_exit") int on_exit(void *unused) {
    struct signal_struct *group = FIELD((struct task_struct *)current_task(), signal);
    if (!FIELD(group, live.counter)) delete(&watched, &(uint32_t){pid_of(current_task())});
    return 0;
}

// A process that samples for itself. The cookie numbers the description of a probe's arguments.

enum { CONSTANT, IN_REGISTER, IN_MEMORY };
struct argument { int64_t value; uint16_t register_offset; uint8_t place, bytes; uint32_t unused; };
struct arguments { struct argument at[3]; };
MAP(arguments, ARRAY, uint32_t, struct arguments, 1024);

INLINE uint64_t argument(struct registers *r, struct argument *a) {
    uint64_t value = 0;
    if (a->place == CONSTANT) return a->value;
    read_kernel(&value, sizeof value, (char *)r + a->register_offset);
    if (a->place == IN_MEMORY) {
        uint64_t address = value + a->value;
        value = 0, read_user(&value, ((a->bytes - 1) & 7) + 1, address);
    }
    return value & ~0ULL >> (64 - 8 * a->bytes);
}

SECTION("uprobe") int on_sample(struct registers *r) {
    uint32_t pid = watched_pid();
    struct arguments *a = lookup(&arguments, &(uint32_t){cookie(r)});
    if (pid && a) report_sample(r, pid, argument(r, &a->at[0]), argument(r, &a->at[1]), argument(r, &a->at[2]));
    return 0;
}

SECTION("uprobe") int on_sample_freed(struct registers *r) {
    uint32_t pid = watched_pid();
    struct arguments *a = lookup(&arguments, &(uint32_t){cookie(r)});
    if (pid && a) report_free(pid, argument(r, &a->at[0]));
    return 0;
}

// An unprepared process. The cookie says what a function's parameters are.

enum signature { SIZE, COUNT_AND_SIZE, ALIGNMENT_AND_SIZE, BLOCK_AND_SIZE, RESULT_ALIGNMENT_AND_SIZE, MAPPING, REMAPPING };
struct call { uint64_t sp, began, size, weight, result; };
MAP(calls, LRU_HASH, uint64_t, struct call, 4096);
MAP(live, HASH, struct event, uint8_t, 1 << 17);

// The watcher keeps this in step with the allocation rate.
volatile uint64_t interval = 64 << 10;

INLINE void release(uint64_t address) {
    struct event block = {FREED, address ? watched_pid() : 0, address};
    if (lookup(&live, &block) && !delete(&live, &block)) report_free(block.pid, address);
}

SECTION("uprobe") int on_release(struct registers *r) {
    COUNT(traps, 1);
    release(r->di);
    return 0;
}

// A block is sampled with a chance in proportion to its size, and so stands for a whole interval.
SECTION("uprobe") int on_call(struct registers *r) {
    const uint64_t longest_call = 50000000, anonymous = 0x20;
    uint64_t thread = thread_key(), signature = cookie(r), step = interval, first = r->di, second = r->si, third = r->dx;
    struct call call = {.sp = r->sp, .began = now(), .size = second}, *outer = lookup(&calls, &thread);
    COUNT(traps, 1);
    if (signature == BLOCK_AND_SIZE || signature == REMAPPING) release(first);
    // One allocator may call another. One that has thrown has left its entry behind.
    if (outer && outer->sp >= call.sp && call.began - outer->began < longest_call) return 0;
    if (signature == SIZE) call.size = first;
    if (signature == COUNT_AND_SIZE) call.size = first * second;
    if (signature == RESULT_ALIGNMENT_AND_SIZE) call.size = third, call.result = first;
    if (signature == REMAPPING || (signature == MAPPING && (!third || !(r->cx & anonymous)))) call.size = 0;
    COUNT(bytes, call.size < step ? call.size : step);
    if (random_bits() % step < call.size) call.weight = call.size > step ? call.size : step;
    update(&calls, &thread, &call, 0);
    return 0;
}

SECTION("uretprobe") int on_return(struct registers *r) {
    uint64_t thread = thread_key(), address = r->ax;
    struct call *pending = lookup(&calls, &thread);
    COUNT(traps, 1);
    if (!pending || pending->sp + 8 != r->sp) return 0;
    struct call call = *pending;
    delete(&calls, &thread);
    if (!call.weight || (call.result && ((int)address || read_user(&address, sizeof address, call.result))) || address + 1 <= 1) return 0;
    struct event block = {FREED, watched_pid(), address};
    if (!block.pid) return 0;
    if (update(&live, &block, &(uint8_t){1}, 0)) COUNT(lost_samples, 1);
    else if (!report_sample(r, block.pid, address, call.size, call.weight)) delete(&live, &block);
    return 0;
}
