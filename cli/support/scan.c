#include "support/scan.h"

/* Whether a byte is in order depends on the three before it, at most. */
enum { LOOK_BACK = 3 };

/* The bytes that break the rules of UTF-8 (RFC 3629, section 4), and zero bytes. */
static inline lane_flags misplaced_bytes(const char *data) {
    byte_vector byte = load_vector(data), previous = load_vector(data - 1);
    lane_flags must_continue =
        (lane_flags)((previous >= 0xC0) | (load_vector(data - 2) >= 0xE0) | (load_vector(data - 3) >= 0xF0));
    lane_flags continues = (lane_flags)((byte & 0xC0) == 0x80);
    lane_flags never_used = (lane_flags)((byte == 0) | ((byte & 0xFE) == 0xC0) | (byte >= 0xF5));
    lane_flags overlong = (lane_flags)(((previous == 0xE0) & (byte < 0xA0)) | ((previous == 0xF0) & (byte < 0x90)));
    lane_flags surrogate = (lane_flags)((previous == 0xED) & (byte >= 0xA0));
    lane_flags too_large = (lane_flags)((previous == 0xF4) & (byte >= 0x90));
    return (must_continue ^ continues) | never_used | overlong | surrogate | too_large;
}

static inline bool block_is_text(const char *block) {
    lane_flags ascii = (lane_flags)((lane_flags)load_vector(block - LOOK_BACK) > 0);
#pragma GCC unroll 4
    for (int offset = 0; offset < SCAN_BLOCK; offset += VECTOR_BYTES)
        ascii &= (lane_flags)((lane_flags)load_vector(block + offset) > 0);
    if (lane_bits(~ascii) == 0) return true;

    lane_flags misplaced = {0};
    for (int offset = 0; offset < SCAN_BLOCK; offset += VECTOR_BYTES) misplaced |= misplaced_bytes(block + offset);
    return lane_bits(misplaced) == 0;
}

/* Checks a block at either end of the data, through a copy that is padded with spaces. */
static bool edge_is_text(const char *data, size_t size, size_t offset) {
    char padded[LOOK_BACK + SCAN_BLOCK];
    size_t before = offset ? LOOK_BACK : 0;
    size_t within = size - offset < SCAN_BLOCK ? size - offset : SCAN_BLOCK;
    memset(padded, ' ', sizeof padded);
    memcpy(padded + LOOK_BACK - before, data + offset - before, before + within);
    return block_is_text(padded + LOOK_BACK);
}

bool is_text(const char *data, size_t size) {
    if (size == 0) return true;
    if (!edge_is_text(data, size, 0)) return false;
    if (size < SCAN_BLOCK) return true;
    size_t offset = SCAN_BLOCK;
    for (; size - offset >= SCAN_BLOCK; offset += SCAN_BLOCK)
        if (!block_is_text(data + offset)) return false;
    return edge_is_text(data, size, offset); /* even when empty: its padding exposes a sequence that is cut short */
}

size_t count_byte(const char *data, size_t size, char byte) {
    enum { BLOCKS_PER_SUM = UINT8_MAX / (SCAN_BLOCK / VECTOR_BYTES) }; /* so that no lane's count overflows */
    size_t count = 0, offset = 0;
    while (size - offset >= SCAN_BLOCK) {
        byte_vector counts = {0};
        for (int block = 0; block < BLOCKS_PER_SUM && size - offset >= SCAN_BLOCK; block++, offset += SCAN_BLOCK) {
#pragma GCC unroll 4
            for (int lane = 0; lane < SCAN_BLOCK; lane += VECTOR_BYTES)
                counts -= (byte_vector)(load_vector(data + offset + lane) == (uint8_t)byte);
        }
        for (int lane = 0; lane < VECTOR_BYTES; lane++) count += counts[lane];
    }
    for (; offset < size; offset++) count += data[offset] == byte;
    return count;
}
