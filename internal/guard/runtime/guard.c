// What guarded code calls. It is linked into each object file that needs it, so any linker command works.
#include <stdint.h>

// Declared here, since the user's flags and headers play no part in compiling this.
char *getenv(const char *);
int dprintf(int, const char *, ...);
typedef struct file file;
file *fopen(const char *, const char *);
int setvbuf(file *, char *, int, unsigned long);
unsigned long fwrite(const void *, unsigned long, unsigned long, file *);
int fclose(file *);

// Callers keep their registers across these rare calls. Before clang 17 that would lose the result too.
// They must not call the C library, which clears the upper halves of AVX registers.
#if __clang_major__ >= 17
#define KEEPS_REGISTERS __attribute__((preserve_all))
#else
#define KEEPS_REGISTERS
#endif

#define SHADOW(address) ((const int8_t *)(((address) >> 3) + 0x7fff8000))
#define LOW_END 0x7fff8000
#define HIGH_START 0x10007fff8000
#define HIGH_END 0x800000000000

typedef uint64_t __attribute__((aligned(1), may_alias)) word;

static uint64_t four_words(const int8_t *at) {
  const word *words = (const word *)at;
  return words[0] | words[1] | words[2] | words[3];
}

// Whether every byte of a range is addressable. The range may be nonsense.
KEEPS_REGISTERS long __memward_addressable(uintptr_t start, uintptr_t length) {
  uintptr_t last = start + length - 1;
  if (last < start || (start >= HIGH_START ? last >= HIGH_END : last >= LOW_END)) return 0;
  const int8_t *at = SHADOW(start), *end = SHADOW(last);
  uint64_t poison = 0;
  // The last read overlaps those before it, which saves a loop over what is left.
  if (end - at >= 32) {
    for (poison = four_words(end - 32); end - at > 32 && !poison; at += 32) poison = four_words(at);
  } else if (end - at >= 8) {
    for (poison = *(const word *)(end - 8); end - at > 8; at += 8) poison |= *(const word *)at;
  } else {
    for (; at < end; at++) poison |= (uint8_t)*at;
  }
  return !poison && (*end == 0 || (int8_t)(last & 7) < *end);
}

struct measure { long count, tried; };

KEEPS_REGISTERS long __memward_measure(struct measure *m, uintptr_t global, uintptr_t size, long count) {
  if (!m->tried && __memward_addressable(global, size)) m->count = count;
  m->tried = 1;
  return m->count;
}

struct options {
  long ready, sample, first;
  const char *profile;
};

// One for all the objects of a program or library. The name changes with the layout.
__attribute__((weak, visibility("hidden"))) struct options __guard_options_1 = {0, 200, 1000, "memward.profile"};

static int ends_option(char c) { return c == 0 || c == ':' || c == ',' || c == ' '; }

static const char *after(const char *text, const char *prefix) {
  for (; *prefix; text++, prefix++)
    if (*text != *prefix) return 0;
  return text;
}

static int read_count(const char *text, long *count) {
  long value = 0;
  if (!text || ends_option(*text)) return 0;
  for (; !ends_option(*text); text++) {
    if (*text < '0' || *text > '9' || value > 100000000) return 0;
    value = 10 * value + *text - '0';
  }
  *count = value;
  return 1;
}

// A constructor of each object that samples or counts.
void __memward_read_options(void) {
  struct options *chosen = &__guard_options_1;
  if (chosen->ready++) return;
  for (const char *text = getenv("MEMWARD_OPTIONS"); text && *text;) {
    int length = 0;
    while (!ends_option(text[length])) length++;
    if (after(text, "profile=")) {
      chosen->profile = after(text, "profile="); // a path may hold anything, so it comes last
      break;
    }
    if (length && !read_count(after(text, "sample="), &chosen->sample) && !read_count(after(text, "first="), &chosen->first))
      dprintf(2, "memward: MEMWARD_OPTIONS: cannot use '%.*s'\n  Give sample=N, first=N or profile=FILE\n", length, text);
    text += length ? length : 1;
  }
}

// A thread's count for one stretch of code.
struct turn { long unchecked, checked; };

// Called as a stretch is about to run checked. Gives the runs that then go unchecked.
KEEPS_REGISTERS long __memward_next(struct turn *turn, long limited) {
  const struct options *chosen = &__guard_options_1;
  if (++turn->checked < chosen->first) return turn->unchecked = 0;
  if (limited || !chosen->sample) return turn->unchecked = INT64_MAX;
  // Each switch between the copies is a mispredicted branch, so checked runs come in bursts.
  enum { burst = 8 };
  if (turn->checked % burst) return turn->unchecked = 0;
  // The gap grows with the count, so only the hottest code gets the widest.
  long gap = turn->checked < chosen->first * chosen->sample ? 1 + turn->checked / chosen->first : chosen->sample;
  // A fixed gap could keep missing the same iteration. The address differs between processes.
  uint64_t noise = ((uintptr_t)turn + (uint64_t)turn->checked) * 0x9e3779b97f4a7c15;
  noise = (noise ^ noise >> 32) * 0xd6e8feb86659fd93 >> 32;
  return turn->unchecked = (long)(noise * (uint64_t)(2 * burst * (gap - 1) + 1) >> 32);
}

// Appends an object's counts to the profile in one write, so that processes can share the file.
void __memward_save(const void *counts, unsigned long size) {
  enum { unbuffered = 2 };
  file *profile = fopen(__guard_options_1.profile, "a");
  int saved = profile && !setvbuf(profile, 0, unbuffered, 0) && fwrite(counts, size, 1, profile) == 1;
  if ((profile && fclose(profile)) || !saved) dprintf(2, "memward: cannot write the profile %s: %m\n", __guard_options_1.profile);
}
