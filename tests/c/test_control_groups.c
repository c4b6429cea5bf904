/* The default threads and memory follow the limits of Linux's control groups, of either version. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "support/files.h"
#include "support/tables.h"

/* Stands in for the C library's, so that the library reads the system's files from the test's own folder. */
__attribute__((visibility("default"))) FILE *fopen(const char *restrict path, const char *restrict mode) { /* NOLINT */
    const bool is_the_systems = strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/sys/", 5) == 0;
    const int file = open(path + is_the_systems, *mode == 'r' ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC, 0600);
    return file < 0 ? NULL : fdopen(file, mode);
}

static void put(const char *path, const char *content) {
    char folder[128];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    write_file(path, content, strlen(content));
}

static void version_1_limits_hold(void **state) {
    (void)state;
    const unsigned all = keyless_available_threads();
    put("proc/self/cgroup", "5:cpuset:/\n4:memory:/job/step\n3:cpu,cpuacct:/job/step\n");
    put("sys/fs/cgroup/cpu/job/step/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
    assert_int_equal(keyless_available_threads(), all);
    put("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "50000\n");
    put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "100000000\n");
    assert_int_equal(keyless_available_threads(), 1);
    assert_int_equal(keyless_available_memory(), 100000000);
}

static void version_2_limits_hold(void **state) {
    (void)state;
    put("proc/self/cgroup", "0::/job\n");
    put("sys/fs/cgroup/job/cpu.max", "100000 100000\n");
    put("sys/fs/cgroup/job/memory.max", "200000000\n");
    put("sys/fs/cgroup/job/memory.high", "max\n");
    assert_int_equal(keyless_available_threads(), 1);
    assert_int_equal(keyless_available_memory(), 200000000);
    put("sys/fs/cgroup/memory.high", "150000000\n");
    assert_int_equal(keyless_available_memory(), 150000000);
}

int main(int argc, char **argv) {
    static const promise promises[] = {PROMISE(version_1_limits_hold, ONCE), PROMISE(version_2_limits_hold, ONCE)};
    return check_promises(promises, COUNT(promises), argc, argv);
}
