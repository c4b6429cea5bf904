#include "os/memory.h"

#include "os/system.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * KL_MIB)

// Clang reports AddressSanitizer through __has_feature, and GCC through a macro.
#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

// Smaller blocks are cheaper to take from malloc, which recycles them without page faults.
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#define MIN_MAPPED_BYTES SIZE_MAX // The sanitizer guards only the heap.
#else
#define MIN_MAPPED_BYTES (256 * KL_KIB)
#endif

bool kl_comes_zeroed(size_t size) { return size >= MIN_MAPPED_BYTES; }

size_t kl_footprint(size_t size) { return size < HUGE_PAGE ? size : kl_round_up(size, HUGE_PAGE); }

void *kl_allocate(size_t size) {
    if (size < MIN_MAPPED_BYTES) {
        void *block;
        return posix_memalign(&block, KL_CACHE_LINE, kl_max(size, 1)) == 0 ? block : NULL;
    }
    size = kl_footprint(size);
    // Huge pages must be aligned, so map one more than is needed and trim both ends.
    const size_t spare = size < HUGE_PAGE ? 0 : HUGE_PAGE;
    uint8_t *mapped = mmap(NULL, size + spare, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    if (!spare) return mapped;
    const size_t before = -(uintptr_t)mapped % HUGE_PAGE;
    if (before) munmap(mapped, before);
    munmap(mapped + before + size, spare - before);
    kl_advise_huge_pages(mapped + before, size);
    return mapped + before;
}

void kl_release(void *block, size_t size) {
    if (size < MIN_MAPPED_BYTES)
        free(block);
    else if (block)
        munmap(block, kl_footprint(size));
}
