// What planted.h calls. It is compiled without ASan.
#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>

// $PLANTED is "SITE AFTER SKEW".
void planted_choose(long first, long count, long *after, long *skew) {
  long site, runs, elements;
  if (getenv("PLANTED") && sscanf(getenv("PLANTED"), "%ld %ld %ld", &site, &runs, &elements) == 3 && site >= first && site < first + count)
    after[site - first] = runs, skew[site - first] = elements;
}

enum { most_sites = 1 << 17, late = 10000, furthest = 64 };

// The least skew that takes some run out of bounds, by site: of all runs, and of the late ones.
static int least[most_sites][2];

void planted_survey(long site, long run, const char *address, unsigned long size) {
  int *found = least[site];
  int limit = found[run > late] ? abs(found[run > late]) : furthest + 1;
  for (int distance = 1; distance < limit; distance++)
    for (int skew = distance; skew >= -distance; skew -= 2 * distance) {
      unsigned long moved = (unsigned long)address + skew * size;
      if (moved >> 44 >= 2 && moved >> 47 == 0 && __asan_address_is_poisoned((void *)moved)) {
        if (!found[0] || distance < abs(found[0])) found[0] = skew;
        found[run > late] = run > late ? skew : found[0];
        return;
      }
    }
}

// Appends lines of "SITE AFTER SKEW" to $SURVEY.
__attribute__((destructor)) static void save(void) {
  FILE *out = getenv("SURVEY") ? fopen(getenv("SURVEY"), "a") : NULL;
  for (int site = 0; out && site < most_sites; site++)
    for (int is_late = 0; is_late < 2; is_late++)
      if (least[site][is_late]) fprintf(out, "%d %d %d\n", site, is_late * late, least[site][is_late]), fflush(out);
}
