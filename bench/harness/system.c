#include "system.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* Mappings are whole huge pages, so that the kernel can back all of them with such pages. */
static const size_t huge_page = (size_t)2 << 20;

void bench_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    _Exit(EXIT_FAILURE);
}

static size_t round_to_huge_pages(size_t size) { return (size + huge_page - 1) & ~(huge_page - 1); }

void *bench_map(size_t size) {
    size_t kept = round_to_huge_pages(size);
    char *start =
        mmap(NULL, kept + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) bench_fail("cannot allocate %zu bytes", size);
    size_t lead = round_to_huge_pages((uintptr_t)start) - (uintptr_t)start;
    if (lead) munmap(start, lead);
    munmap(start + lead + kept, huge_page - lead);
    madvise(start + lead, kept, MADV_HUGEPAGE);
    return start + lead;
}

void bench_unmap(void *memory, size_t size) { munmap(memory, round_to_huge_pages(size)); }

double bench_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static uint64_t status_bytes(const char *label) {
    FILE *status = fopen("/proc/self/status", "r");
    if (!status) bench_fail("cannot read /proc/self/status");
    uint64_t kibibytes = 0;
    char line[256];
    while (fgets(line, sizeof line, status))
        if (strncmp(line, label, strlen(label)) == 0) kibibytes = strtoull(line + strlen(label), NULL, 10);
    fclose(status);
    return kibibytes * 1024;
}

/* getrusage would not do: its peak includes that of the process that started this one. */
uint64_t bench_whole_peak_resident(void) { return status_bytes("VmHWM:"); }

uint64_t bench_peak_resident(void) {
    uint64_t code = status_bytes("RssFile:");
    return bench_whole_peak_resident() - code;
}
