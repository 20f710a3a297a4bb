// PLANT(n, pointer) is the pointer of site n. SITES says how many the file has, and FIRST the number of its first.
#ifdef __cplusplus
extern "C" {
#endif
void planted_choose(long first, long count, long *after, long *skew);
void planted_survey(long site, long run, const volatile void *address, unsigned long size);
#ifdef __cplusplus
}
#endif

static long planted_runs[SITES];

#ifdef SURVEY
// Measures how far the site's first runs are from the ends of their objects.
#define PLANT(n, pointer) __extension__({ \
  __typeof__(&*(pointer)) planted_at = (pointer); \
  if (planted_runs[n] < 60000) planted_survey(FIRST + n, ++planted_runs[n], planted_at, sizeof *planted_at); \
  planted_at; })
#else
// Moves the pointer by some elements, once the site has run often enough. They are 0 at all sites but the chosen one.
#define PLANT(n, pointer) ((pointer) + (++planted_runs[n] > planted_after[n] ? planted_skew[n] : 0))
static long planted_after[SITES], planted_skew[SITES];
__attribute__((constructor)) static void planted_start(void) { planted_choose(FIRST, SITES, planted_after, planted_skew); }
#endif
