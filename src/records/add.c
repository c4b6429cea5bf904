#include "records/add.h"

#include "os/parallel.h"
#include "read/encoding.h"
#include "records/value_log.h"

// A batch is cut into slices of this many records, and shared among threads if it has several.
enum { SLICE_RECORDS = 1 << 16, SHARED_RECORDS = 4 * SLICE_RECORDS };

static void sign_keys(const keyless_builder *builder, kl_block block, kl_selection *kept) {
    const kl_job *job = &builder->job;
    const kl_hash_range range = builder->pass.range;
    const size_t left = block.batch->count - block.first, words = builder->shape.words;
    uint64_t *restrict signatures = builder->rooms[block.writer].signatures;
    if (!builder->shape.wide) {
        kl_select_integers_fn *select = KL_PICK_KERNEL(job->isa, kl_select_integers);
        select(block.batch->keys_u64 + block.first, left, kl_salt(job->options.seed), range,
               words == 1 ? block.records : signatures, kept);
        for (size_t i = 0; words > 1 && i < kept->count; i++) block.records[i * words] = signatures[i];
        return;
    }
    kl_sign_strings_fn *sign = KL_PICK_KERNEL(job->isa, kl_sign_strings);
    sign(block.batch->keys_bytes + block.first, left, job->options.seed, (kl_spread){0}, signatures);
    size_t count = 0;
    uint64_t digest = 0;
    for (size_t i = 0; i < block.count; i++) {
        memcpy(block.records + count * words, signatures + 2 * i, 2 * sizeof *signatures);
        kept->indexes[count] = i;
        count += signatures[2 * i] - range.first <= range.span;
        digest += signatures[2 * i];
    }
    kept->count = count;
    kept->digest = digest;
}

// Turns a block of the batch into the records that the pass wants, and adds to its writer's digest.
static bool make_records(keyless_builder *builder, kl_block *block) {
    const kl_shape shape = builder->shape;
    const keyless_batch *batch = block->batch;
    uint64_t *restrict records = block->records, *restrict made = builder->rooms[block->writer].values;
    kl_selection *restrict kept = &builder->rooms[block->writer].kept;
    kept->wants_indexes = shape.has_value;
    sign_keys(builder, *block, kept);
    const keyless_bytes *strings = batch->values_bytes ? batch->values_bytes + block->first : NULL;
    for (size_t i = 0; strings && builder->pass.leaves_strings && i < block->count; i++) made[i] = strings[i].size;
    if (strings && !builder->pass.leaves_strings && !kl_intern(&builder->dictionary, strings, block->count, made))
        return false;
    if (strings && builder->pass.logs_values && builder->dictionary.is_frozen && !kl_log_values(builder, *block, made))
        return false;
    if (shape.has_value) {
        const bool is_mark = builder->job.options.has_exclusions || batch->is_excluded;
        for (size_t i = 0; is_mark && i < block->count; i++) made[i] = !batch->is_excluded;
        const uint64_t *values = batch->values_u64 ? batch->values_u64 + block->first : made;
        uint64_t sum = 0;
        for (size_t i = 0; i < block->count; i++) sum += values[i];
        kept->digest += sum;
        for (size_t i = 0, count = kept->count; i < count; i++)
            records[i * shape.words + kl_value_word(shape)] = values[kept->indexes[i]];
    }
    for (size_t i = 0; shape.has_place && i < kept->count; i++)
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a record with a place has a word for it
        records[i * shape.words + kl_place_word(shape)] = kl_place_in(batch, block->first + kept->indexes[i]);
    builder->writers[block->writer].digest += kept->digest;
    block->count = kept->count;
    return true;
}

typedef struct addition {
    keyless_builder *builder;
    keyless_batch batch;
} addition;

typedef struct writer_user {
    keyless_builder *builder;
    unsigned writer;
} writer_user;

static bool add_records(writer_user user, const keyless_batch *batch, size_t begin, size_t end) {
    keyless_builder *builder = user.builder;
    uint64_t *records = builder->rooms[user.writer].records;
    builder->writers[user.writer].records += end - begin;
    for (size_t first = begin; first < end; first += KL_SIGN_BLOCK) {
        kl_block block = {records, kl_min(end - first, KL_SIGN_BLOCK), user.writer, batch, first};
        if (!make_records(builder, &block) || !builder->pass.take(builder->pass.context, block)) return false;
    }
    return true;
}

static bool add_decoded(void *user, const keyless_batch *batch) {
    return add_records(*(writer_user *)user, batch, 0, batch->count);
}

// For a batch with no arrays of columns.
static bool add_plain(void *context, const keyless_batch *batch) {
    const writer_user *user = context;
    kl_job *job = &user->builder->job;
    kl_profile *profile = &user->builder->writers[user->writer].profile;
    if (job->options.key_type <= KEYLESS_KEY_BYTES) kl_profile_delimiters(profile, batch->keys_bytes, batch->count);
    if (kl_is_encoded(job->options.key_type)) return kl_decode_batch(job, profile, batch, add_decoded, context);
    return add_decoded(context, batch);
}

