#include "table/hashing.h"

void KL_KERNEL(kl_sign_strings)(const keyless_bytes *strings, size_t n, uint64_t seed, kl_spread wanted,
                                uint64_t *out) {
    kl_sign_strings(strings, n, seed, wanted, out);
}

uint64_t KL_KERNEL(kl_checksum)(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}
