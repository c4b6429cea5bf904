// What this process may use: instruction sets, CPUs and memory.
#include "keyless.h"
#include "os/isa.h"
#include "read/bits.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

kl_isa kl_best_isa(void) {
#if defined(__x86_64__)
    const char *wanted = getenv("KEYLESS_CPU");
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                          __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    if (!has_avx2 || (wanted && strcmp(wanted, "portable") == 0)) return KL_ISA_PORTABLE;
    // These extensions date from Ice Lake and Zen 4. Earlier CPUs lower their clock for wide vectors.
    const bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vpopcntdq") &&
                            __builtin_cpu_supports("avx512bitalg");
    return has_avx512 && !(wanted && strcmp(wanted, "avx2") == 0) ? KL_ISA_AVX512 : KL_ISA_AVX2;
#else
    return KL_ISA_PORTABLE;
#endif
}

// The first number in a file of a control group, or 0 if there is none. `second` receives the one after it.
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

// A CPU quota counts per period. Version 2 gives the period after the quota, and version 1 in a file of its own.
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

// The tightest limit on this process's control group and its ancestors. `controller` is "" for version 2.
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

unsigned keyless_available_threads(void) {
    cpu_set_t allowed[8]; // room for 8,192 CPUs
    if (sched_getaffinity(0, sizeof allowed, allowed) != 0) return 1;
    const uint64_t quota = kl_min(group_limit("", "cpu.max"), group_limit("cpu", "cpu.cfs_quota_us"));
    return (unsigned)kl_clamp(quota, 1, (uint64_t)CPU_COUNT_S(sizeof allowed, allowed));
}

uint64_t keyless_available_memory(void) {
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = kl_min(bytes, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0) bytes = kl_min(bytes, limit.rlim_cur);
    bytes = kl_min(bytes, group_limit("", "memory.max"));
    bytes = kl_min(bytes, group_limit("", "memory.high")); // past it, the system throttles the process
    return kl_min(bytes, group_limit("memory", "memory.limit_in_bytes"));
}
