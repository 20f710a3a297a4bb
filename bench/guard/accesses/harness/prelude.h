#include <setjmp.h>

#define TYPE(base, name, ...) typedef base name __attribute__((may_alias, __VA_ARGS__))
typedef unsigned char u8;
TYPE(unsigned short, u16, aligned(2));
TYPE(unsigned, u32, aligned(4));
TYPE(unsigned long, u64, aligned(8));
TYPE(unsigned short, packed16, aligned(1));
TYPE(unsigned, packed32, aligned(1));
TYPE(unsigned long, packed64, aligned(1));
TYPE(unsigned long, vec128, vector_size(16), aligned(8));
TYPE(unsigned long, packed128, vector_size(16), aligned(1));
TYPE(unsigned long, vec256, vector_size(32), aligned(8));
#define fold128(v) __builtin_reduce_xor(v)
#define fold256(v) __builtin_reduce_xor(v)

#define ALIGNED __attribute__((aligned(8)))
#define APART static __attribute__((noinline))
#define ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")

#ifdef __cplusplus
extern "C" {
#define UNWIND throw 1
#else
static jmp_buf landing;
#define UNWIND longjmp(landing, 1)
#endif
void *malloc(u64), *calloc(u64, u64), *realloc(void *, u64), free(void *);
char *object(long from, long to), *ring(void), *fill(char *, long);
void release(char *), shrink(char *);
u64 hash(char *, long);
// The harness has a body that frees.
__attribute__((weak)) void replaced(char *p, int ends) {}
#ifdef __cplusplus
}
#endif

// Its red zone lies below the first global of a case.
char *kept;

APART void free_kept(void) { free(kept); }
APART u64 quiet(u64 s) { return s * 7 + 1; }
APART u64 look(char *p, u64 s, int ends) { if (ends) release(p); return s + 1; }
APART u64 descend(char *p, int depth, int ends) { return depth ? quiet(descend(p, depth - 1, ends)) : look(p, 0, ends); }
APART void escape(char *p, int leaves, int ends) { if (leaves) { if (ends) release(p); UNWIND; } }
