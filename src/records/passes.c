#include "records/passes.h"

#include "read/encoding.h"
#include "records/add.h"
#include "table/table.h"

static bool check_floats_fit(kl_job *job, kl_block block) {
    for (size_t i = block.first; i < block.first + block.count; i++)
        if (!kl_dtype_holds(job->options.value_dtype, KEYLESS_VALUE_FLOAT, block.batch->values_u64[i]))
            return kl_fail_dtype(job);
    return true;
}

bool kl_check_values_fit(keyless_builder *builder, kl_block block) {
    const keyless_options *options = &builder->job.options;
    if (options->counts_records) return true;
    if (options->value_dtype == KEYLESS_DTYPE_FLOAT16 || options->value_dtype == KEYLESS_DTYPE_FLOAT32)
        return check_floats_fit(&builder->job, block);
    if (!options->is_mutable) return true;
    const kl_cell_format cell = kl_mutable_cell(0, options->value_type, options->value_bits);
    for (size_t i = block.first; i < block.first + block.count; i++) {
        if (block.batch->values_u64[i] - cell.value_base <= cell.value_mask) continue;
        keyless_error error;
        kl_misfit_error(&error, block.batch->values_u64[i], options->value_type, cell.value_bits);
        error.places[0] = kl_place_in(block.batch, i);
        return kl_fail_with(&builder->job, &error);
    }
    return true;
}

bool kl_store_block(void *context, kl_block block) {
    kl_store *store = context;
    return store->overflowed || kl_store_add(store, block.writer, block.records, block.count);
}

static bool keep_records(void *context, kl_block block) {
    keyless_builder *builder = context;
    if (!kl_check_values_fit(builder, block)) return false;
    if (block.batch->is_excluded) builder->excluded += block.count;
    kl_writer *writer = &builder->writers[block.writer];
    writer->values =
        kl_join_ranges(writer->values, kl_range_of(block.records, block.count, builder->shape, &builder->job.options));
    return builder->retention != KL_KEEPS_RECORDS || kl_store_block(&builder->store, block);
}

bool kl_begin_first_pass(keyless_builder *builder) {
    builder->pass = (kl_pass){keep_records, builder, KL_ALL_HASHES, .logs_values = true};
    return (builder->retention != KL_KEEPS_RECORDS || kl_store_start(&builder->store)) &&
           kl_begin_phase(&builder->job, "reading", builder->source.expected);
}

static bool run_pass(keyless_builder *builder, kl_pass pass, uint64_t *count, uint64_t *digest) {
    builder->pass = pass;
    builder->added = 0;
    keyless_error error = {.message = "the source failed", .places = {KEYLESS_UNKNOWN_PLACE, KEYLESS_UNKNOWN_PLACE}};
    if (builder->source.read) error.status = builder->source.read(builder->source.context, builder, &error);
    builder->pass.take = NULL;
    *count = *digest = 0;
    for (unsigned i = 0; i < builder->writer_count; i++) {
        *digest += builder->writers[i].digest;
        *count += builder->writers[i].records;
        builder->writers[i].digest = builder->writers[i].records = 0;
    }
    return error.status ? kl_fail_with(&builder->job, &error) : !kl_is_stopped(&builder->job);
}

// The caller's arrays will be read again, and their values are all that there is to learn from them now.
static bool read_values(keyless_builder *builder, const keyless_batch *arrays) {
    if (!kl_check_batch(builder, arrays)) return false;
    builder->count = arrays->count;
    if (arrays->keys_bytes) kl_profile_delimiters(&builder->writers[0].profile, arrays->keys_bytes, arrays->count);
    if (!arrays->values_u64) return true;
    builder->writers[0].values = kl_range_of_values(arrays->values_u64, arrays->count, 1, &builder->job.options);
    return kl_check_values_fit(builder, (kl_block){.count = arrays->count, .batch = arrays});
}

bool kl_end_first_pass(keyless_builder *builder) {
    const keyless_batch *arrays = builder->arrays;
    const bool needs_keys = !arrays || builder->retention == KL_KEEPS_RECORDS ||
                            kl_is_encoded(builder->job.options.key_type) ||
                            (builder->shape.has_value && !arrays->values_u64);
    if (needs_keys ? !run_pass(builder, builder->pass, &builder->count, &builder->digest)
                   : !read_values(builder, arrays))
        return false;
    builder->values = KL_NO_VALUES;
    for (unsigned i = 0; i < builder->writer_count; i++)
        builder->values = kl_join_ranges(builder->values, builder->writers[i].values);
    if (builder->store.overflowed) kl_store_free(&builder->store);
    builder->profile = kl_gather_profile(builder);
    return kl_judge_input(&builder->job, &builder->profile, builder->count);
}

kl_profile kl_gather_profile(const keyless_builder *builder) {
    kl_profile profile = {.skipped = builder->skipped};
    for (unsigned i = 0; i < builder->writer_count; i++) kl_join_profiles(&profile, &builder->writers[i].profile);
    return profile;
}

bool kl_store_source(keyless_builder *builder) {
    if (builder->retention != KL_READS_AGAIN || builder->job.options.no_spill) return true;
    return kl_store_start(&builder->store) && kl_begin_phase(&builder->job, "reading again", 0) &&
           kl_read_again(builder, KL_ALL_HASHES, kl_store_block, &builder->store);
}

bool kl_read_source(keyless_builder *builder, kl_pass_fn *pass, void *context) {
    uint64_t count, digest;
    return run_pass(builder, (kl_pass){pass, context, KL_ALL_HASHES, .leaves_strings = true}, &count, &digest);
}

bool kl_read_again(keyless_builder *builder, kl_hash_range range, kl_pass_fn *pass, void *context) {
    uint64_t count, digest;
    if (!run_pass(builder, (kl_pass){pass, context, .range = range}, &count, &digest)) return false;
    return builder->arrays || (count == builder->count && digest == builder->digest) || kl_fail_changed(&builder->job);
}
