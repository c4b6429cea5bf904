#include "bijection.h"

#include "range.h"
#include "system.h"

#include <inttypes.h>
#include <stdatomic.h>

/* How far the prefetches of the bitmap run ahead, in keys. */
enum { AHEAD = 32 };

typedef struct bijection_check {
    const void *handle;
    uint64_t n;
    _Atomic uint64_t *taken;
    atomic_uint_fast64_t seen;
} bijection_check;

static bool take_numbers(void *context, const uint64_t *keys, size_t count, uint64_t first) {
    bijection_check *check = context;
    const uint64_t n = check->n;
    _Atomic uint64_t *taken = check->taken;
    uint64_t numbers[SCALE_BATCH_KEYS];
    scale_look_up(check->handle, keys, count, numbers);
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count && numbers[i + AHEAD] < n) __builtin_prefetch(&taken[numbers[i + AHEAD] / 64], 1);
        const uint64_t bit = UINT64_C(1) << numbers[i] % 64;
        if (numbers[i] >= n || atomic_fetch_or_explicit(&taken[numbers[i] / 64], bit, memory_order_relaxed) & bit)
            bench_fail("the number of key %" PRIu64 " is out of range or taken", first + i);
    }
    check->seen += count;
    return true;
}

void scale_check_bijection(const scale_settings *settings, const void *handle) {
    const size_t size = (settings->count / 64 + 1) * sizeof(uint64_t);
    bijection_check check = {.handle = handle, .n = settings->count, .taken = bench_map(size)};
    scale_visit_keys(settings, take_numbers, &check);
    if (check.seen != check.n) bench_fail("only %" PRIu64 " keys were checked", (uint64_t)check.seen);
    bench_unmap((void *)check.taken, size);
}
