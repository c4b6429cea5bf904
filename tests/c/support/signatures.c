#include "signatures.h"

#include <string.h>
#include <xxhash.h>

#include "records.h"

#define MIX_2 UINT64_C(0x94d049bb133111eb)

/* Each of Newton's steps doubles the bits of the inverse that are right. */
uint64_t divide_by_odd(uint64_t product, uint64_t factor) {
    uint64_t inverse = factor;
    for (int bits = 3; bits < 64; bits *= 2) inverse *= 2 - factor * inverse;
    return product * inverse;
}

/* Its own inverse, for a shift of 32 or more. */
static uint64_t xor_shift(uint64_t word, unsigned shift) { return word ^ word >> shift; }

static uint64_t mix(uint64_t word) { return xor_shift(xor_shift(word, 32) * MIX_1, 32) * MIX_2; }

static uint64_t unmix(uint64_t word) {
    return xor_shift(divide_by_odd(xor_shift(divide_by_odd(word, MIX_2), 32), MIX_1), 32);
}

uint64_t salt_of(uint64_t number) { return mix((number + 1) * GOLDEN); }

uint64_t remix(signature given, uint64_t salt) { return mix(given.high ^ given.low * (salt | 1) ^ salt); }

signature unremix(signature remixed, uint64_t salt) {
    return (signature){unmix(remixed.high) ^ remixed.low * (salt | 1) ^ salt, remixed.low};
}

uint64_t integer_with_signature(uint64_t high) { return unmix(high) ^ salt_of(0); }

static uint64_t undo_avalanche(uint64_t word) {
    return xor_shift(divide_by_odd(xor_shift(word, 32), UINT64_C(0x165667919e3779f9)), 37);
}

static uint64_t secret_pair(size_t at) { return XXH_readLE64(XXH3_kSecret + at) ^ XXH_readLE64(XXH3_kSecret + at + 8); }

/* XXH3-128 is a bijection on strings of 16 bytes. This takes its steps backwards. */
void forge_string(signature wanted, char string[FORGED_STRING_BYTES]) {
    uint64_t low = divide_by_odd(undo_avalanche(wanted.low), XXH_PRIME64_2);
    uint64_t high =
        divide_by_odd(undo_avalanche(wanted.high) - XXH_mult64to128(low, XXH_PRIME64_2).high64, XXH_PRIME64_2);
    low = divide_by_odd((low ^ XXH_swap64(high)) - ((uint64_t)(FORGED_STRING_BYTES - 1) << 54), XXH_PRIME64_1);
    high -= XXH_mult64to128(low, XXH_PRIME64_1).high64;
    high -= (uint32_t)divide_by_odd(high, XXH_PRIME32_2) * (uint64_t)(XXH_PRIME32_2 - 1);
    uint64_t second = high ^ secret_pair(48), words[] = {low ^ second ^ secret_pair(32), second};
    memcpy(string, words, sizeof words);

    XXH128_hash_t hash = XXH3_128bits(string, FORGED_STRING_BYTES);
    REQUIRE(hash.high64 == wanted.high && hash.low64 == wanted.low, "the string has another signature");
}