static bool add_slice(void *context, unsigned worker, uint64_t slice) {
    (void)worker;
    const addition *adding = context;
    const keyless_batch *batch = &adding->batch;
    keyless_builder *builder = adding->builder;
    const size_t begin = slice * SLICE_RECORDS, end = kl_min(begin + SLICE_RECORDS, batch->count);
    writer_user user = {builder, kl_take_writer(builder)};
    kl_writer *writer = &builder->writers[user.writer];
    const uint64_t before = writer->records;
    const keyless_batch plain = kl_slice_batch(batch, begin, end - begin);
    const bool ok = batch->key_arrays || batch->value_arrays
                        ? kl_convert_arrays(&builder->job, &writer->converter, &writer->profile, batch, begin, end,
                                            add_plain, &user)
                        : add_plain(&user, &plain);
    const uint64_t added = writer->records - before;
    kl_leave_writer(builder, user.writer);
    return ok && kl_advance(&builder->job, builder->count ? 0 : added); // later passes count what they keep
}

static bool check_keys(kl_job *job, const keyless_batch *batch) {
    const keyless_options *options = &job->options;
    const keyless_key_type type = options->key_type;
    if (batch->are_sequences && (type != KEYLESS_KEY_KMER || !(batch->keys_bytes || batch->key_arrays)))
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "sequences are byte strings, and need key type kmer");
    if (batch->key_arrays) {
        const keyless_column *given = batch->key_arrays->type;
        const bool fits = options->key_column_count && !batch->keys_u64 && !batch->keys_bytes;
        if (batch->are_sequences && given && !kl_is_string(given->dtype))
            return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "sequences are strings");
        return fits || kl_fail(job, KEYLESS_ERROR_ARGUMENT, "key_arrays need options.key_columns, and no other keys");
    }
    if (options->key_column_count > 1 && type != KEYLESS_KEY_TEXT)
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "a key of these columns takes its keys as key_arrays");
    if (batch->keys_bytes ? batch->keys_u64 || type == KEYLESS_KEY_INT
                          : !batch->keys_u64 || !kl_signs_integers(type, options->kmer_length))
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "key type %s takes its keys as %s", keyless_key_type_name(type),
                       type == KEYLESS_KEY_INT    ? "64-bit integers"
                       : type == KEYLESS_KEY_KMER ? "byte strings, or else packed if they have up to 32 bases"
                                                  : "byte strings");
    return true;
}

static bool check_values(kl_job *job, const keyless_batch *batch) {
    const keyless_options *options = &job->options;
    const bool has_plain_values = batch->values_u64 || batch->values_bytes,
               strings = kl_has_string_values(options->value_type);
    if (batch->is_excluded && options->kind == KEYLESS_MAP)
        return !(has_plain_values || batch->value_arrays) ||
               kl_fail(job, KEYLESS_ERROR_ARGUMENT, "keys to remove take no values");
    if (options->kind != KEYLESS_MAP || options->counts_records)
        return !(has_plain_values || batch->value_arrays) ||
               kl_fail(job, KEYLESS_ERROR_ARGUMENT, "%s",
                       options->counts_records ? "a map that counts records takes no values"
                                               : "only a map takes values");
    if (batch->value_arrays)
        return (options->value_column_count && !has_plain_values) ||
               kl_fail(job, KEYLESS_ERROR_ARGUMENT, "value_arrays need options.value_columns, and no other values");
    if (options->value_type == KEYLESS_VALUE_ROW)
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "a map of these columns needs its values, as value_arrays");
    if ((batch->values_bytes != NULL) != strings || (batch->values_u64 != NULL) == strings)
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "a map of value type %s needs its values, as %s",
                       keyless_value_type_name(options->value_type), strings ? "byte strings" : "64-bit words");
    return true;
}

bool kl_check_batch(keyless_builder *builder, const keyless_batch *batch) {
    if (!builder->pass.take) return kl_fail(&builder->job, KEYLESS_ERROR_ARGUMENT, "the builder has finished");
    if (batch->count && batch->is_excluded && !builder->job.options.has_exclusions && !builder->updated)
        return kl_fail(&builder->job, KEYLESS_ERROR_ARGUMENT, "excluded keys need options.has_exclusions");
    return !batch->count || (check_keys(&builder->job, batch) && check_values(&builder->job, batch));
}

keyless_status keyless_builder_add(keyless_builder *builder, const keyless_batch *batch, keyless_error *error) {
    // A batch has no size of its own. Only a caller that describes columns is sure to have the fields for them.
    const bool has_columns = builder->job.options.key_column_count || builder->job.options.value_column_count;
    addition adding = {.builder = builder};
    memcpy(&adding.batch, batch, has_columns ? sizeof *batch : offsetof(keyless_batch, key_arrays));
    if (!kl_is_stopped(&builder->job) && kl_check_batch(builder, &adding.batch)) {
        const uint64_t before = atomic_fetch_add(&builder->added, batch->count);
        if (!batch->has_first_place) adding.batch.first_place = before;
        kl_parallel_for(batch->count < SHARED_RECORDS ? 1 : builder->writer_count,
                        kl_divide_up(batch->count, SLICE_RECORDS), add_slice, &adding);
    }
    return kl_job_status(&builder->job, error);
}

void keyless_builder_skip(keyless_builder *builder, uint64_t records) { builder->skipped += records; }
