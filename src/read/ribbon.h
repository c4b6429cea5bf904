// Look-ups in a `ribbon`; ribbon_layout.h has the idea.
#ifndef KL_READ_RIBBON_H
#define KL_READ_RIBBON_H

#include "read/batch.h"
#include "read/ribbon_layout.h"

typedef struct kl_ribbon_reader {
    kl_reader base;
    kl_ribbon ribbon;
} kl_ribbon_reader;

// By the widest cell that each serves. Those for 1 and 8 bits serve no narrower one, and the last has only check bits
// and fewer than 2^32 groups.
enum { KL_RIBBON_ANY, KL_RIBBON_1, KL_RIBBON_7, KL_RIBBON_8, KL_RIBBON_16, KL_RIBBON_32, KL_RIBBON_CHECK_8 };
#define KL_RIBBON_VARIANTS(X, ...)                                                                                     \
    X(KL_RIBBON_CHECK_8, KL_IN_CONTAINS, __VA_ARGS__)                                                                  \
    X(KL_RIBBON_1, 0, __VA_ARGS__)                                                                                     \
    X(KL_RIBBON_7, 0, __VA_ARGS__)                                                                                     \
    X(KL_RIBBON_8, 0, __VA_ARGS__)                                                                                     \
    X(KL_RIBBON_16, 0, __VA_ARGS__) X(KL_RIBBON_32, 0, __VA_ARGS__) X(KL_RIBBON_ANY, 0, __VA_ARGS__)

KL_INLINE unsigned kl_widest_cell(unsigned variant) {
    const uint8_t bits[] = {128, 1, 7, 8, 16, 32, 8};
    return bits[variant];
}

static inline int kl_open_ribbon(kl_reader *reader, const kl_image *image) {
    const unsigned bits = reader->cell.bits;
    const uint64_t group_bytes = kl_ribbon_group_bytes(bits);
    kl_parts_view view;
    if (!kl_open_bodies(&view, image) || !view.root.parameter || view.root.parameter > UINT16_MAX ||
        !kl_open_directory(&view, image, view.root.parameter * KL_RIBBON_ENTRY_BYTES) ||
        view.root.body_bytes < KL_RIBBON_SPAN * group_bytes)
        return KL_UNSOUND;
    ((kl_ribbon_reader *)reader)->ribbon =
        (kl_ribbon){view.directory, view.bodies, view.root.parameter << view.root.part_bits,
                    bits ? view.root.body_bytes / group_bytes - KL_RIBBON_SPAN : 0};
    if (bits == 8) return reader->cell.value_bits ? KL_RIBBON_8 : KL_RIBBON_CHECK_8;
    return bits == 1    ? KL_RIBBON_1
           : bits < 8   ? KL_RIBBON_7
           : bits <= 16 ? KL_RIBBON_16
           : bits <= 32 ? KL_RIBBON_32
                        : KL_RIBBON_ANY;
}

KL_INLINE const kl_ribbon *kl_ribbon_of(const kl_reader *reader) { return &((const kl_ribbon_reader *)reader)->ribbon; }

KL_INLINE uint64_t kl_group_bytes_of(const kl_reader *reader, unsigned widest) {
    return kl_ribbon_group_bytes(widest == 1 || widest == 8 ? widest : reader->cell.bits);
}

KL_INLINE kl_cell kl_read_ribbon_cell(const kl_reader *reader, const uint8_t *start, uint64_t coefficients,
                                      unsigned widest) {
    const kl_cell_format *format = &reader->cell;
    const uint64_t group_bytes = kl_group_bytes_of(reader, widest);
    if (widest > 64)
        return (kl_cell){kl_ribbon_product(start, group_bytes, coefficients, 0, format->check_bits),
                         kl_ribbon_product(start, group_bytes, coefficients, format->check_bits, format->value_bits)};
    const uint64_t bits = kl_ribbon_product_up_to(widest, start, group_bytes, coefficients);
    return (kl_cell){bits, bits >> format->check_bits};
}

KL_INLINE kl_answer kl_ribbon_find(const kl_reader *reader, kl_signature signature, unsigned variant) {
    const unsigned widest = kl_widest_cell(variant);
    const uint8_t *start =
        kl_ribbon_start(kl_ribbon_of(reader), KL_RIBBON_ENTRY_BYTES, kl_group_bytes_of(reader, widest), signature.high);
    const kl_cell cell = kl_read_ribbon_cell(reader, start, kl_ribbon_coefficients(signature), widest);
    if (variant == KL_RIBBON_CHECK_8)
        return kl_answer_if((uint8_t)cell.check == (uint8_t)kl_check_word(signature), reader->cell.value_base);
    if (!reader->cell.check_bits)
        return (kl_answer){(cell.value & reader->cell.value_mask) + reader->cell.value_base, true};
    return kl_answer_from_cell(&reader->cell, kl_check_word(signature), cell);
}

