#include "records/counters.h"

#include "records/job.h"

// The keys are checked against the limit after each step, so there are this many slots to spare.
enum { STEP = 256, AHEAD = 24 };

void kl_counters_init(kl_counters *counters, size_t capacity, size_t expected, kl_arena *arena) {
    const size_t most_slots = capacity + capacity / 2 + (size_t)2 * STEP;
    *counters = (kl_counters){.slots = kl_carve(arena, most_slots, sizeof(kl_counter)),
                              .slot_count = kl_min(3 * expected + (size_t)8 * STEP, most_slots),
                              .most_keys = kl_min(2 * expected + (size_t)4 * STEP, capacity),
                              .multiplier = kl_secret_salt() | 1};
    if (counters->slots) memset(counters->slots, 0, counters->slot_count * sizeof(kl_counter));
}

bool kl_count_signatures(kl_counters *counters, const uint64_t *signatures, size_t count) {
    const size_t slot_count = counters->slot_count;
    kl_counter *const slots = counters->slots, *const end = slots + slot_count;
    const uint64_t multiplier = counters->multiplier;
    size_t keys = counters->keys;
    for (size_t i = 0; i < kl_min(count, AHEAD); i++)
        __builtin_prefetch(slots + kl_mulhi(signatures[i] * multiplier, slot_count));
    for (size_t i = 0; i < count && keys <= counters->most_keys;) {
        for (const size_t stop = kl_min(i + STEP, count); i < stop; i++) {
            __builtin_prefetch(slots + kl_mulhi(signatures[kl_min(i + AHEAD, count - 1)] * multiplier, slot_count));
            const uint64_t signature = signatures[i];
            kl_counter *slot = slots + kl_mulhi(signature * multiplier, slot_count);
            // A new key and a known one take the same branch.
            while (KL_UNLIKELY(kl_min(slot->signature ^ signature, slot->count)))
                slot = slot + 1 < end ? slot + 1 : slots;
            keys += !slot->count;
            *slot = (kl_counter){signature, slot->count + 1};
        }
    }
    counters->keys = keys;
    return keys <= counters->most_keys;
}
