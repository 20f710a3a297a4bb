// Results that the analysis cannot follow, but which the other callers show to be theirs to free.
#include <stdio.h>
#include <stdlib.h>

char *buffer;
void fill(const char *text);

static char *expand(const char *text) {
  char *outer = buffer, *result;
  buffer = NULL;
  fill(text);
  result = buffer;
  buffer = outer;
  return result;
}

void first(void) { char *p = expand("a"); puts(p); free(p); }
void second(void) { char *p = expand("b"); if (!p) return; puts(p); free(p); }
void third(int loud) { char *p = expand("c"); if (loud) puts(p); free(p); }
void keeps(char **out) { *out = expand("d"); }

void forgets(void) {
  char *p = expand("e"); // want: leak "'p', from expand,"
  puts(p);
}

// The callers are told whether to free.
static char *lookup(const char *text, int *is_copy) {
  fill(text);
  *is_copy = rand();
  return buffer;
}

void asks_first(void) { int c; char *p = lookup("a", &c); if (c) free(p); }
void asks_second(void) { int c; char *p = lookup("b", &c); if (c) free(p); }
void asks_third(void) { int c; char *p = lookup("c", &c); if (c) free(p); }

// The callers say whether they will.
static char *fetch(int take) {
  fill(take ? "take" : "look");
  return buffer;
}

void takes_first(void) { char *p = fetch(1); free(p); }
void takes_second(void) { char *p = fetch(1); free(p); }
void takes_third(void) { char *p = fetch(1); free(p); }
void looks(void) { char *p = fetch(0); puts(p); }
