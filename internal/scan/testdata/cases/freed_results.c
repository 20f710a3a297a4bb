// Functions that return what they have freed.
#include <stdlib.h>

struct node { struct node *next; int references, value; };

struct node *pop(struct node **list) {
  struct node *first = *list;
  *list = first->next;
  free(first);
  return first; // want: use-after-free "the result points into memory that free released"
}

struct node *pop_good(struct node **list) {
  struct node *first = *list;
  *list = first->next;
  free(first);
  return *list;
}

static struct node *discard(struct node *n) {
  free(n);
  return n;
}

int told_once_at_the_use(struct node *n) {
  return discard(n)->value; // want: use-after-free "read through"
}

static void release(struct node *n) {
  if (--n->references == 0) free(n);
}

struct node *borrow(struct node *n) {
  release(n);
  return n;
}

char *shrink(char *text, size_t size) {
  char *smaller = realloc(text, size);
  return smaller ? smaller : text;
}
