// Integer arithmetic, unaligned access and packed bit fields. Every supported platform is little-endian.
#ifndef KL_READ_BITS_H
#define KL_READ_BITS_H

#if !defined(__SIZEOF_INT128__) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "keyless needs GCC or Clang, and a little-endian target that has 64 bits or is WebAssembly"
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// A build for size, or with no optimization, keeps one general copy of each look-up, and answers batches key by key.
#if defined(__OPTIMIZE_SIZE__) || !defined(__OPTIMIZE__)
#define KL_SMALL 1
#define KL_INLINE static inline
#else
#define KL_SMALL 0
#define KL_INLINE static inline __attribute__((always_inline))
#endif

#define KL_NOINLINE __attribute__((noinline))
#define KL_OUTLINE static __attribute__((noinline, unused))
// A rare path of a look-up. It writes nothing, so a loop around it may keep the table's fields in registers.
#define KL_RARE static __attribute__((noinline, unused, pure))
#define KL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define KL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define KL_KIB ((uint64_t)1 << 10)
#define KL_MIB ((uint64_t)1 << 20)

enum { KL_CACHE_LINE = 64 };

__extension__ typedef unsigned __int128 kl_u128;
__extension__ typedef __int128 kl_i128;

KL_INLINE uint64_t kl_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
KL_INLINE uint64_t kl_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
KL_INLINE uint64_t kl_clamp(uint64_t x, uint64_t low, uint64_t high) { return kl_min(kl_max(x, low), high); }
KL_INLINE uint64_t kl_divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }
KL_INLINE uint64_t kl_round_up(uint64_t a, uint64_t b) { return kl_divide_up(a, b) * b; }
KL_INLINE uint64_t kl_rotate_right(uint64_t x, unsigned by) { return x >> (by & 63) | x << (-by & 63); }
KL_INLINE unsigned kl_count_ones(uint64_t x) { return (unsigned)__builtin_popcountll(x); }
KL_INLINE unsigned kl_lowest_one(uint64_t x) { return (unsigned)__builtin_ctzll(x); }

// GCC keeps a 128-bit number in a pair of registers, and surrounds each product with moves. Look-ups are limited by
// their number of instructions, so they name the instruction themselves.
#if defined(__BMI2__) && defined(__x86_64__) && !defined(__clang__)

// Returns the high half of the product.
KL_INLINE uint64_t kl_multiply(uint64_t a, uint64_t b, uint64_t *low) {
    uint64_t high;
    __asm__("mulx{q %3, %1, %0| %0, %1, %3}" : "=r"(high), "=r"(*low) : "d"(a), "rm"(b));
    return high;
}

KL_INLINE uint64_t kl_mulhi(uint64_t a, uint64_t b) {
    uint64_t high;
    __asm__("mulx{q %2, %0, %0| %0, %0, %2}" : "=r"(high) : "d"(a), "rm"(b));
    return high;
}

#elif defined(__wasm__) // which has no wide product, so that a compiler would call a function for each

KL_INLINE uint64_t kl_multiply(uint64_t a, uint64_t b, uint64_t *low) {
    const uint64_t a_low = (uint32_t)a, a_high = a >> 32, b_low = (uint32_t)b, b_high = b >> 32;
    const uint64_t middle = a_high * b_low + (a_low * b_low >> 32), other = a_low * b_high + (uint32_t)middle;
    *low = a * b;
    return a_high * b_high + (middle >> 32) + (other >> 32);
}

KL_INLINE uint64_t kl_mulhi(uint64_t a, uint64_t b) {
    uint64_t low;
    return kl_multiply(a, b, &low);
}

#else

KL_INLINE uint64_t kl_multiply(uint64_t a, uint64_t b, uint64_t *low) {
    const kl_u128 product = (kl_u128)a * b;
    *low = (uint64_t)product;
    return (uint64_t)(product >> 64);
}

KL_INLINE uint64_t kl_mulhi(uint64_t a, uint64_t b) { return (uint64_t)((kl_u128)a * b >> 64); }

#endif

KL_INLINE unsigned kl_lowest_one_or_64(uint64_t x) { return x ? kl_lowest_one(x) : 64; }

// The number of bits that x needs: 0 for 0.
KL_INLINE unsigned kl_bit_width(uint64_t x) { return x ? 64 - (unsigned)__builtin_clzll(x) : 0; }

// For 0 to 64 bits.
KL_INLINE uint64_t kl_low_mask(unsigned bits) { return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1; }

// The position of the one that has `rank` ones below it. x must have more ones than that.
KL_INLINE unsigned kl_select_one(uint64_t x, unsigned rank) {
    const uint64_t ones = 0x0101010101010101, signs = 0x8080808080808080;
    uint64_t sums = x - (x >> 1 & 0x5555555555555555);
    sums = (sums & 0x3333333333333333) + (sums >> 2 & 0x3333333333333333);
    sums = ((sums + (sums >> 4)) & 0x0f0f0f0f0f0f0f0f) * ones;
    const unsigned skipped = kl_lowest_one(~((rank * ones | signs) - sums) & signs) - 7;
    rank -= (unsigned)(sums << 8 >> skipped & 0xff);
    sums = ((((x >> skipped & 0xff) * ones & 0x8040201008040201) + ~signs) >> 7 & ones) * ones;
    return skipped + kl_lowest_one(~((rank * ones | signs) - sums) & signs) / 8;
}

KL_INLINE uint64_t kl_load(const void *from) {
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

KL_INLINE uint32_t kl_load_32(const void *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

KL_INLINE uint64_t kl_load_word(const uint8_t *words, uint64_t index) { return kl_load(words + index * 8); }
KL_INLINE void kl_put(void *to, uint64_t word) { memcpy(to, &word, sizeof word); }

// The 64 bits that start at a bit position. Like the next call, it touches nine bytes.
KL_INLINE uint64_t kl_load_bits(const uint8_t *bytes, uint64_t position) {
    const uint8_t *at = bytes + position / 8;
    return kl_load(at) >> position % 8 | kl_load(at + 1) << (8 - position % 8);
}

// Flips the bits of `value` there, which writes it into a field that is zero.
KL_INLINE void kl_flip_bits(uint8_t *bytes, uint64_t position, uint64_t value) {
    uint8_t *at = bytes + position / 8;
    kl_put(at, kl_load(at) ^ value << position % 8);
    at[8] ^= (uint8_t)(value >> 1 >> (63 - position % 8));
}

#endif
