// An allocation-heavy program, to measure the deploy preset.
#include <stdlib.h>
#include <string.h>
static unsigned seed = 1;
static char *live[4096];
__attribute__((noinline)) static void churn(int depth) {
  if (depth) { churn(depth - 1); seed += depth; return; }
  seed = seed * 1103515245 + 12345;
  char **slot = &live[seed >> 8 & 4095];
  free(*slot);
  *slot = malloc(16 + (seed >> 20 & 1023));
  **slot = 1;
}
int main(void) { for (int i = 0; i < 2000000; i++) churn(10); }
