// Cells: the check bits and the value that a table holds for a key, and packed arrays of them.
#ifndef KL_READ_CELL_H
#define KL_READ_CELL_H

#include "read/hash.h"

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
