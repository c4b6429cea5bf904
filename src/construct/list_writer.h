// Writes the Elias-Fano list of read/elias_fano.h, a number at a time.
#ifndef KL_CONSTRUCT_LIST_WRITER_H
#define KL_CONSTRUCT_LIST_WRITER_H

#include "read/elias_fano.h"
#include "records/blob.h"

typedef struct kl_list_writer {
    unsigned low_bits;
    uint64_t count;
    kl_window samples, lows, unary;
} kl_list_writer;

// The blob must have zeros for the list at `at`.
static inline void kl_start_list(kl_list_writer *list, kl_blob *blob, uint64_t at, kl_list_layout layout) {
    list->low_bits = layout.low_bits;
    list->count = 0;
    kl_open_window(&list->samples, blob, at, 8 * layout.sample_words, true);
    kl_open_window(&list->lows, blob, at + list->samples.size, 8 * layout.low_words, true);
    kl_open_window(&list->unary, blob, list->lows.begin + list->lows.size, 8 * layout.unary_words, true);
}

static inline bool kl_set_bits(kl_window *window, uint64_t position, uint64_t value) {
    if (!value) return true;
    uint8_t *word = kl_window_at(window, position / 64 * 8, 16);
    if (!word) return false;
    const uint64_t carried = value >> 1 >> (63 - position % 64);
    kl_put(word, kl_load(word) | value << position % 64);
    if (carried) kl_put(word + 8, carried);
    return true;
}

static inline bool kl_add_to_list(kl_list_writer *list, uint64_t number) {
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): kl_lay_out_list gives fewer than 64 low bits
    const uint64_t index = list->count++, position = (number >> list->low_bits) + index;
    if (index % KL_LIST_SAMPLING == 0 && !kl_set_bits(&list->samples, index / KL_LIST_SAMPLING * 64, position))
        return false;
    return kl_set_bits(&list->unary, position, 1) &&
           kl_set_bits(&list->lows, index * list->low_bits, number & kl_low_mask(list->low_bits));
}

static inline bool kl_finish_list(kl_list_writer *list) {
    return kl_close_window(&list->samples) && kl_close_window(&list->lows) && kl_close_window(&list->unary);
}

#endif
