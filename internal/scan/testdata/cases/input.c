// What comes from outside may have any value.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

char *gets(char *);

static int table[16];

void unbounded_line(void) {
    char a[64];
    gets(a); // want: stack-buffer-overflow
}

void lines(FILE *in) {
    char a[64], copy[64], small[8];
    if (!fgets(a, sizeof a, in)) return;
    a[strcspn(a, "\n")] = 0;
    strcpy(copy, a);
    strcpy(small, a); // want: stack-buffer-overflow
}

void whole_line(FILE *in) {
    char a[64], small[8];
    if (fgets(a, sizeof a, in)) strcpy(small, a); // want: stack-buffer-overflow
}

void wrong_capacity(FILE *in) {
    int a[4];
    fread(a, sizeof *a, 4, in);
    fread(a, sizeof *a, sizeof a, in); // want: stack-buffer-overflow
}

void read_terminated(int fd) {
    char a[64];
    ssize_t n = read(fd, a, sizeof a - 1);
    if (n >= 0) a[n] = 0;
}

void read_full(int fd) {
    char a[64];
    ssize_t n = read(fd, a, sizeof a);
    if (n >= 0) a[n] = 0; // want: stack-buffer-overflow
}

void read_failed(int fd) {
    char a[64];
    a[read(fd, a, sizeof a - 1)] = 0; // want: stack-buffer-overflow
}

void length_from_packet(int fd, int checked) {
    unsigned char packet[300], name[32];
    if (recv(fd, packet, sizeof packet, 0) != sizeof packet) return;
    if (packet[0] <= sizeof name) memcpy(name, packet + 1, packet[0]);
    memcpy(name, packet + 1, packet[1]); // want: stack-buffer-overflow
}

int random_in_range(void) { return table[rand() % 16]; }

int random_past(void) { return table[rand() % 17]; } // want: global-buffer-overflow

void end_of_file(void) {
    int seen[256] = {0}, c;
    while ((c = getchar()) != EOF) seen[c] = 1;
    seen[getchar()] = 1; // want: stack-buffer-overflow
}

void until_newline(void) {
    char a[80];
    int n = 0, c;
    while ((c = getchar()) != EOF && c != '\n') a[n++] = c; // want: stack-buffer-overflow
}

int converted(void) {
    char a[16];
    if (!fgets(a, sizeof a, stdin)) return 0;
    long i = strtol(a, NULL, 10);
    return i < 16 ? table[i] : 0; // want: global-buffer-overflow
}

void environment_copied(void) {
    char path[256];
    const char *home = getenv("HOME");
    if (!home) return;
    snprintf(path, sizeof path, "%s/.rc", home);
    strcpy(path, home); // want: stack-buffer-overflow
}

void environment_freed(void) { free(getenv("HOME")); } // want: invalid-free

size_t environment_unset(void) { return strlen(getenv("EDITOR")); } // want: null-deref

size_t environment_asked_twice(void) { return getenv("EDITOR") ? strlen(getenv("EDITOR")) : 0; }

int main(int argc, char **argv) {
    char name[32];
    if (argc < 4) return 2;
    if (strlen(argv[1]) < sizeof name) strcpy(name, argv[1]);
    if (argc == 4) strcpy(name, argv[2]); // want: stack-buffer-overflow
    return table[atoi(argv[3])];          // want: global-buffer-overflow
}
