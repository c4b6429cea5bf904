// XXH3 branches on the length at 8, 16, 32 and 64 bytes, and with mixed lengths the mispredictions cost more than
// the hashing. So a block's strings are signed one class of lengths at a time, each in a loop of its own.
#include "read/lanes.h"
#include "read/string_hash.h"

typedef struct signing {
    const keyless_bytes *strings;
    uint64_t *out;
    size_t count;
    const keyless_bytes *ahead; // the next string to prefetch
    uint64_t seed;
    kl_spread wanted;
} signing;

// Lists the strings of `least` to `most` bytes, and returns their number.
KL_INLINE size_t find_class(const signing *block, size_t least, size_t most, uint64_t *members) {
    size_t i = 0, count = 0;
    for (kl_lanes indexes = kl_lane_numbers(); i + KL_LANES <= block->count; i += KL_LANES, indexes += KL_LANES) {
        const unsigned chosen =
            kl_lanes_at_most(kl_load_from_pairs((const uint64_t *)(block->strings + i), true) - least, most - least);
        kl_put_lanes(members + count, kl_keep_lanes(indexes, chosen));
        count += kl_count_lanes(chosen);
    }
    for (; i < block->count; i++) {
        members[count] = i;
        count += block->strings[i].size - least <= most - least;
    }
    return count;
}

KL_INLINE size_t sign_class(signing *block, size_t least, size_t most, uint64_t seed) {
    uint64_t members[KL_SIGN_BLOCK], *const out = block->out;
    const size_t count = find_class(block, least, most, members);
    const keyless_bytes *const strings = block->strings, *const ahead = block->ahead;
    const kl_spread wanted = block->wanted;
    for (size_t member = 0; member < count; member++) {
        const size_t i = members[member]; // NOLINT(clang-analyzer-core.uninitialized.Assign): counted above
        if (strings[i].size < least || strings[i].size > most) __builtin_unreachable();
        __builtin_prefetch(ahead[member].data);
        const kl_signature signature = kl_sign_bytes(strings[i].data, strings[i].size, seed);
        if (wanted.size) __builtin_prefetch(wanted.bytes + kl_mulhi(signature.high, wanted.size));
        out[2 * i] = signature.high;
        out[2 * i + 1] = signature.low;
    }
    block->ahead += count;
    return count;
}

#define DEFINE_CLASS(name, least, most)                                                                                \
    static KL_NOINLINE __attribute__((flatten)) size_t name(signing *block) {                                          \
        return block->seed ? sign_class(block, least, most, block->seed) : sign_class(block, least, most, 0);          \
    }

DEFINE_CLASS(sign_up_to_8, 0, 8)
DEFINE_CLASS(sign_up_to_16, 9, 16)
DEFINE_CLASS(sign_up_to_32, 17, 32)
DEFINE_CLASS(sign_up_to_64, 33, 64)
DEFINE_CLASS(sign_longer, 65, SIZE_MAX)

// NOLINTNEXTLINE(readability-non-const-parameter): written through the block
void KL_KERNEL(kl_sign_strings)(const keyless_bytes *strings, size_t n, uint64_t seed, const kl_spread *wanted,
                                uint64_t *out) {
    static size_t (*const classes[])(signing *) = {sign_up_to_32, sign_up_to_16, sign_up_to_64, sign_up_to_8,
                                                   sign_longer};
    const size_t count = kl_min(n, KL_SIGN_BLOCK);
    signing block = {strings, out, count, strings + kl_min(count, n - count), seed, wanted ? *wanted : (kl_spread){0}};
    for (size_t i = 0, done = 0; done < count; i++) done += classes[i](&block);
}

uint64_t KL_KERNEL(kl_checksum)(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}
