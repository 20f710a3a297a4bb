// Linked with each case, so that every run is the same and takes the path with the bug.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Juliet's buffers have ten elements.
static int bad_index(void) { return getenv("BELOW") ? -1 : 10; }

// Juliet's RAND32 makes the bad index of these four.
int rand(void) {
  static int calls;
  return bad_index() < 0 ? 0 : (int[]){1, 0, 0, bad_index()}[calls++ % 4];
}

int __wrap_globalReturnsTrueOrFalse(void) { return 1; }

__attribute__((constructor)) static void feed_input(void) {
  int ends[2];
  if (pipe(ends)) abort();
  for (int i = 0; i < 16; i++) dprintf(ends[1], "%d\n", bad_index());
  close(ends[1]);
  dup2(ends[0], STDIN_FILENO);
}

// A marked file has these and no main. Usage: program bad|good NUMBER...
__attribute__((weak)) int bad(int);
__attribute__((weak)) int good(int);

__attribute__((weak)) int main(int argc, char **argv) {
  int (*form)(int) = argc < 2 ? 0 : strcmp(argv[1], "bad") ? good : bad;
  if (!form) return fputs("error: it has no main, or no bad and good\n", stderr), 125;
  for (int i = 2; i < argc; i++) form(atoi(argv[i]));
}
