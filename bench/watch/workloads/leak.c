// Preloaded into a service, it loses LEAK_RATE bytes a second: one in eight of the blocks that a thread of its own allocates.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SIZE = 250 };
static void *volatile latest;
static double rate;

static void *lose(void *unused) {
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (double owed = 0;; clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL)) {
        for (owed += rate / 100; owed >= SIZE; owed -= SIZE)
            for (int i = 0; i < 8; i++) {
                latest = memset(malloc(SIZE), i, SIZE); // the leak
                if (i) free(latest);
            }
        if ((due.tv_nsec += 10000000) >= 1000000000) due.tv_sec++, due.tv_nsec -= 1000000000;
    }
    return NULL;
}

__attribute__((constructor)) static void start(void) {
    pthread_t thread;
    rate = atof(getenv("LEAK_RATE"));
    pthread_create(&thread, NULL, lose, NULL);
}
