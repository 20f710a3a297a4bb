#include <stddef.h>

typedef struct node node;
struct node {
  node *next;
  const unsigned char tag[3];
  unsigned bits : 3;
  union {
    float weight;
    enum { off = -1, on } state;
  };
};
typedef struct {
  long long a[8];
} big;

void use(const void *, ...);
_Noreturn void die(void);

int grid[2][3] = {{1, 2}, {0, -1}};
char zeros[1 << 30];
struct ops {
  int id;
  const void *targets[2];
} ops = {7, {die, &grid[1]}};
static const char *greeting = "hi";
extern int elsewhere[];
__attribute__((weak)) int fallback;

__attribute__((constructor)) static void start(void) { use(greeting, elsewhere); }

big pass(big copy, node *list, _Bool flag, int n) {
  static int calls;
  char vla[n];
  big result = copy;
  size_t size = sizeof(wchar_t);
  use(vla, &size, &calls, list, flag, &copy);
  return result;
}
