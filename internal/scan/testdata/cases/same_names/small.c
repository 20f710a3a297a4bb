#include <stdlib.h>

static char scratch[8];

static void finish(char *p) { (void)p; }

void small_overflow(void) { scratch[32] = 0; } // want: global-buffer-overflow

void small_leak(void) { finish(malloc(1)); } // want: leak
