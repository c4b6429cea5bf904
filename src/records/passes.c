#include "records/passes.h"

#include "read/encoding.h"
#include "records/add.h"

// Whether a double is also a float with this many bits after the point, and this greatest exponent.
static bool is_narrow_float(uint64_t bits, int precision, int greatest_exponent) {
    const int exponent = (int)(bits >> 52 & 0x7ff) - 1023, least_exponent = 1 - greatest_exponent;
    if (bits << 1 == 0 || exponent == 1024) return true; // zero, infinite or not a number
    if (exponent < least_exponent) precision -= least_exponent - exponent;
    return exponent <= greatest_exponent && precision >= 0 && !(bits & kl_low_mask(52 - (unsigned)precision));
}

static bool check_floats_fit(kl_job *job, kl_block piece) {
    const bool is_half = job->options.value_dtype == KEYLESS_DTYPE_FLOAT16;
    for (size_t i = piece.first; i < piece.first + piece.count; i++)
        if (!is_narrow_float(piece.batch->values_u64[i], is_half ? 10 : 23, is_half ? 15 : 127))
            return kl_fail_dtype(job);
    return true;
}

bool kl_check_values_fit(keyless_builder *builder, kl_block piece) {
    const keyless_options *options = &builder->job.options;
    if (options->value_dtype == KEYLESS_DTYPE_FLOAT16 || options->value_dtype == KEYLESS_DTYPE_FLOAT32)
        return check_floats_fit(&builder->job, piece);
    if (!options->is_mutable) return true;
    const kl_cell_format cell = kl_mutable_cell(0, options->value_type, options->value_bits);
    for (size_t i = piece.first; i < piece.first + piece.count; i++) {
        if (piece.batch->values_u64[i] - cell.value_base <= cell.value_mask) continue;
        keyless_error error;
        kl_misfit_error(&error, piece.batch->values_u64[i], options->value_type, cell.value_bits);
        error.places[0] = kl_place_in(piece.batch, i);
        return kl_fail_with(&builder->job, &error);
    }
    return true;
}

bool kl_store_block(void *context, kl_block piece) {
    kl_store *store = context;
    return store->overflowed || kl_store_add(store, piece.lane, piece.records, piece.count);
}

static bool keep_records(void *context, kl_block piece) {
    keyless_builder *builder = context;
    if (!kl_check_values_fit(builder, piece)) return false;
    if (piece.batch->is_excluded) builder->excluded += piece.count;
    kl_adder *lane = &builder->lanes[piece.lane];
    lane->values = kl_join_ranges(
        lane->values, kl_range_of(piece.records, piece.count, builder->shape, builder->job.options.value_type));
    return builder->rereads || kl_store_block(&builder->store, piece);
}

bool kl_begin_first_pass(keyless_builder *builder) {
    builder->range = KL_ALL_HASHES;
    builder->pass = keep_records;
    builder->pass_context = builder;
    return (builder->rereads || kl_store_start(&builder->store)) &&
           kl_begin_phase(&builder->job, "reading", builder->source.expected);
}

static bool run_pass(keyless_builder *builder, kl_hash_range range, kl_pass_fn *pass, void *context, uint64_t *count,
                     uint64_t *digest) {
    builder->range = range;
    builder->pass = pass;
    builder->pass_context = context;
    builder->added = 0;
    keyless_error error = {.message = "the source failed", .places = {KEYLESS_UNKNOWN_PLACE, KEYLESS_UNKNOWN_PLACE}};
    if (builder->source.read) error.status = builder->source.read(builder->source.context, builder, &error);
    builder->pass = NULL;
    *count = *digest = 0;
    for (unsigned i = 0; i < builder->lane_count; i++) {
        *digest += builder->lanes[i].digest;
        *count += builder->lanes[i].records;
        builder->lanes[i].digest = builder->lanes[i].records = 0;
    }
    return error.status ? kl_fail_with(&builder->job, &error) : !builder->job.failed;
}

// The caller's arrays will be read again, and their values are all that there is to learn from them now.
static bool read_values(keyless_builder *builder, const keyless_batch *arrays) {
    if (!kl_check_batch(builder, arrays)) return false;
    builder->count = arrays->count;
    if (arrays->keys_bytes) kl_profile_delimiters(&builder->lanes[0].profile, arrays->keys_bytes, arrays->count);
    if (!arrays->values_u64) return true;
    builder->lanes[0].values =
        kl_range_of_values(arrays->values_u64, arrays->count, 1, builder->job.options.value_type);
    return kl_check_values_fit(builder, (kl_block){.count = arrays->count, .batch = arrays});
}

bool kl_end_first_pass(keyless_builder *builder) {
    const keyless_batch *arrays = builder->is_array ? builder->source.context : NULL;
    const bool needs_keys = !arrays || !builder->rereads || kl_is_encoded(builder->job.options.key_type) ||
                            (builder->shape.has_value && !arrays->values_u64);
    if (needs_keys ? !run_pass(builder, KL_ALL_HASHES, keep_records, builder, &builder->count, &builder->digest)
                   : !read_values(builder, arrays))
        return false;
    builder->values = KL_NO_VALUES;
    for (unsigned i = 0; i < builder->lane_count; i++)
        builder->values = kl_join_ranges(builder->values, builder->lanes[i].values);
    if (builder->store.overflowed) kl_store_free(&builder->store);
    builder->profile = kl_gather_profile(builder);
    return kl_judge_input(&builder->job, &builder->profile, builder->count);
}

kl_profile kl_gather_profile(const keyless_builder *builder) {
    kl_profile profile = {.skipped = builder->skipped};
    for (unsigned i = 0; i < builder->lane_count; i++) kl_join_profiles(&profile, &builder->lanes[i].profile);
    return profile;
}

bool kl_store_source(keyless_builder *builder) {
    if (!builder->rereads || builder->in_quarters || builder->job.options.no_spill) return true;
    return kl_store_start(&builder->store) && kl_begin_phase(&builder->job, "reading again", 0) &&
           kl_read_again(builder, KL_ALL_HASHES, kl_store_block, &builder->store);
}

bool kl_read_source(keyless_builder *builder, kl_pass_fn *pass, void *context) {
    uint64_t count, digest;
    return run_pass(builder, KL_ALL_HASHES, pass, context, &count, &digest);
}

bool kl_read_again(keyless_builder *builder, kl_hash_range range, kl_pass_fn *pass, void *context) {
    uint64_t count, digest;
    if (!run_pass(builder, range, pass, context, &count, &digest)) return false;
    return builder->is_array || (count == builder->count && digest == builder->digest) ||
           kl_fail_changed(&builder->job);
}
