#include "build/spelled.h"

#include "base/spelling.h"
#include "build/conflict.h"

static keyless_batch batch_of(const kl_job *job, const keyless_batch *from, const kl_key_block *block) {
    const bool integers = kl_signs_integers(job->options.key_type, job->options.kmer_length);
    return (keyless_batch){block->count, integers ? block->words : NULL, integers ? NULL : block->strings,
                           .is_excluded = from->is_excluded};
}

static bool refuse_key(kl_job *job, keyless_bytes key, uint64_t place) {
    keyless_error error;
    char shown[sizeof error.key];
    kl_quote_key(shown, sizeof shown, key);
    if (job->options.key_type == KEYLESS_KEY_HEX)
        kl_error(&error, KEYLESS_ERROR_KEY, "key %s is not an even number of hex digits, up to %d", shown,
                 KL_LONGEST_HEX_KEY);
    else
        kl_error(&error, KEYLESS_ERROR_KEY, "key %s is not %u of the letters A, C, G and T", shown,
                 job->options.kmer_length);
    memcpy(error.key, shown, sizeof shown);
    error.places[0] = place;
    return kl_fail_with(job, &error);
}

static bool read_keys(kl_job *job, const keyless_batch *batch, size_t begin, size_t end, kl_batch_fn *receive,
                      void *context) {
    kl_key_block block;
    for (size_t first = begin; first < end; first += block.count) {
        kl_read_keys(job->options.key_type, job->options.kmer_length, batch->keys_bytes + first, end - first, &block);
        for (size_t i = 0; block.misspelled && i < block.count; i++)
            if (!block.is_valid[i]) return refuse_key(job, batch->keys_bytes[first + i], kl_place_in(batch, first + i));
        keyless_batch read = batch_of(job, batch, &block);
        read.values_u64 = batch->values_u64 ? batch->values_u64 + first : NULL;
        read.values_bytes = batch->values_bytes ? batch->values_bytes + first : NULL;
        read.places = batch->places ? batch->places + first : NULL;
        read.first_place = batch->first_place + first;
        if (!receive(context, &read)) return false;
    }
    return true;
}

static void drop_misspelled(kl_key_block *block, bool integers) {
    size_t kept = 0;
    for (size_t i = 0; i < block->count; kept += block->is_valid[i++]) {
        if (integers)
            block->words[kept] = block->words[i];
        else
            block->strings[kept] = block->strings[i];
    }
    block->count = kept;
}

// Every k-mer gets its sequence's value and place.
static bool read_sequence(kl_job *job, const keyless_batch *batch, size_t item, kl_batch_fn *receive, void *context) {
    const unsigned k = job->options.kmer_length;
    const keyless_bytes sequence = batch->keys_bytes[item];
    const size_t windows = kl_count_windows(sequence.size, k), most = kl_min(windows, KL_SIGN_BLOCK);
    uint64_t numbers[KL_SIGN_BLOCK], places[KL_SIGN_BLOCK];
    keyless_bytes strings[KL_SIGN_BLOCK];
    for (size_t i = 0, place = kl_place_in(batch, item); i < most; i++) places[i] = place;
    for (size_t i = 0; batch->values_u64 && i < most; i++) numbers[i] = batch->values_u64[item];
    for (size_t i = 0; batch->values_bytes && i < most; i++) strings[i] = batch->values_bytes[item];
    for (size_t first = 0; first < windows; first += KL_SIGN_BLOCK) {
        kl_key_block block;
        kl_read_windows(k, (const uint8_t *)sequence.data + first, windows - first, &block);
        if (block.misspelled) drop_misspelled(&block, k <= KL_LONGEST_INTEGER_KMER);
        keyless_batch read = batch_of(job, batch, &block);
        read.values_u64 = batch->values_u64 ? numbers : NULL;
        read.values_bytes = batch->values_bytes ? strings : NULL;
        read.places = places;
        if (read.count && !receive(context, &read)) return false;
    }
    return true;
}

bool kl_read_spelled(kl_job *job, const keyless_batch *batch, size_t begin, size_t end, kl_batch_fn *receive,
                     void *context) {
    if (!batch->are_sequences) return read_keys(job, batch, begin, end, receive, context);
    for (size_t item = begin; item < end; item++)
        if (!read_sequence(job, batch, item, receive, context)) return false;
    return true;
}
