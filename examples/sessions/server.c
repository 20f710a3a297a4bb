// A service with a cache that is filling, and a leak on a path that one request in eight takes.
// With the argument "fixed" it has only the cache.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct session { struct session *next; char user[120]; };

static struct session *sessions;
static bool is_fixed;

static void remember(unsigned number) {
    struct session *s = calloc(1, sizeof *s);
    snprintf(s->user, sizeof s->user, "user%u", number);
    s->next = sessions;
    sessions = s;
}

static bool answer(unsigned number) {
    char *reply = malloc(400);
    snprintf(reply, 400, "request %u", number);
    if (number % 8 == 0 && !is_fixed) return false;
    bool is_sent = write(STDOUT_FILENO, reply, 0) == 0;
    free(reply);
    return is_sent;
}

int main(int argc, char **argv) {
    is_fixed = argc > 1 && strcmp(argv[1], "fixed") == 0;
    for (unsigned number = 1;; number++) {
        answer(number);
        if (number % 4 == 0) remember(number);
        if (number % 32 == 0) usleep(1000);
    }
}
