#include "os/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * KL_MIB)

// Clang tells of the sanitizer in this way, and GCC by a macro.
#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

// Smaller blocks are cheaper to take from malloc, which recycles them without page faults.
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#define LEAST_MAPPED SIZE_MAX // the sanitizer guards only the heap
#else
#define LEAST_MAPPED (256 * KL_KIB)
#endif

bool kl_comes_zeroed(size_t size) { return size >= LEAST_MAPPED; }

size_t kl_footprint(size_t size) { return size < HUGE_PAGE ? size : kl_round_up(size, HUGE_PAGE); }

void *kl_allocate(size_t size) {
    if (size < LEAST_MAPPED) {
        void *block;
        return posix_memalign(&block, KL_CACHE_LINE, kl_max(size, 1)) == 0 ? block : NULL;
    }
    size = kl_footprint(size);
    const size_t spare = size < HUGE_PAGE ? 0 : HUGE_PAGE;
    uint8_t *mapped = mmap(NULL, size + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    if (!spare) return mapped;
    const size_t before = -(uintptr_t)mapped % HUGE_PAGE;
    if (before) munmap(mapped, before);
    munmap(mapped + before + size, spare - before);
    madvise(mapped + before, size, MADV_HUGEPAGE);
    return mapped + before;
}

void kl_release(void *block, size_t size) {
    if (size < LEAST_MAPPED)
        free(block);
    else if (block)
        munmap(block, kl_footprint(size));
}
