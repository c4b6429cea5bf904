// An ascending list in the code of Elias and Fano: the low bits of each number packed, and the rest in unary.
// Every 64th number's place in the unary bits is sampled.
#ifndef KL_READ_ELIAS_FANO_H
#define KL_READ_ELIAS_FANO_H

#include "read/bits.h"

enum { KL_LIST_SAMPLING = 64 };

// The three sections follow each other in this order, each a whole number of words.
typedef struct kl_list_layout {
    unsigned low_bits;
    uint64_t sample_words, low_words, unary_words;
} kl_list_layout;

// For 1 <= count <= limit numbers, all below `limit`.
KL_INLINE kl_list_layout kl_lay_out_list(uint64_t count, uint64_t limit) {
    const unsigned low_bits = kl_bit_width(limit / count / 2);
    return (kl_list_layout){low_bits, kl_divide_up(count, KL_LIST_SAMPLING), kl_divide_up(count * low_bits, 64),
                            (count + (limit >> low_bits)) / 64 + 1};
}

KL_INLINE uint64_t kl_list_bytes(kl_list_layout layout) {
    return 8 * (layout.sample_words + layout.low_words + layout.unary_words);
}

typedef struct kl_list {
    const uint8_t *samples, *lows, *unary;
    uint64_t unary_words, largest;
    unsigned low_bits;
} kl_list;

KL_INLINE kl_list kl_view_list(const uint8_t *bytes, kl_list_layout layout, uint64_t limit) {
    const uint8_t *lows = bytes + 8 * layout.sample_words;
    return (kl_list){bytes, lows, lows + 8 * layout.low_words, layout.unary_words, limit - 1, layout.low_bits};
}

KL_INLINE void kl_prefetch_list(const kl_list *list, uint64_t index) {
    __builtin_prefetch(list->samples + index / KL_LIST_SAMPLING * 8);
    __builtin_prefetch(list->lows + index * list->low_bits / 8);
}

// The second step of a prefetch, once the sample has arrived.
KL_INLINE void kl_prefetch_unary(const kl_list *list, uint64_t index) {
    const uint64_t word = kl_load_word(list->samples, index / KL_LIST_SAMPLING) / 64;
    __builtin_prefetch(list->unary + 8 * kl_min(word, list->unary_words));
    __builtin_prefetch(list->unary + 8 * kl_min(word + 3, list->unary_words)); // 64 numbers take up to 192 bits
}

// The result is below the limit whatever the bytes hold.
KL_INLINE uint64_t kl_list_at(const kl_list *list, uint64_t index) {
    const uint64_t low_at = index * list->low_bits;
    const uint64_t low = kl_load(list->lows + low_at / 8) >> low_at % 8 & kl_low_mask(list->low_bits);
    const uint64_t sample = kl_load_word(list->samples, index / KL_LIST_SAMPLING);
    uint64_t wanted = UINT64_MAX << sample % 64;
    unsigned rank = index % KL_LIST_SAMPLING;
    for (uint64_t at = sample / 64; at < list->unary_words; at++, wanted = UINT64_MAX) {
        const uint64_t word = kl_load_word(list->unary, at) & wanted;
        if (rank < kl_count_ones(word))
            // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): kl_lay_out_list gives fewer than 64 low bits
            return kl_min((at * 64 + kl_select_one(word, rank) - index) << list->low_bits | low, list->largest);
        rank -= kl_count_ones(word);
    }
    return list->largest;
}

#endif
