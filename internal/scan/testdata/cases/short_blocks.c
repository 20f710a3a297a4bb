// Blocks whose size is miscalculated.
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct entry { long key; struct entry *next; };
struct named { int length; char name[64]; };
struct variant { int tag; union { char small; double large; }; };
struct table { int *counts; };

struct entry *half_a_member(void) {
  struct entry *e = malloc(sizeof *e - 1); // want: heap-buffer-overflow "too small for what 'e' points to"
  return e;
}

void half_an_element(struct table *t, size_t n) {
  t->counts = malloc(n * sizeof(int) - 1); // want: heap-buffer-overflow "ends inside the last"
}

static struct entry *short_entry(void) {
  struct entry *e = malloc(12);
  return e;
}

void told_once_at_the_access(void) {
  struct entry *e = short_entry();
  if (e) e->next = NULL; // want: heap-buffer-overflow "write of 8 bytes"
  free(e);
}

struct entry *whole_member_left_out(void) {
  struct entry *e = malloc(offsetof(struct entry, next));
  return e;
}

struct named *end_of_array_left_out(void) {
  struct named *n = malloc(offsetof(struct named, name) + 3);
  return n;
}

struct variant *small_variant(void) {
  struct variant *v = malloc(offsetof(struct variant, small) + 1);
  return v;
}

void spare_byte(struct table *t, size_t n) { t->counts = malloc(n * sizeof(int) + 1); }

void one_element_fewer(struct table *t, size_t n) { t->counts = malloc((n - 1) * sizeof(int)); }

char *unsigned_sum(unsigned length, unsigned extra) {
  char *p = malloc(length + extra + 1);
  if (p) memset(p, 0, length + extra + 2); // want: heap-buffer-overflow
  return p;
}

char *unsigned_sum_good(unsigned length, unsigned extra) {
  char *p = malloc(length + extra + 2);
  if (p) memset(p, 0, length + extra + 1);
  return p;
}
