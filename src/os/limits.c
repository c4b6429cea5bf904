// What this process may use: instruction sets, CPUs and memory.
#include "keyless.h"
#include "os/isa.h"
#include "os/system.h"
#include "read/bits.h"

#include <stdlib.h>
#include <string.h>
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

unsigned keyless_available_threads(void) { return kl_usable_cpus(); }

uint64_t keyless_available_memory(void) {
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = kl_min(bytes, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0) bytes = kl_min(bytes, limit.rlim_cur);
    return kl_min(bytes, kl_container_memory());
}
