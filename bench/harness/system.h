/* Memory, the clock and fatal errors. */
#ifndef BENCH_SYSTEM_H
#define BENCH_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

__attribute__((noreturn, format(printf, 1, 2))) void bench_fail(const char *format, ...);

/* Zeroed memory, on huge pages where the system has them. Only the pages that are touched become resident. */
void *bench_map(size_t size);
void bench_unmap(void *memory, size_t size);

double bench_seconds(void);

/* The most bytes that have been resident at once in this process: with its code, and apart from it. */
uint64_t bench_whole_peak_resident(void);
uint64_t bench_peak_resident(void);

#endif
