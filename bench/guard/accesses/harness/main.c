// Usage: program INPUTS TRIALS. Trial t is input t % INPUTS of case t / INPUTS, and is run if TRIALS[t] is '1'.
// Each prints "TRIAL 0 ok HASH", or "TRIAL PC REPORT". A process runs trials until ASan stops it.
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef unsigned long u64;
extern u64 (*cases[])(long, long, u64);
extern char __executable_start[], __etext[];

enum { margin = 256, largest = 1 << 16, most_objects = 16 };
static const long ring_size = 1L << 32;

// An object is the bytes from start to end. Its case knows it as pointer.
static struct object { char *pointer, *start, *end, *block; } objects[most_objects];
static int count;
static char fenced[2][largest] __attribute__((aligned(16))), *ring_start;
static long *trial;
static u64 state;

static u64 below(u64 n) {
  u64 z = state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return (z ^ z >> 31) % n;
}

// Volatile, or these loops would become calls that ASan intercepts.
static void pattern(volatile char *p, long size) {
  for (long i = 0; i < size; i++) p[i] = i * 37 + *trial;
}

u64 hash(volatile char *p, long size) {
  u64 s = 0;
  if (__asan_region_is_poisoned((char *)p, size)) return 0;
  for (long i = 0; i < size; i++) s = s * 33 + p[i];
  return s;
}

char *fill(char *p, long size) {
  pattern(p, size);
  if (count < most_objects) objects[count++] = (struct object){p, p, p + size};
  return p;
}

static void poison_granule(char *p) { __asan_poison_memory_region((char *)((u64)p & -8), 8); }

void release(char *p) {
  for (struct object *o = objects; o < objects + count; o++) {
    if (o->pointer != p) continue;
    if (o->block) free(o->block);
    else __asan_poison_memory_region(o->start, (o->end - o->start + 7) & -8);
    o->block = o->pointer = 0;
  }
}

void shrink(char *p) {
  for (struct object *o = objects; o < objects + count; o++)
    if (p && o->pointer == p && o->end > o->start) poison_granule(o->end - 1);
}

void replaced(char *p, int ends) {
  if (ends) release(p);
}

// Returns a pointer for use at the offsets from..to-1. Often something is wrong with it.
char *object(long from, long to) {
  enum { short_by_one, short_by_more, late_start, holed, unusable, kinds = 14 } damage = below(kinds);
  if (damage == unusable && below(2)) return (char *[]){0, (char *)-4096, (char *)0x2000000000, (char *)0xdeadbeefdeadbee8}[below(4)];
  // Only a fenced object is misaligned, since ASan then misses some bytes, which must have known values.
  int on_heap = below(2), skew = on_heap || below(3) ? 0 : below(8);
  from = ((from + skew) & -8) + 8 * (damage == late_start);
  to += skew - (damage == short_by_one ? 1 : damage == short_by_more ? 1 + below(24) : below(3) ? 0 : -below(300));
  long size = to > from ? to - from : 1;
  char *block = on_heap ? malloc(size) : 0, *start = on_heap ? block : fenced[count % 2] + margin;
  if (!on_heap) {
    __asan_poison_memory_region(start - margin, (size + 2 * margin) & -8);
    __asan_unpoison_memory_region(start, size);
    pattern(start - margin, size + 2 * margin);
  }
  pattern(start, size);
  objects[count++] = (struct object){start - from + skew, start, start + size, block};
  if (damage == holed) poison_granule(start + below(size));
  if (damage == unusable) release(start - from + skew);
  return start - from + skew;
}

// Returns 2^32 bytes with a hole near one end. What lies outside is addressable, so a wrap that is overlooked shows.
char *ring(void) {
  for (char *end = ring_start; end <= ring_start + ring_size; end += ring_size)
    __asan_unpoison_memory_region(fill(end - margin, 2 * margin), 2 * margin);
  if (below(4)) poison_granule(below(2) ? ring_start + below(10) : ring_start + ring_size - 1 - below(10));
  return ring_start;
}

// The report itself is not printed, which saves most of its cost.
void __asan_on_error(void) {
  char *address = __asan_get_report_address(), *pc = __asan_get_report_pc();
  if (!__asan_get_report_access_size()) {
    printf("%ld 0 crash\n", *trial);
  } else {
    // Addresses differ between builds, but offsets in the nearest object do not.
    long offset = (u64)address % 8, nearest = 32;
    for (struct object *o = objects; o < objects + count; o++) {
      long distance = address < o->start ? o->start - address : address < o->end ? 0 : address - o->end;
      if (distance < nearest) nearest = distance, offset = address - o->start;
    }
    long place = pc > __executable_start && pc <= __etext ? pc - __executable_start : 0;
    printf("%ld %ld %s, %s of %zu at %ld\n", *trial, place, __asan_get_report_description(),
           __asan_get_report_access_type() ? "write" : "read", __asan_get_report_access_size(), offset);
  }
  fflush(stdout);
  _exit(0);
}

static void run(long inputs) {
  state = *trial, count = 0;
  long x = *trial % inputs % 16 - 3, n = below(4) ? below(20) : below(2) ? below(3) : below(150);
  printf("%ld 0 ok %lx\n", *trial, cases[*trial / inputs](x, n, below(-1)));
}

int main(int argc, char **argv) {
  long inputs = atol(argv[1]), trials = strlen(argv[2]);
  trial = mmap(0, sizeof *trial, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ring_start = mmap(0, ring_size + 2 * margin, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (trial == MAP_FAILED || ring_start == MAP_FAILED) return perror("mmap"), 1;
  for (ring_start += margin; *trial < trials; ++*trial) {
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
      alarm(20);
      for (; *trial < trials; ++*trial)
        if (argv[2][*trial] == '1') run(inputs);
      fflush(stdout);
      _exit(0);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) return perror("fork"), 1;
    if (status) return fprintf(stderr, "error: trial %ld ended with status %#x\n", *trial, status), 1;
  }
}
