// system.h for Linux, with its unnamed files, ranged flushes, huge pages, CPU affinity and control groups.
#include "os/system.h"

#include "read/bits.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// ---- Files and memory ----

// Only through this folder can a process without privileges name an unnamed file. Some chroots lack it.
#define OPEN_FILES "/proc/self/fd"

int kl_open_unnamed(const char *folder, mode_t mode) { return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode); }

bool kl_can_link_unnamed(void) { return access(OPEN_FILES, F_OK) == 0; }

bool kl_link_unnamed(int file, const char *name) {
    char path[64];
    (void)snprintf(path, sizeof path, OPEN_FILES "/%d", file);
    return linkat(AT_FDCWD, path, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

bool kl_sync(int file) { return fsync(file) == 0; }

bool kl_flush_range(int file, uint64_t offset, uint64_t size) {
    (void)sync_file_range(file, (off_t)offset, (off_t)(2 * size), SYNC_FILE_RANGE_WRITE);
    // Linux reports a failed write only once. If this wait gets the report, the later fsync does not.
    const int waited = sync_file_range(file, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WAIT_AFTER);
    return waited == 0 || (errno != EIO && errno != ENOSPC && errno != EDQUOT);
}

void kl_advise_huge_pages(void *block, size_t size) { (void)madvise(block, size, MADV_HUGEPAGE); }

// ---- Control groups ----

// Returns the first number in a control group's file, or 0 if there is none. `second` receives the one after it.
static uint64_t read_numbers(const char *folder, const char *name, uint64_t *second) {
    char path[PATH_MAX + 64], line[64], *rest = NULL;
    (void)snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    const long long first = fgets(line, sizeof line, file) ? strtoll(line, &rest, 10) : 0;
    (void)fclose(file);
    if (first <= 0) return 0; // "max" and -1 mean no limit
    *second = strtoull(rest, NULL, 10);
    return (uint64_t)first;
}

// A CPU quota is a time per period. Version 2 gives the period after the quota, and version 1 in a file of its own.
static uint64_t read_limit(const char *folder, const char *name) {
    uint64_t period = 0;
    const uint64_t limit = read_numbers(folder, name, &period);
    if (limit && strcmp(name, "cpu.cfs_quota_us") == 0) period = read_numbers(folder, "cpu.cfs_period_us", &period);
    return limit ? kl_divide_up(limit, kl_max(period, 1)) : UINT64_MAX;
}

// A line of /proc/self/cgroup is "ID:CONTROLLERS:PATH". Returns the path if the controllers, which commas separate,
// include this one.
static const char *path_for(char *line, const char *controller) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, controller) == 0) return strsep(&line, "\n");
    return NULL;
}

// Returns the tightest limit on this process's control group and its ancestors. `controller` is "" for version 2.
static uint64_t group_limit(const char *controller, const char *name) {
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups) return UINT64_MAX;
    uint64_t limit = UINT64_MAX;
    char line[PATH_MAX - 64], folder[PATH_MAX];
    while (fgets(line, sizeof line, groups)) {
        const char *path = path_for(line, controller);
        if (!path) continue;
        const int root_size = snprintf(folder, sizeof folder, "/sys/fs/cgroup/%s", controller);
        (void)snprintf(folder + root_size, sizeof folder - (size_t)root_size, "%s/", path);
        for (char *slash; (slash = strrchr(folder + root_size, '/'));) {
            *slash = 0;
            limit = kl_min(limit, read_limit(folder, name));
        }
    }
    (void)fclose(groups);
    return limit;
}

unsigned kl_usable_cpus(void) {
    cpu_set_t allowed[8]; // This is room for 8,192 CPUs.
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0) return 1;
    const uint64_t quota = kl_min(group_limit("", "cpu.max"), group_limit("cpu", "cpu.cfs_quota_us"));
    return (unsigned)kl_clamp(quota, 1, (uint64_t)CPU_COUNT_S(sizeof allowed, allowed));
}

uint64_t kl_container_memory(void) {
    uint64_t bytes = group_limit("", "memory.max");
    // Past memory.high the process is not killed, but it is slowed to a crawl.
    bytes = kl_min(bytes, group_limit("", "memory.high"));
    return kl_min(bytes, group_limit("memory", "memory.limit_in_bytes"));
}