// ---- Batches: a block's equations are worked out in vectors, and fetched while the block before is read ----

// Few enough that memory is still busy with one block while the next is worked out.
enum { KL_RIBBON_BLOCK = KL_PIPELINE_DEPTH };

typedef struct kl_equations {
    uint64_t starts_at[KL_RIBBON_BLOCK], coefficients[KL_RIBBON_BLOCK], check_words[KL_RIBBON_BLOCK];
} kl_equations;

// NOLINTBEGIN(clang-analyzer-core.*): the arrays are filled as far as they are read
KL_INLINE void kl_find_equations(const kl_reader *reader, kl_query block, uint64_t group_bytes, kl_equations *found) {
    const kl_ribbon *ribbon = kl_ribbon_of(reader);
    uint64_t bins[KL_RIBBON_BLOCK], *const entries = found->starts_at;
    for (size_t i = 0; i < block.count; i += KL_LANES) {
        const kl_signature_lanes signatures = kl_query_some_lanes(reader, block, i);
        kl_lanes bin;
        kl_put_lanes(entries + i, kl_ribbon_entry_lanes(signatures.high, kl_all_lanes(ribbon->segments),
                                                        KL_RIBBON_ENTRY_BYTES, &bin));
        kl_put_lanes(bins + i, bin);
        kl_put_lanes(found->coefficients + i, kl_ribbon_coefficient_lanes(signatures));
        kl_put_lanes(found->check_words + i, reader->cell.check_bits ? kl_check_lanes(signatures) : bin);
    }
    kl_gather(ribbon->directory, entries, block.count, entries);
    for (size_t i = 0; i < block.count; i += KL_LANES)
        kl_put_lanes(entries + i, kl_ribbon_start_lanes(kl_load_lanes(entries + i), KL_RIBBON_ENTRY_BYTES,
                                                        kl_load_lanes(bins + i), kl_all_lanes(ribbon->last_start)) *
                                      group_bytes);
}

KL_INLINE kl_answer kl_read_equation(const kl_reader *reader, const kl_equations *found, size_t i, unsigned widest) {
    return kl_answer_from_cell(&reader->cell, found->check_words[i],
                               kl_read_ribbon_cell(reader, kl_ribbon_of(reader)->groups + found->starts_at[i],
                                                   found->coefficients[i], widest));
}

KL_INLINE void kl_read_equations_ahead(const kl_reader *reader, kl_query query, unsigned widest) {
    const uint64_t group_bytes = kl_group_bytes_of(reader, widest);
    const uint8_t *const groups = kl_ribbon_of(reader)->groups;
    kl_equations blocks[2];
    kl_query last = {0};
    for (size_t first = 0, turn = 0; first < query.count || last.count; first += KL_RIBBON_BLOCK, turn ^= 1) {
        const kl_query next = kl_query_slice(query, kl_min(first, query.count), KL_RIBBON_BLOCK);
        const kl_equations *const fetched = &blocks[!turn];
        kl_find_equations(reader, next, group_bytes, &blocks[turn]);
        size_t i = 0;
        for (; i < kl_min(next.count, last.count); i++) {
            kl_prefetch_equation(groups + blocks[turn].starts_at[i], KL_RIBBON_SPAN * group_bytes, widest);
            kl_deliver(query, first - KL_RIBBON_BLOCK + i, kl_read_equation(reader, fetched, i, widest));
        }
        for (size_t j = i; j < next.count; j++)
            kl_prefetch_equation(groups + blocks[turn].starts_at[j], KL_RIBBON_SPAN * group_bytes, widest);
        for (; i < last.count; i++) kl_deliver(last, i, kl_read_equation(reader, fetched, i, widest));
        last = next;
    }
}
// NOLINTEND(clang-analyzer-core.*)

// It works on a copy of the reader, which the answers cannot overwrite, and has a loop of its own for filters.
KL_INLINE void kl_ribbon_find_many(const kl_reader *reader, kl_query query, unsigned variant) {
    const unsigned widest = kl_widest_cell(variant);
    const kl_ribbon_reader copy = *(const kl_ribbon_reader *)reader;
    if (!query.values && query.found)
        kl_read_equations_ahead(&copy.base, (kl_query){query.keys, query.is_signed, query.count, NULL, query.found},
                                widest);
    else
        kl_read_equations_ahead(&copy.base, query, widest);
}

#endif
