// Look-ups in a `ribbon`; see ribbon.h.
#include "methods/batch.h"
#include "methods/ribbon_product.h"

KL_INLINE const kl_ribbon *ribbon_of(const kl_reader *reader) { return &((const kl_ribbon_reader *)reader)->ribbon; }

// `widest` is the widest cell that a set of look-ups serves. Those for 1 and 8 bits serve no other.
KL_INLINE uint64_t group_bytes_of(const kl_reader *reader, unsigned widest) {
    return kl_ribbon_group_bytes(widest == 1 || widest == 8 ? widest : reader->cell.bits);
}

KL_INLINE kl_answer read_cell(const kl_reader *reader, kl_signature signature, const uint8_t *start, unsigned widest) {
    const kl_cell_format *format = &reader->cell;
    const uint64_t group_bytes = group_bytes_of(reader, widest), coefficients = kl_ribbon_coefficients(signature);
    if (widest > 16)
        return kl_answer_from_cell(
            format, signature,
            (kl_cell){kl_ribbon_product(start, group_bytes, coefficients, 0, format->check_bits),
                      kl_ribbon_product(start, group_bytes, coefficients, format->check_bits, format->value_bits)});
    const uint64_t bits = widest == 1   ? kl_ribbon_product_1(start, coefficients)
                          : widest <= 8 ? kl_ribbon_product_8(start, group_bytes, coefficients)
                                        : kl_ribbon_product_16(start, group_bytes, coefficients);
    return kl_answer_from_cell(format, signature, (kl_cell){bits, bits >> format->check_bits});
}

KL_INLINE void start_probe(const kl_reader *reader, kl_probe *probe, unsigned widest) {
    const uint8_t *start = probe->at = kl_ribbon_start(ribbon_of(reader), KL_RIBBON_ENTRY_BYTES,
                                                       group_bytes_of(reader, widest), probe->signature.high);
    const uint64_t size = KL_RIBBON_SPAN * group_bytes_of(reader, widest); // 0 for cells of no bits
    __builtin_prefetch(start);
    for (uint64_t at = KL_CACHE_LINE; widest > 16 && at < size; at += KL_CACHE_LINE) __builtin_prefetch(start + at);
    if (widest == 16) __builtin_prefetch(start + KL_CACHE_LINE);
    __builtin_prefetch(start + size - 1);
}

#define DEFINE_WIDTH(name, widest)                                                                                     \
    KL_INLINE kl_answer answer_##widest(const kl_reader *reader, kl_signature signature) {                             \
        return read_cell(                                                                                              \
            reader, signature,                                                                                         \
            kl_ribbon_start(ribbon_of(reader), KL_RIBBON_ENTRY_BYTES, group_bytes_of(reader, widest), signature.high), \
            widest);                                                                                                   \
    }                                                                                                                  \
    KL_INLINE void start_##widest(const kl_reader *reader, kl_probe *probe) { start_probe(reader, probe, widest); }    \
    KL_INLINE kl_answer finish_##widest(const kl_reader *reader, const kl_probe *probe) {                              \
        return read_cell(reader, probe->signature, probe->at, widest);                                                 \
    }                                                                                                                  \
    KL_DEFINE_PIPELINE(many_##widest, kl_ribbon_reader, start_##widest, finish_##widest)                               \
    KL_DEFINE_LOOKUPS(name, answer_##widest, many_##widest)

DEFINE_WIDTH(kl_ribbon_1_lookups, 1);
DEFINE_WIDTH(kl_ribbon_7_lookups, 7);
DEFINE_WIDTH(kl_ribbon_8_lookups, 8);
DEFINE_WIDTH(kl_ribbon_16_lookups, 16);
DEFINE_WIDTH(kl_ribbon_wide_lookups, 128);
