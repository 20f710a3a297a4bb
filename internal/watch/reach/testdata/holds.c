// Holds blocks in each way that has to count as a reference. It prints their addresses inverted, and waits.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

void *global, *interior, *through;
uintptr_t tagged;
char packed[16];

static char *named(const char *name) {
    char *block = calloc(1, 64);
    printf("%s %lu\n", name, ~(uintptr_t)block);
    return block;
}

static void hold(void) {
    named("lost");
    void **self = (void **)named("self"), **mapped = mmap(NULL, 4096, PROT_WRITE | PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *self = self;
    void **child = (void **)named("cycle"), **parent = malloc(100);
    *child = parent, *parent = child;
    *(void **)(through = malloc(100)) = named("through");
    // This stands for a table whose only pointer is in a register.
    void **table = malloc(100);
    for (int i = 0; i < 5; i++) table[i] = named("hidden");
    *mapped = named("mapped");
    interior = named("interior") + 40;
    tagged = (uintptr_t)named("tagged") | 0xfffull << 52;
    memcpy(packed + 3, &(void *){named("packed")}, sizeof(void *));
    epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, eventfd(0, 0), &(struct epoll_event){EPOLLIN, {named("epoll")}});
    global = named("global");
}

static void wipe_stack(void) { explicit_bzero((char[1 << 16]){0}, 1 << 16); }

int main(void) {
    hold();
    fflush(stdout);
    wipe_stack();
    close(STDOUT_FILENO);
    pause();
}
