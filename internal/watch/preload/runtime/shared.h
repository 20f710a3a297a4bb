// The preloaded runtime of memward watch. Its files are built as one, in the order that preload.go gives.
// This one has the memory that is shared with the watcher. segment.go is the other side.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define VISIBLE __attribute__((visibility("default")))
#define APART __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
#define TAIL __attribute__((musttail)) return
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define PEEK(atomic) atomic_load_explicit(&(atomic), memory_order_relaxed)
#define POKE(atomic, value) atomic_store_explicit(&(atomic), value, memory_order_relaxed)

#define SEGMENT_MAGIC 0x313048435441574dULL // "MWATCH01", which ends in the version
enum { EVENTS = 1 << 15, STACKS = 512, STACK_BYTES = 16384, TEXT_BYTES = 1 << 18, PAGE = 4096 };
enum event_kind { ALLOCATED = 1, FREED, LEAKED };
enum request_state { IDLE, ASKED, TAKEN, ANSWERED };
enum request_kind { ARM_SIGNAL = 1, CHECK_LEAKS };

// A process is known by its number in its own namespace.
struct identity { uint32_t pid, namespace; };

struct event {
    _Atomic uint64_t ticket; // its place in the ring plus one, once it is whole
    struct identity process;
    uint64_t address, size, weight;
    uint32_t kind, stack;
};

struct stack {
    _Atomic uint32_t is_taken;
    uint32_t length;
    uint64_t ip, sp, bp;
    uint8_t bytes[STACK_BYTES];
};

struct control {
    uint64_t magic, token;
    _Atomic uint64_t heartbeat; // the watcher's own
    // rate is the samples a second to aim at, unless interval is set. Either may be 0.
    _Atomic uint64_t rate, interval;
    _Atomic uint64_t is_listening, head, tail, lost_samples, lost_frees;
    _Atomic uint32_t request_state;
    uint32_t request_kind;
    struct identity asked;
    uint64_t argument;
};

struct segment {
    struct control control;
    char text[TEXT_BYTES];
    struct event events[EVENTS];
    struct stack stacks[STACKS];
};

static struct control unshared;
static struct control *control = &unshared;
#define SEGMENT ((struct segment *)control)

// is_inside says that the runtime itself is at work, and so that what is allocated is not the program's.
static PER_THREAD bool is_inside;

static struct identity identify(void) {
    static _Atomic uint32_t known_pid, namespace;
    uint32_t pid = getpid();
    struct stat status;
    if (known_pid != pid) {
        namespace = syscall(SYS_stat, "/proc/self/ns/pid", &status) ? 0 : status.st_ino;
        known_pid = pid;
    }
    return (struct identity){pid, namespace};
}

// A System V segment needs no file descriptor, which a service might close, and goes with its last user.
static void join_segment(void) {
    int id;
    unsigned long token;
    struct shmid_ds status;
    struct control *found;
    const char *named = getenv("MEMWARD_WATCH_SEGMENT");
    if (named && sscanf(named, "%d:%lx", &id, &token) == 2 && !shmctl(id, IPC_STAT, &status) && status.shm_segsz == sizeof(struct segment) &&
        (found = shmat(id, NULL, 0)) != (void *)-1) {
        if (found->magic == SEGMENT_MAGIC && found->token == token) {
            control = found;
            return;
        }
        shmdt(found);
    }
    if ((id = shmget(IPC_PRIVATE, sizeof(struct segment), 0600 | SHM_NORESERVE)) < 0) return;
    found = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    if (found != (void *)-1) found->magic = SEGMENT_MAGIC, control = found;
}
