// Look-ups in a `ribbon`; see ribbon.h.
#include "read/batch.h"
#include "read/ribbon_product.h"

KL_INLINE const kl_ribbon *ribbon_of(const kl_reader *reader) { return &((const kl_ribbon_reader *)reader)->ribbon; }

// `widest` is the widest cell that a set of look-ups serves. Those for 1 and 8 bits serve no other.
KL_INLINE uint64_t group_bytes_of(const kl_reader *reader, unsigned widest) {
    return kl_ribbon_group_bytes(widest == 1 || widest == 8 ? widest : reader->cell.bits);
}

KL_INLINE kl_cell read_cell(const kl_reader *reader, const uint8_t *start, uint64_t coefficients, unsigned widest) {
    const kl_cell_format *format = &reader->cell;
    const uint64_t group_bytes = group_bytes_of(reader, widest);
    if (widest > 64)
        return (kl_cell){kl_ribbon_product(start, group_bytes, coefficients, 0, format->check_bits),
                         kl_ribbon_product(start, group_bytes, coefficients, format->check_bits, format->value_bits)};
    const uint64_t bits = kl_ribbon_product_up_to(widest, start, group_bytes, coefficients);
    return (kl_cell){bits, bits >> format->check_bits};
}

KL_INLINE kl_answer find(const kl_reader *reader, kl_signature signature, unsigned widest) {
    const uint8_t *start =
        kl_ribbon_start(ribbon_of(reader), KL_RIBBON_ENTRY_BYTES, group_bytes_of(reader, widest), signature.high);
    const kl_cell cell = read_cell(reader, start, kl_ribbon_coefficients(signature), widest);
    if (!reader->cell.check_bits)
        return (kl_answer){(cell.value & reader->cell.value_mask) + reader->cell.value_base, true};
    return kl_answer_from_cell(&reader->cell, kl_check_word(signature), cell);
}

// ---- Batches: a block's equations are worked out in vectors, and fetched while the block before is read ----

// Few enough that memory is still busy with one block while the next is worked out.
enum { BLOCK = KL_PIPELINE_DEPTH };

typedef struct equations {
    uint64_t starts_at[BLOCK], coefficients[BLOCK], check_words[BLOCK];
} equations;

// NOLINTBEGIN(clang-analyzer-core.*): the arrays are filled as far as they are read
KL_INLINE void find_equations(const kl_reader *reader, kl_query block, uint64_t group_bytes, equations *found) {
    const kl_ribbon *ribbon = ribbon_of(reader);
    uint64_t bins[BLOCK], *const entries = found->starts_at;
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

KL_INLINE kl_answer read_equation(const kl_reader *reader, const equations *found, size_t i, unsigned widest) {
    return kl_answer_from_cell(
        &reader->cell, found->check_words[i],
        read_cell(reader, ribbon_of(reader)->groups + found->starts_at[i], found->coefficients[i], widest));
}

KL_INLINE void find_all(const kl_reader *reader, kl_query query, unsigned widest) {
    const uint64_t group_bytes = group_bytes_of(reader, widest);
    const uint8_t *const groups = ribbon_of(reader)->groups;
    equations blocks[2];
    kl_query last = {0};
    for (size_t first = 0, turn = 0; first < query.count || last.count; first += BLOCK, turn ^= 1) {
        const kl_query next = kl_query_slice(query, kl_min(first, query.count), BLOCK);
        const equations *const fetched = &blocks[!turn];
        find_equations(reader, next, group_bytes, &blocks[turn]);
        size_t i = 0;
        for (; i < kl_min(next.count, last.count); i++) {
            kl_prefetch_equation(groups + blocks[turn].starts_at[i], KL_RIBBON_SPAN * group_bytes, widest);
            kl_deliver(query, first - BLOCK + i, read_equation(reader, fetched, i, widest));
        }
        for (size_t j = i; j < next.count; j++)
            kl_prefetch_equation(groups + blocks[turn].starts_at[j], KL_RIBBON_SPAN * group_bytes, widest);
        for (; i < last.count; i++) kl_deliver(last, i, read_equation(reader, fetched, i, widest));
        last = next;
    }
}
// NOLINTEND(clang-analyzer-core.*)

// It works on a copy of the reader, which the answers cannot overwrite, and has a loop of its own for filters.
KL_INLINE void find_many(const kl_reader *reader, kl_query query, unsigned widest) {
    const kl_ribbon_reader copy = *(const kl_ribbon_reader *)reader;
    if (!query.values && query.found)
        find_all(&copy.base, (kl_query){query.keys, query.is_signed, query.count, NULL, query.found}, widest);
    else
        find_all(&copy.base, query, widest);
}

#define DEFINE_WIDTH(name, widest)                                                                                     \
    KL_INLINE kl_answer answer_##widest(const kl_reader *reader, kl_signature signature) {                             \
        return find(reader, signature, widest);                                                                        \
    }                                                                                                                  \
    static void many_##widest(const kl_reader *reader, kl_query query) { find_many(reader, query, widest); }           \
    KL_DEFINE_LOOKUPS(name, answer_##widest, many_##widest)

DEFINE_WIDTH(kl_ribbon_1_lookups, 1);
DEFINE_WIDTH(kl_ribbon_7_lookups, 7);
DEFINE_WIDTH(kl_ribbon_8_lookups, 8);
DEFINE_WIDTH(kl_ribbon_16_lookups, 16);
DEFINE_WIDTH(kl_ribbon_32_lookups, 32);
DEFINE_WIDTH(kl_ribbon_wide_lookups, 128);
