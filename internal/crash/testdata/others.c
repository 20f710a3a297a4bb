// One error for each argument, for the tools other than ASan.
#include <assert.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int total;
pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;

char *make(void) { return malloc(24); }
void drop(char *block) { free(block); }
int peek(char *block, int at) { return block[at]; }
void poke(char *block, int at) { block[at] = 1; }
int decide(char *block) { return block[0] ? puts("set") : puts("clear"); }
int add(int a, int b) { return a + b; }
void *count(void *unused) { return total++, unused; }
void lock(pthread_mutex_t *a, pthread_mutex_t *b) { pthread_mutex_lock(a), pthread_mutex_lock(b), pthread_mutex_unlock(b), pthread_mutex_unlock(a); }
void check(int size) { assert(size > 0); }
void spin(void) { for (volatile int i = 0;; i = 1) continue; }

void run(char mode) {
    char *block = make();
    pthread_t thread;
    if (mode == 'u') drop(block), total = peek(block, 1), block = NULL;
    if (mode == 'o') poke(block, 24);
    if (mode == 'd') drop(block), drop(block), block = NULL;
    if (mode == 'i') decide(block);
    if (mode == 'l') block = NULL;
    if (mode == 'n') total = peek(NULL, 8);
    if (mode == 's') total = add(INT32_MAX, mode);
    if (mode == 'r') pthread_create(&thread, NULL, count, NULL), count(NULL), pthread_join(thread, NULL);
    if (mode == 'k') lock(&first, &second), lock(&second, &first);
    if (mode == 'a') check(0);
    if (mode == 't') spin();
    if (mode == 'm') total = peek(malloc(1ul << 32), 0);
    free(block);
}

#ifdef HARNESS
int LLVMFuzzerTestOneInput(const char *data, size_t size) { return run(size ? data[0] : 0), 0; }
#else
int main(int argc, char **argv) { run(argv[1][0]); }
#endif
