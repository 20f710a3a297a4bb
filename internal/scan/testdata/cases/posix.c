// POSIX functions that allocate, fill, borrow or keep.
#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void lines_freed(FILE *in) {
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t n; (n = getline(&line, &capacity, in)) > 0;) line[n - 1] = 0;
    free(line);
}

void line_lost(FILE *in) {
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, in) > 0) puts(line); // want: leak
}

void resolved(const char *path) {
    free(realpath(path, NULL));
    realpath(path, NULL); // want: leak
}

void directory_name(void) {
    char a[64];
    free(getcwd(NULL, 0));
    getcwd(a, 4096); // want: stack-buffer-overflow
}

void link_target(const char *path) {
    char a[64];
    ssize_t n = readlink(path, a, sizeof a);
    if (n >= 0) a[n] = 0; // want: stack-buffer-overflow
}

void aligned(void) {
    void *p;
    if (posix_memalign(&p, 64, 64) != 0) return;
    memset(p, 0, 65); // want: heap-buffer-overflow
    free(p);
}

long filled(const char *path) {
    struct stat status;
    int ends[2];
    return stat(path, &status) == 0 && pipe(ends) == 0 ? status.st_size + ends[1] : -1;
}

void written_past(int fd) {
    char a[8] = {0};
    write(fd, a, 16); // want: stack-buffer-overflow
}

void only_borrowed(void) {
    char *path = strdup("scratch"); // want: leak
    if (path) unlink(path);
}

void kept_by_environment(void) {
    char *setting = strdup("A=1");
    if (setting) putenv(setting);
}

static void *worker(void *job) {
    free(job);
    return NULL;
}

void kept_by_thread(pthread_t *thread) {
    void *job = malloc(8);
    if (pthread_create(thread, NULL, worker, job) != 0) free(job);
}

void closed_twice(const char *path) {
    FILE *f = fopen(path, "r");
    if (!f) return;
    fclose(f);
    fclose(f); // want: double-free
}

void stream_freed(const char *path) { free(fopen(path, "r")); } // want: mismatched-free

void listed(const char *path) {
    DIR *d = opendir(path);
    if (!d) return;
    for (struct dirent *e; (e = readdir(d));) puts(e->d_name);
    closedir(d);
}
