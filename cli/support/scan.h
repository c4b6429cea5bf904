/* Vectorised scans of text, in the instructions that every CPU of an architecture has. */
#ifndef KEYLESS_CLI_SCAN_H
#define KEYLESS_CLI_SCAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#if defined(__SSE2__)
#include <emmintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

enum { VECTOR_BYTES = 16, SCAN_BLOCK = 64 };

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t lane_flags __attribute__((vector_size(VECTOR_BYTES))); /* what a comparison gives: 0 or -1 */

/* Whether the bytes are well-formed UTF-8 with no zero byte, which marks UTF-16 or binary data. */
bool is_text(const char *data, size_t size);

size_t count_byte(const char *data, size_t size, char byte);

static inline byte_vector load_vector(const char *data) {
    byte_vector vector;
    memcpy(&vector, data, sizeof vector);
    return vector;
}

/* Converts to little-endian order, or from it. */
static inline uint64_t little_endian(uint64_t word) {
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}

static inline uint64_t load_le64(const void *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return little_endian(word);
}

#ifdef __ARM_NEON
/* Each flag keeps the bit of its place among eight, so that adding neighbours three times packs them. */
static inline uint8x16_t spread_flags(lane_flags flags) {
    return (uint8x16_t)flags & (uint8x16_t)vdupq_n_u64(0x8040201008040201);
}
#endif

/* Packs the flags into one bit for each lane. */
static inline uint64_t lane_bits(lane_flags flags) {
#if defined(__SSE2__)
    return (unsigned)_mm_movemask_epi8((__m128i)flags);
#elif defined(__ARM_NEON)
    uint8x16_t bits = spread_flags(flags);
    return vaddvq_u16((uint16x8_t)vzip1q_u8(bits, vextq_u8(bits, bits, 8)));
#else
    const uint64_t top_bits = 0x8080808080808080, gather = 0x0002040810204081;
    uint64_t low = load_le64(&flags) & top_bits, high = load_le64((const char *)&flags + 8) & top_bits;
    return (low * gather >> 56) | (high * gather >> 56) << 8;
#endif
}

/* Does the same for the four vectors of a block. */
static inline uint64_t block_bits(lane_flags a, lane_flags b, lane_flags c, lane_flags d) {
#ifdef __ARM_NEON
    uint8x16_t sums =
        vpaddq_u8(vpaddq_u8(spread_flags(a), spread_flags(b)), vpaddq_u8(spread_flags(c), spread_flags(d)));
    return vgetq_lane_u64((uint64x2_t)vpaddq_u8(sums, sums), 0);
#else
    return lane_bits(a) | lane_bits(b) << 16 | lane_bits(c) << 32 | lane_bits(d) << 48;
#endif
}

/* Iterates over each occurrence of either of two bytes. It reads up to SCAN_BLOCK bytes past the last one that is asked
 * for.
 */
typedef struct scanner {
    const char *block;
    uint64_t pending; /* the occurrences in `block` that are still to come */
    uint8_t first, second;
} scanner;

static inline lane_flags scanner_flags(const scanner *scan, int offset) {
    byte_vector bytes = load_vector(scan->block + offset);
    return (lane_flags)((bytes == scan->first) | (bytes == scan->second));
}

static inline uint64_t scanner_match(const scanner *scan) {
    return block_bits(scanner_flags(scan, 0), scanner_flags(scan, 16), scanner_flags(scan, 32),
                      scanner_flags(scan, 48));
}

static inline scanner scanner_start(const char *data, char first, char second) {
    scanner scan = {.block = data, .first = (uint8_t)first, .second = (uint8_t)second};
    scan.pending = scanner_match(&scan);
    return scan;
}

/* The caller knows that there is another occurrence. */
static inline const char *scanner_next(scanner *scan) {
    while (scan->pending == 0) {
        scan->block += SCAN_BLOCK;
        scan->pending = scanner_match(scan);
    }
    const char *found = scan->block + __builtin_ctzll(scan->pending);
    scan->pending &= scan->pending - 1;
    return found;
}

#endif
