/* Runs a random program on every input, each in a process of its own. */
#include <sanitizer/common_interface_defs.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void run(int x, int y);

/* Go on after an error, so that it hides no later one. A stale pointer on the stack must not hide a leak. */
const char *__asan_default_options(void) { return "halt_on_error=0:suppress_equal_pcs=0:print_legend=0:leak_check_at_exit=0"; }
const char *__lsan_default_options(void) { return "use_stacks=0:use_registers=0"; }

int main(void) {
  /* The children then share one symbolizer, whose start is most of a report's cost. */
  char name[64];
  __sanitizer_symbolize_pc((char *)main + 1, "%f", name, sizeof name);
  for (int x = 0; x < INPUTS; x++)
    for (int y = 0; y < INPUTS; y++) {
      fprintf(stderr, "\n\n@input\n");
      if (fork() == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){2, 2});
        run(x, y);
        __lsan_do_recoverable_leak_check();
        fprintf(stderr, "\n\n@finished\n");
        _exit(0);
      }
      wait(NULL);
    }
}
