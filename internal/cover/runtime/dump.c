// The preloaded runtime of memward cover. It maps a file over the probes of each patched module, so that the kernel
// keeps the dump however the process ends.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "area.h"

enum { MOST_MODULES = 1024, LONGEST_NAME = 128 };

static struct module {
    struct area *area;
    char name[LONGEST_NAME];
} modules[MOST_MODULES];
static int module_count;
static char directory[PATH_MAX];
// Tells this process from others that have had its number.
static uint32_t token;

static void warn(const char *what) {
    static int warned;
    if (!warned++) dprintf(STDERR_FILENO, "memward: cannot save coverage in %s: %s\n", directory, what);
}

// The directory is made absolute now, since the program may move to another.
static void choose_directory(void) {
    const char key[] = "coverage_dir=", *options = getenv("BCOV_OPTIONS"), *value = options ? strcasestr(options, key) : NULL;
    if (options && *options && !value && !strcasestr(options, "log_dir="))
        dprintf(STDERR_FILENO, "memward: BCOV_OPTIONS has no coverage_dir=, so coverage goes to the current directory\n");
    value = value ? value + sizeof key - 1 : "";
    // bcov has one other option, which is passed over.
    const char *other = strcasestr(value, "log_dir=");
    int length = other && other > value && strchr(",:; ", other[-1]) ? other - 1 - value : (int)strlen(value);
    while (length && strchr("\r\n", value[length - 1])) length--;
    if (length > 1 && strchr("\"'", value[0]) && value[length - 1] == value[0]) value++, length -= 2;
    if (value[0] != '/' && !getcwd(directory, sizeof directory)) strcpy(directory, ".");
    size_t used = strlen(directory);
    if (length) snprintf(directory + used, sizeof directory - used, "%s%.*s", used ? "/" : "", length, value);
    for (char *slash = directory; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(directory, 0777);
    }
    mkdir(directory, 0777);
}

static int put(int file, const void *bytes, uint32_t size, uint32_t at) {
    errno = ENOSPC; // for a write that is only short
    return pwrite(file, bytes, size, at) == size;
}

// fill writes every byte, so that the disk space is there: a probe cannot handle a full disk.
static int fill(int file, const struct area *area, int is_child) {
    if (!put(file, area, area->size, 0)) return 0;
    // What ran before a fork is in the parent's dump.
    char idle[4096];
    memset(idle, AREA_IDLE, sizeof idle);
    for (uint32_t at = 0; is_child && at < area->count; at += sizeof idle)
        if (!put(file, idle, sizeof idle, AREA_COUNTERS + at)) return 0;
    return 1;
}

// create gives the file its name only once it is whole.
static int create(const char *path, const struct area *area, int is_child) {
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < area->size) return errno = EFBIG, -1;
    char partial[PATH_MAX + 2 * LONGEST_NAME];
    snprintf(partial, sizeof partial, "%s.new", path);
    int file = open(partial, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 || (fill(file, area, is_child) && !rename(partial, path))) return file;
    int cause = errno;
    unlink(partial);
    close(file);
    return errno = cause, -1;
}

static void attach(struct module *m, int is_child) {
    uint32_t id;
    memcpy(&id, m->area->id, sizeof id);
    char path[PATH_MAX + LONGEST_NAME + 64];
    // Two modules may have one name, and be the same build with other probes.
    snprintf(path, sizeof path, "%s/%s.%d.%08x.bcov", directory, m->name, getpid(), token ^ id ^ m->area->size << 12 ^ m->area->count);
    int file = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC); // a library that is loaded again goes on with its dump
    if (file < 0) file = create(path, m->area, is_child);
    if (file < 0 || mmap(m->area, m->area->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) warn(strerror(errno));
    if (file >= 0) close(file);
    m->area->pid = getpid();
}

static void renew_token(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    token = now.tv_sec * 1000000007 + now.tv_nsec;
}

// dl_iterate_phdr is not for a child: its lock may have been held by a thread that is now gone.
static void after_fork(void) {
    int saved = errno;
    renew_token();
    for (struct module *m = modules; m < modules + module_count; m++) {
        Dl_info still_loaded;
        if (dladdr(m->area, &still_loaded) && is_area(m->area)) attach(m, 1);
    }
    errno = saved;
}

static int visit(struct dl_phdr_info *info, size_t size, void *unused) {
    struct area *area = area_of(info);
    if (!area || area->pid) return 0;
    if (!directory[0]) {
        choose_directory();
        renew_token();
        pthread_atfork(NULL, NULL, after_fork);
    }
    struct module *m = modules;
    while (m < modules + module_count && m->area != area) m++;
    if (m == modules + MOST_MODULES) return warn("more than 1024 patched modules are loaded"), 1;
    // A script's name is not its interpreter's.
    char program[PATH_MAX] = "program";
    ssize_t length = info->dlpi_name[0] ? 0 : readlink("/proc/self/exe", program, sizeof program - 1);
    if (length > 0) program[length] = 0;
    snprintf(m->name, sizeof m->name, "%s", basename(info->dlpi_name[0] ? info->dlpi_name : program));
    m->area = area;
    if (m == modules + module_count) module_count++;
    attach(m, 0);
    return 0;
}

// The start-up code of every module calls this name if it exists, which is how one that dlopen loads is seen.
// Wrapping dlopen instead would change where it searches.
__attribute__((visibility("default"), constructor, destructor)) void __gmon_start__(void) {
    int saved = errno;
    if (environ) dl_iterate_phdr(visit, NULL);
    errno = saved;
}
