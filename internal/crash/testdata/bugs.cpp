#include <stdlib.h>
#include <string.h>
#include <vector>
#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
char table[4];
template <class T> struct Box { T *p; T &operator()(int i, const char *) const { return p[i] = 1; } };
struct Base { int a; }; struct Wide : Base { long b[4]; };
static char *xmalloc(size_t n) { return (char *)malloc(n); }
static int *escape() { int local = 1; int *volatile p = &local; return p; }
static int deep(int n) { volatile char pad[1<<19]; pad[0] = n; return deep(n + 1) + pad[0]; }
int main(int, char **argv) {
  char *p = xmalloc(32), local[8] = "", *volatile q = 0; volatile int n = 8;
  switch (argv[1][0]) {
  case 'a': Box<char>{p}(32, ""); break;
  case 'b': free(p); return p[1];
  case 'c': local[n] = 1; break;
  case 'd': table[n - 4] = 1; break;
  case 'e': return *q;
  case 'f': { char inner[4]; q = inner; } return *q;
  case 'g': return *escape();
  case 'h': delete p; break;
  case 'i': delete (Base *)new Wide; break;
  case 'j': memcpy(p, p + 1, n); break;
  case 'k': __sanitizer_annotate_contiguous_container(p, p + 32, p + 32, p + 8); return p[9];
  case 'l': __asan_poison_memory_region(p, 32); return p[0];
  case 'm': return deep(0);
  case 'n': free(p); free(p); break;
  case 'o': free(p + 1); break;
  case 'p': { for (int i = 0; i < 3; i++) *(char **)xmalloc(8) = strdup("x"); std::vector<int> *v = new std::vector<int>(3); v = 0; break; }
  case 'q': q = (char *)0x7000dead0000; *q = 1; break;
  case 'r': memset(p, 0, n - 9); break;
  case 's': q = xmalloc(-n); break;
  case 't': ((void (*)())q)(); break;
  case 'u': return n / (n - 8);
  case 'v': return strlen(q);
  }
  free(p);
}
