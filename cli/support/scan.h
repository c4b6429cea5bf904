/* Vectorised scans of text, in the instructions that every CPU of an architecture has. */
#ifndef KEYLESS_CLI_SCAN_H
#define KEYLESS_CLI_SCAN_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SCAN_LANES = 16, SCAN_BLOCK = 64 };

typedef uint8_t byte_vector __attribute__((vector_size(SCAN_LANES)));
typedef int8_t lane_flags __attribute__((vector_size(SCAN_LANES))); /* what a comparison gives: 0 or -1 */

/* Whether the bytes are well-formed UTF-8 with no zero byte, which marks UTF-16 or binary data. */
bool is_text(const char *data, size_t size);

size_t count_byte(const char *data, size_t size, char byte);

static inline byte_vector load_vector(const char *data) {
    byte_vector vector;
    memcpy(&vector, data, sizeof vector);
    return vector;
}

static inline uint64_t load_le64(const void *data) {
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return le64toh(word);
}

/* One bit for each lane. */
static inline uint64_t lane_bits(lane_flags flags) {
#ifdef __SSE2__
    return (unsigned)_mm_movemask_epi8((__m128i)flags);
#else
    const uint64_t top_bits = 0x8080808080808080, gather = 0x0002040810204081;
    uint64_t low = load_le64(&flags) & top_bits, high = load_le64((const char *)&flags + 8) & top_bits;
    return (low * gather >> 56) | (high * gather >> 56) << 8;
#endif
}

/* Visits each occurrence of either of two bytes. It reads up to SCAN_BLOCK bytes past the last one that is asked for.
 */
typedef struct scanner {
    const char *block;
    uint64_t pending; /* the occurrences in `block` that are still to come */
    uint8_t first, second;
} scanner;

static inline uint64_t scanner_match(const scanner *scan) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (int offset = 0; offset < SCAN_BLOCK; offset += SCAN_LANES) {
        byte_vector bytes = load_vector(scan->block + offset);
        bits |= lane_bits((lane_flags)((bytes == scan->first) | (bytes == scan->second))) << offset;
    }
    return bits;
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
