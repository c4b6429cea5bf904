#include "support/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct timespec modification_time(const struct stat *status) {
#ifdef __APPLE__
    return status->st_mtimespec;
#else
    return status->st_mtim;
#endif
}

#if defined(__linux__) && !defined(KEYLESS_POSIX)
#include <malloc.h>

/* A nameless file can get a name only through this folder, which some chroots lack. */
#define OWN_FILES "/proc/self/fd"

const char *find_last_byte(const void *data, char byte, size_t size) { return memrchr(data, byte, size); }

void advise_sequential_reading(int descriptor) { (void)posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL); }

void start_writeback(int descriptor) { (void)sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE); }

void limit_runtime_memory(void) {
#ifdef __GLIBC__
    /* By default, glibc keeps freed memory in an arena for each thread, and stops returning large blocks. */
    enum { LEAST_MAPPED = 256 << 10 };
    (void)mallopt(M_ARENA_MAX, 1);
    (void)mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED);
#endif
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

int open_nameless(const char *folder, mode_t mode) {
    if (access(OWN_FILES, F_OK) == 0) return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    errno = EOPNOTSUPP;
    return -1;
}

bool link_nameless(int descriptor, const char *path) {
    char own[sizeof OWN_FILES + 16];
    (void)snprintf(own, sizeof own, OWN_FILES "/%d", descriptor);
    return linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

void find_allowed_cpus(unsigned allowed[MOST_CPUS]) {
    cpu_set_t set[MOST_CPUS / CPU_SETSIZE] = {0};
    (void)sched_getaffinity(0, sizeof set, set);
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++) allowed[cpu] = CPU_ISSET_S(cpu, sizeof set, set);
}

#else

const char *find_last_byte(const void *data, char byte, size_t size) {
    const char *text = data;
    while (size > 0 && text[size - 1] != byte) size--;
    return size ? text + size - 1 : NULL;
}

void advise_sequential_reading(int descriptor) { (void)descriptor; }

void start_writeback(int descriptor) { (void)descriptor; }

void limit_runtime_memory(void) {}

int open_nameless(const char *folder, mode_t mode) {
    (void)folder, (void)mode;
    errno = EOPNOTSUPP;
    return -1;
}

bool link_nameless(int descriptor, const char *path) {
    (void)descriptor, (void)path;
    errno = EOPNOTSUPP;
    return false;
}

void find_allowed_cpus(unsigned allowed[MOST_CPUS]) {
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++) allowed[cpu] = 1;
}

#endif
