#include "base/string_hash.h"

// XXH3 branches on the length at 8, 16, 32 and 64 bytes, and with mixed lengths the mispredictions cost more than the
// hashing. So a block is sorted by those classes first.
enum { CLASSES = 5 };

KL_INLINE unsigned length_class(size_t size) {
    static const uint8_t by_eighths[] = {0, 0, 1, 2, 2, 3, 3, 3, 3, 4};
    return by_eighths[(kl_min(size, 65) + 7) / 8];
}

__attribute__((flatten)) void KL_KERNEL(kl_sign_strings)(const keyless_bytes *strings, size_t n, uint64_t seed,
                                                         uint64_t *out) {
    enum { COUNT_BITS = 12 }; // all the counts share one register
    uint16_t members[CLASSES][KL_SIGN_BLOCK];
    uint64_t counts = 0;
    size_t ahead = KL_SIGN_BLOCK;
    for (size_t i = 0; i < kl_min(n, KL_SIGN_BLOCK); i++) {
        const unsigned group = length_class(strings[i].size);
        members[group][counts >> group * COUNT_BITS & kl_low_mask(COUNT_BITS)] = (uint16_t)i;
        counts += (uint64_t)1 << group * COUNT_BITS;
    }
    for (unsigned group = 0; group < CLASSES; group++, counts >>= COUNT_BITS)
        for (size_t member = 0; member < (counts & kl_low_mask(COUNT_BITS)); member++) {
            const size_t i = members[group][member]; // NOLINT(clang-analyzer-core.uninitialized.Assign): counted above
            if (ahead < n) __builtin_prefetch(strings[ahead++].data);
            const kl_signature signature = kl_sign_bytes(strings[i].data, strings[i].size, seed);
            out[2 * i] = signature.high;
            out[2 * i + 1] = signature.low;
        }
}

uint64_t KL_KERNEL(kl_checksum)(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}
