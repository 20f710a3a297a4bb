// A cache that is still filling, by 500 KB a second, behind requests that are freed.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct entry { struct entry *next; char *value; };
static struct entry *buckets[1 << 16];
static void *volatile request;

int main(void) {
    for (;; usleep(1000)) {
        for (int i = 0; i < 50; i++) free(request = calloc(1, 100 + rand() % 900));
        struct entry *e = malloc(sizeof *e), **bucket = &buckets[rand() % (1 << 16)];
        *e = (struct entry){*bucket, memset(malloc(500), 'v', 500)};
        *bucket = e;
    }
}
