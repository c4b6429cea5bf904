// What methods are given to solve: the records of one part, and the cell that each should get.
#ifndef KL_READ_RECORD_H
#define KL_READ_RECORD_H

#include "os/memory.h"
#include "read/hash.h"

// A record is up to four words: the signature's high half, its low half for strings, a value, and a place.
typedef struct kl_shape {
    unsigned words;
    bool wide, has_value, has_place;
} kl_shape;

enum { KL_MOST_RECORD_WORDS = 4 };

KL_INLINE kl_shape kl_make_shape(bool wide, bool has_value, bool has_place) {
    return (kl_shape){1u + wide + has_value + has_place, wide, has_value, has_place};
}

KL_INLINE unsigned kl_value_word(kl_shape shape) { return 1u + shape.wide; }
KL_INLINE unsigned kl_place_word(kl_shape shape) { return shape.words - 1; }

KL_INLINE kl_signature kl_record_signature(const uint64_t *record, kl_shape shape) {
    return (kl_signature){record[0], shape.wide ? record[1] : 0};
}

KL_INLINE uint64_t kl_record_value(const uint64_t *record, kl_shape shape) {
    return shape.has_value ? record[kl_value_word(shape)] : 0;
}

KL_INLINE void kl_copy_record(uint64_t *to, const uint64_t *from, unsigned words) {
    to[0] = from[0];
    if (words > 1) to[1] = from[1];
    if (words > 2) to[2] = from[2];
    if (words > 3) to[3] = from[3];
}

// The records whose signatures start with the bits of `index`, in no particular order. No solution may depend on that
// order. A solver may overwrite them.
typedef struct kl_part {
    uint64_t index;
    uint64_t *records;
    size_t count;
    kl_shape shape;
} kl_part;

// The smallest parts that any method asks for average at most this many keys. Their work areas stay in the cache.
enum { KL_PART_KEYS = 1 << 18 };

// The fewest top bits that cut `keys` into parts that average at most `part_keys`.
KL_INLINE unsigned kl_part_bits(uint64_t keys, uint64_t part_keys) {
    return keys ? kl_bit_width((keys - 1) / part_keys) : 0;
}

// No part of distinct keys exceeds this by chance: the margin is at least 20 standard deviations.
KL_INLINE size_t kl_part_capacity(uint64_t keys, unsigned part_bits) {
    return part_bits ? (keys >> part_bits) + (keys >> part_bits) / 32 + 4096 : keys;
}

// A cell is `check_bits` of the key's check word, then `value_bits` of its value minus `value_base`.
typedef struct kl_cell_format {
    unsigned check_bits, value_bits, bits;
    uint64_t check_mask, value_mask, value_base;
} kl_cell_format;

KL_INLINE kl_cell_format kl_make_cell_format(unsigned check_bits, unsigned value_bits, uint64_t value_base) {
    return (kl_cell_format){
        check_bits, value_bits, check_bits + value_bits, kl_low_mask(check_bits), kl_low_mask(value_bits), value_base};
}

// For code that serves only cells with no check: it lets the compiler drop the check.
KL_INLINE kl_cell_format kl_without_check(kl_cell_format format) {
    format.check_bits = 0;
    format.check_mask = 0;
    return format;
}

typedef struct kl_cell {
    uint64_t check, value;
} kl_cell;

KL_INLINE kl_cell kl_make_cell(const kl_cell_format *format, kl_signature signature, uint64_t value) {
    return (kl_cell){kl_check_word(signature) & format->check_mask, (value - format->value_base) & format->value_mask};
}

// Packed cells are followed by padding, because access is by whole words.
enum { KL_CELL_PADDING = 16, KL_ONE_LOAD_BITS = 57 };

KL_INLINE uint64_t kl_packed_bytes(uint64_t count, unsigned bits) { return kl_divide_up(count * bits, 8); }

// The fields may carry stray bits above their widths.
KL_INLINE kl_cell kl_load_cell(const kl_cell_format *format, const uint8_t *cells, uint64_t index) {
    const uint64_t position = index * format->bits;
    if (format->bits <= KL_ONE_LOAD_BITS) {
        const uint64_t word = kl_load(cells + position / 8) >> position % 8;
        return (kl_cell){word, word >> format->check_bits};
    }
    return (kl_cell){kl_load_bits(cells, position), kl_load_bits(cells, position + format->check_bits)};
}

// The XOR of three cells, with stray bits likewise.
KL_INLINE kl_cell kl_xor_cells(const kl_cell_format *format, const uint8_t *cells, uint64_t i, uint64_t j, uint64_t k) {
    if (format->bits <= KL_ONE_LOAD_BITS) {
        const uint64_t word = kl_load_cell(format, cells, i).check ^ kl_load_cell(format, cells, j).check ^
                              kl_load_cell(format, cells, k).check;
        return (kl_cell){word, word >> format->check_bits};
    }
    const kl_cell a = kl_load_cell(format, cells, i), b = kl_load_cell(format, cells, j),
                  c = kl_load_cell(format, cells, k);
    return (kl_cell){a.check ^ b.check ^ c.check, a.value ^ b.value ^ c.value};
}

// XORs a cell into the array. Its fields must have no stray bits.
KL_INLINE void kl_flip_cell(const kl_cell_format *format, uint8_t *cells, uint64_t index, kl_cell cell) {
    const uint64_t position = index * format->bits;
    if (format->bits <= KL_ONE_LOAD_BITS) {
        uint8_t *at = cells + position / 8;
        kl_put(at, kl_load(at) ^ (cell.check | cell.value << format->check_bits) << position % 8);
        return;
    }
    kl_flip_bits(cells, position, cell.check);
    kl_flip_bits(cells, position + format->check_bits, cell.value);
}

KL_INLINE kl_cell kl_trim_cell(const kl_cell_format *format, kl_cell cell) {
    return (kl_cell){cell.check & format->check_mask, cell.value & format->value_mask};
}

#endif
