#include "records/decode.h"

#include "read/encoding.h"
#include "records/intake.h"

#include <inttypes.h>

typedef struct decoder {
    kl_job *job;
    kl_profile *profile;
    const keyless_batch *batch;
    kl_batch_fn *receive;
    void *context;
    bool gives_integers;
    kl_key_block block;
} decoder;

// The block's keys from `begin` to `end`, with no values or places yet.
static keyless_batch batch_of(const decoder *self, size_t begin, size_t end) {
    return (keyless_batch){end - begin, self->gives_integers ? self->block.words + begin : NULL,
                           self->gives_integers ? NULL : self->block.strings + begin,
                           .is_excluded = self->batch->is_excluded};
}

// Passes on a run of valid keys. The block's first key is the batch's item `first`.
static bool pass_run(const decoder *self, size_t first, size_t begin, size_t end) {
    const keyless_batch keys = batch_of(self, begin, end);
    keyless_batch run = kl_slice_batch(self->batch, first + begin, keys.count);
    run.keys_u64 = keys.keys_u64;
    run.keys_bytes = keys.keys_bytes;
    if (self->job->options.key_type == KEYLESS_KEY_HEX) kl_profile_hex_lengths(self->profile, &run);
    return !run.count || self->receive(self->context, &run);
}

static bool fail_malformed(const decoder *self, unsigned length, size_t item) {
    const keyless_batch *batch = self->batch;
    keyless_error error;
    if (batch->keys_bytes)
        kl_malformed_error(&error, self->job->options.key_type, length, batch->keys_bytes[item], 0);
    else
        kl_error(&error, KEYLESS_ERROR_KEY, "key %" PRIu64 " is not a packed k-mer of %u bases, which has %u bits",
                 batch->keys_u64[item], length, 2 * length);
    error.places[0] = kl_place_in(batch, item);
    return kl_fail_with(self->job, &error);
}

static bool read_keys(decoder *self) {
    const keyless_options *options = &self->job->options;
    const unsigned length = options->hex_digits == KEYLESS_ANY_DIGITS ? 0 : options->hex_digits + options->kmer_length;
    const keyless_bytes *keys = self->batch->keys_bytes;
    kl_key_block *block = &self->block;
    for (size_t first = 0, end = self->batch->count; first < end; first += block->count) {
        if (keys)
            kl_read_keys(options->key_type, length, keys + first, end - first, block);
        else
            kl_read_packed_kmers(length, self->batch->keys_u64 + first, end - first, block);
        size_t run = 0;
        for (size_t i = 0; block->malformed && i < block->count; i++) {
            if (block->is_valid[i]) continue;
            if (!options->skip_invalid) return fail_malformed(self, length, first + i);
            if (!pass_run(self, first, run, i)) return false;
            run = i + 1;
        }
        self->profile->skipped += block->malformed;
        if (!pass_run(self, first, run, block->count)) return false;
    }
    return true;
}

static void drop_malformed(kl_key_block *block, bool integers) {
    size_t kept = 0;
    for (size_t i = 0; i < block->count; kept += block->is_valid[i++]) {
        if (integers)
            block->words[kept] = block->words[i];
        else
            block->strings[kept] = block->strings[i];
    }
    block->count = kept;
}

// Every k-mer gets its sequence's value and place. Blocks are half of the usual size, to keep the stack small.
static KL_NOINLINE bool read_sequence(decoder *self, size_t item) {
    enum { BLOCK = KL_SIGN_BLOCK / 2, BLOCKS_PER_REPORT = 256 };
    const keyless_batch *batch = self->batch;
    const unsigned k = self->job->options.kmer_length;
    const keyless_bytes sequence = batch->keys_bytes[item];
    const size_t windows = kl_count_windows(sequence.size, k), most = kl_min(windows, BLOCK);
    uint64_t places[BLOCK];
    union {
        uint64_t numbers[BLOCK];
        keyless_bytes strings[BLOCK];
    } values;
    for (size_t i = 0, place = kl_place_in(batch, item); i < most; i++) places[i] = place;
    for (size_t i = 0; batch->values_u64 && i < most; i++) values.numbers[i] = batch->values_u64[item];
    for (size_t i = 0; batch->values_bytes && i < most; i++) values.strings[i] = batch->values_bytes[item];
    self->profile->short_sequences += !windows;
    for (size_t first = 0; first < windows; first += BLOCK) {
        kl_key_block *block = &self->block;
        kl_read_windows(k, (const uint8_t *)sequence.data + first, kl_min(windows - first, BLOCK), block);
        self->profile->skipped += block->malformed;
        if (block->malformed) drop_malformed(block, self->gives_integers);
        keyless_batch kmers = batch_of(self, 0, block->count);
        kmers.values_u64 = batch->values_u64 ? values.numbers : NULL;
        kmers.values_bytes = batch->values_bytes ? values.strings : NULL;
        kmers.places = places;
        if (kmers.count && !self->receive(self->context, &kmers)) return false;
        // A whole chromosome takes seconds, so the build may be cancelled within it.
        const bool is_due = (first / BLOCK + item + 1) % BLOCKS_PER_REPORT == 0;
        if (is_due && !kl_advance(self->job, 0)) return false;
    }
    return true;
}

bool kl_decode_batch(kl_job *job, kl_profile *profile, const keyless_batch *batch, kl_batch_fn *receive,
                     void *context) {
    decoder self; // an initializer would clear the block too
    self.job = job;
    self.profile = profile;
    self.batch = batch;
    self.receive = receive;
    self.context = context;
    self.gives_integers = kl_signs_integers(job->options.key_type, job->options.kmer_length);
    if (!batch->are_sequences) return read_keys(&self);
    for (size_t item = 0; item < batch->count; item++)
        if (!read_sequence(&self, item)) return false;
    return true;
}
