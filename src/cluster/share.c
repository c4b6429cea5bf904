// A share's life, and unpacking parcels into it.
#include "cluster/share.h"

#include <stdlib.h>

static uint64_t first_hash(uint64_t index, uint64_t shares) {
    return (uint64_t)((((kl_u128)index << 64) + shares - 1) / shares);
}

// The builder's store has its bins spread over all signatures. These put about as many within the share.
static bool narrow_store(keyless_share *share) {
    kl_store *store = &share->builder->store;
    kl_store_free(store);
    store->bits += kl_bit_width(share->shares / 2);
    store->first_bin = kl_bin_of(share->range.first, store->bits);
    store->bins = kl_bin_of(share->range.first + share->range.span, store->bits) - store->first_bin + 1;
    return kl_store_start(store);
}

keyless_status keyless_share_new(const keyless_options *options, uint32_t index, uint32_t shares, uint64_t expected,
                                 keyless_share **result, keyless_error *error) {
    keyless_share *share = *result = calloc(1, sizeof *share);
    if (!share) return kl_out_of_memory(error);
    keyless_status status = kl_new_node(options, (keyless_source){.expected = expected}, &share->builder, error);
    if (share->builder) {
        kl_job *job = &share->builder->job;
        share->message = kl_result_in_memory(job);
        share->pieces = kl_side_blob(job);
        share->parcel_seed = kl_message_seed(job, KL_PARCEL);
        if (kl_check_shares(job, index, shares)) {
            const uint64_t first = first_hash(index, shares);
            share->shares = shares;
            share->range = (kl_hash_range){first, first_hash(index + 1, shares) - first - 1};
            narrow_store(share);
        }
        status = kl_job_status(job, error);
    }
    if (status) {
        keyless_share_free(share);
        *result = NULL;
    }
    return status;
}

void keyless_share_free(keyless_share *share) {
    if (share && share->builder) {
        kl_blob_free(&share->message);
        kl_blob_free(&share->pieces);
        kl_job_release(&share->builder->job, share->pieces_at, share->piece_count * sizeof *share->pieces_at);
        keyless_builder_free(share->builder);
    }
    free(share);
}

// Copies out up to KL_SIGN_BLOCK records, and returns their number: 0 on failure. `strings` is NULL for numbers.
static size_t unpack(keyless_builder *builder, keyless_bytes *parcel, uint64_t *records, keyless_bytes *strings) {
    kl_job *job = &builder->job;
    const size_t words = builder->shape.words, record_bytes = words * sizeof *records;
    size_t count = 0;
    if (!strings) {
        count = kl_clamp(parcel->size / record_bytes, 1, KL_SIGN_BLOCK);
        return kl_take_copy(job, parcel, records, count * record_bytes) ? count : 0;
    }
    for (; parcel->size && count < KL_SIGN_BLOCK; count++, records += words) {
        if (!kl_take_copy(job, parcel, records, record_bytes)) return 0;
        strings[count].size = kl_record_value(records, builder->shape);
        if (!(strings[count].data = kl_take(job, parcel, strings[count].size, 1))) return 0;
    }
    return count;
}

static uint64_t digest_of(const keyless_builder *builder, const uint64_t *records, const keyless_bytes *strings,
                          size_t count) {
    const kl_shape shape = builder->shape;
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++, records += shape.words) {
        const uint64_t value =
            strings ? kl_sign_bytes(strings[i].data, strings[i].size, 0).high : kl_record_value(records, shape);
        digest +=
            shape.has_value ? kl_fold(*records ^ value ^ records[shape.words - 1] * KL_GOLDEN, KL_MIX_2) : *records;
    }
    return digest;
}

static bool add_block(keyless_share *share, unsigned writer, keyless_bytes *parcel) {
    keyless_builder *builder = share->builder;
    kl_job *job = &builder->job;
    const kl_shape shape = builder->shape;
    uint64_t *records = builder->rooms[writer].records, *ids = builder->rooms[writer].values, excluded = 0;
    keyless_bytes room[KL_SIGN_BLOCK], *strings = kl_has_string_values(job->options.value_type) ? room : NULL;
    const size_t count = unpack(builder, parcel, records, strings);
    bool is_astray = false;
    for (size_t i = 0; i < count; i++) is_astray |= records[i * shape.words] - share->range.first > share->range.span;
    if (!count || is_astray) return kl_fail_message(job);
    share->records += count;
    share->digest += digest_of(builder, records, strings, count);
    for (size_t i = 0; job->options.has_exclusions && i < count; i++)
        excluded += !kl_record_value(records + i * shape.words, shape);
    if (excluded) builder->excluded += excluded;
    if (strings) {
        if (!kl_intern(&builder->dictionary, strings, count, ids)) return false;
        for (size_t i = 0; i < count; i++) records[i * shape.words + kl_value_word(shape)] = ids[i];
    }
    return kl_store_add(&builder->store, writer, records, count) &&
           (!builder->store.overflowed || kl_fail(job, KEYLESS_ERROR_MEMORY,
                                                  "a share of the records exceeds the memory budget; raise it, use "
                                                  "more machines, or allow scratch files"));
}

// Returns false for any other parcel.
static bool add_profile(keyless_share *share, keyless_bytes parcel) {
    kl_job *job = &share->builder->job;
    kl_profile profile;
    if (parcel.size != sizeof profile + KL_SEAL_BYTES || share->range.first != 0 ||
        !kl_is_sealed(job, kl_message_seed(job, KL_PROFILE), parcel))
        return false;
    memcpy(&profile, parcel.data, sizeof profile);
    pthread_mutex_lock(&job->lock);
    kl_join_profiles(&share->builder->profile, &profile);
    pthread_mutex_unlock(&job->lock);
    return true;
}

keyless_status keyless_share_add(keyless_share *share, keyless_bytes parcel, keyless_error *error) {
    kl_job *job = &share->builder->job;
    if (share->stage != KL_FILLING) kl_fail(job, KEYLESS_ERROR_ARGUMENT, "the share takes no more parcels");
    if (!kl_is_stopped(job) && !add_profile(share, parcel) && kl_open_message(job, share->parcel_seed, &parcel)) {
        const unsigned writer = kl_take_writer(share->builder);
        while (parcel.size && add_block(share, writer, &parcel)) continue;
        kl_leave_writer(share->builder, writer);
    }
    return kl_job_status(job, error);
}

bool kl_close_share(keyless_share *share, kl_share_stage stage, kl_set *set) {
    keyless_builder *builder = share->builder;
    kl_job *job = &builder->job;
    if (stage <= share->stage) kl_fail(job, KEYLESS_ERROR_ARGUMENT, "a share is surveyed once, and then solved once");
    share->stage = stage;
    job->owner = pthread_self();
    builder->count = share->records;
    const uint64_t scaled = builder->count * share->shares;
    *set = (kl_set){
        job, kl_merged_shape(&job->options), scaled, scaled, &builder->store, .merging = true, .range = &share->range};
    return !kl_is_stopped(job) && kl_blob_clear(&share->message);
}
