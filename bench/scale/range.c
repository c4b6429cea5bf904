#include "range.h"

#include "system.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* The keys that a thread claims at once: enough that the shared counter costs nothing. */
enum { RANGE_KEYS = 64 * SCALE_BATCH_KEYS };

typedef struct key_pass {
    const scale_settings *settings;
    scale_visitor *visit;
    void *context;
    atomic_uint_fast64_t next;
} key_pass;

static bool visit_range(const key_pass *pass, uint64_t first, uint64_t end) {
    const uint64_t stride = pass->settings->stride;
    _Alignas(64) uint64_t keys[SCALE_BATCH_KEYS];
    for (uint64_t key = first * stride; first < end; first += SCALE_BATCH_KEYS) {
        for (size_t i = 0; i < SCALE_BATCH_KEYS; i++, key += stride) keys[i] = key;
        const size_t count = end - first < SCALE_BATCH_KEYS ? end - first : SCALE_BATCH_KEYS;
        if (!pass->visit(pass->context, keys, count, first)) return false;
    }
    return true;
}

static void *visit_ranges(void *context) {
    key_pass *pass = context;
    const uint64_t count = pass->settings->count;
    for (uint64_t first; (first = atomic_fetch_add(&pass->next, RANGE_KEYS)) < count;)
        if (!visit_range(pass, first, count - first < RANGE_KEYS ? count : first + RANGE_KEYS)) pass->next = count;
    return NULL;
}

void scale_visit_keys(const scale_settings *settings, scale_visitor *visit, void *context) {
    key_pass pass = {.settings = settings, .visit = visit, .context = context};
    const size_t count = settings->threads;
    pthread_t *threads = calloc(count, sizeof *threads);
    for (size_t i = 1; i < count; i++)
        if (!threads || pthread_create(&threads[i], NULL, visit_ranges, &pass))
            bench_fail("cannot start %zu threads", count);
    visit_ranges(&pass);
    for (size_t i = 1; i < count; i++) pthread_join(threads[i], NULL);
    free(threads);
}
