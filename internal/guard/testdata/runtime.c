// Compiled after the runtime, with ASan's library and none of its checks.
#include <sanitizer/asan_interface.h>

int printf(const char *, ...);
void *malloc(unsigned long);
void free(void *);

// Ranges of every length on which the test and ASan's own disagree, with a hole in each granule in turn.
static long wrong_ranges(void) {
  enum { size = 700 };
  long wrong = 0;
  char *block = malloc(size);
  for (int hole = 0; hole < size; hole += 8) {
    int kept = hole / 8 % 8;
    if (hole + 8 <= size) __asan_poison_memory_region(block + hole + kept, 8 - kept);
    for (int start = -3; start < 20; start++)
      for (int length = 1, addressable = 1; start + length < size + 10; length++) {
        addressable = addressable && !__asan_address_is_poisoned(block + start + length - 1);
        wrong += addressable != __memward_addressable((uintptr_t)block + start, length);
      }
    __asan_unpoison_memory_region(block, size);
  }
  free(block);
  return wrong;
}

// The runs of a sampled stretch for each that is checked, once its gap is widest.
static long runs_per_check(void) {
  enum { checks = 100000 };
  struct turn turn = {0, 1000000};
  long runs = 0;
  for (int i = 0; i < checks; i++) runs += 1 + __memward_next(&turn, 0);
  return runs / checks;
}

int main(void) {
  long nonsense = __memward_addressable(-8, 16) + __memward_addressable(LOW_END - 8, 16) + __memward_addressable(HIGH_END - 8, 16);
  __memward_read_options();
  printf("%ld %ld\n", wrong_ranges() + nonsense, runs_per_check());
}
