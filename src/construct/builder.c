// The public ways to build: from arrays, from a source, or batch by batch.
#include "construct/builder.h"

#include "construct/assemble.h"
#include "construct/bbhash/import.h"
#include "construct/methods.h"
#include "options/columns.h"
#include "options/options.h"
#include "os/file.h"
#include "os/lock.h"
#include "table/table.h"

#include <stdlib.h>

keyless_status kl_new_builder(const keyless_options *given, keyless_source source, const keyless_batch *arrays,
                              keyless_builder **result, keyless_error *error) {
    *result = NULL;
    keyless_options options;
    const keyless_status status = kl_resolve_options(given, arrays ? arrays->count : UINT64_MAX, &options, error);
    if (status) return status;
    keyless_builder *builder = malloc(sizeof *builder);
    if (!builder) return kl_out_of_memory(error);
    *builder = (keyless_builder){
        .job = {.options = options, .isa = kl_best_isa(), .lock = PTHREAD_MUTEX_INITIALIZER, .owner = pthread_self()},
        .shape = kl_record_shape(&options),
        .source = source,
        .arrays = arrays,
    };
    builder->histogram = (kl_histogram){kl_result_in_memory(&builder->job), PTHREAD_MUTEX_INITIALIZER};
    builder->string_section = kl_side_blob(&builder->job);
    kl_dictionary_init(&builder->dictionary, &builder->job);
    builder->dictionary.may_freeze = !options.no_spill;
    builder->dictionary.is_frozen = options.value_type == KEYLESS_VALUE_ROW;
    keyless_options stated;
    builder->infers_sign = !kl_copy_options(given, &stated, NULL) && !stated.value_type && !options.is_mutable &&
                           !kl_is_time(options.value_dtype);
    const char *folder = options.tmpdir ? options.tmpdir : getenv("TMPDIR");
    builder->job.scratch_folder = builder->tmpdir = strdup(folder && *folder ? folder : "/var/tmp");
    const kl_method *method = kl_method_of(options.method);
    const bool has_memory = builder->tmpdir && kl_copy_columns(&builder->job.options, &builder->columns);
    if (has_memory ? kl_start_intake(builder, method && method->streams) && kl_begin_first_pass(builder)
                   : kl_fail(&builder->job, KEYLESS_ERROR_MEMORY, "out of memory")) {
        *result = builder;
        return KEYLESS_OK;
    }
    const keyless_status failure = kl_job_status(&builder->job, error);
    keyless_builder_free(builder);
    return failure;
}

// A build on one machine that has no scratch files must read its source again.
static keyless_status new_whole_builder(const keyless_options *options, keyless_source source,
                                        const keyless_batch *arrays, keyless_builder **builder, keyless_error *error) {
    const keyless_status status = kl_new_builder(options, source, arrays, builder, error);
    if (!*builder || !(*builder)->job.options.no_spill || source.repeatable) return status;
    keyless_builder_free(*builder);
    *builder = NULL;
    return kl_error(error, KEYLESS_ERROR_ARGUMENT,
                    "a build without scratch files needs an input that can be read again");
}

keyless_status keyless_builder_new(const keyless_options *options, keyless_builder **builder, keyless_error *error) {
    return new_whole_builder(options, (keyless_source){0}, NULL, builder, error);
}

void keyless_builder_free(keyless_builder *builder) {
    if (!builder) return;
    kl_free_intake(builder);
    kl_dictionary_free(&builder->dictionary);
    kl_blob_free(&builder->histogram.bars);
    pthread_mutex_destroy(&builder->histogram.lock);
    pthread_mutex_destroy(&builder->job.lock);
    kl_blob_free(&builder->string_section);
    free(builder->columns);
    free(builder->tmpdir);
    free(builder);
}

// Takes over the image, whether or not it is `complete`.
static bool open_image(kl_blob *image, bool complete, keyless_table **table) {
    if (!complete) {
        kl_blob_free(image);
        return false;
    }
    keyless_error error;
    const kl_storage storage = {image->bytes, image->size, image->capacity, KL_ALLOCATED};
    if (kl_open_storage(storage, "the new table", KEYLESS_NO_VERIFY, table, &error))
        return kl_fail_with(image->job, &error);
    kl_table_of(*table)->is_verified = true;
    return true;
}

static bool finish_in_memory(keyless_builder *builder, kl_image_fn *write, void *context, keyless_table **table) {
    kl_blob image = kl_result_in_memory(&builder->job);
    return open_image(&image, write(context, builder, &image), table);
}

// The lock is taken only now, so that a long build does not hold up other writers. The build can be cancelled while it
// waits.
static bool commit_in_turn(keyless_builder *builder, kl_replacement *replacement, const char *path) {
    kl_job *job = &builder->job;
    keyless_error error;
    if (builder->updated && kl_table_of(builder->updated)->locked_file >= 0)
        return !kl_commit_in_turn(builder->updated, replacement, path, &error) || kl_fail_with(job, &error);
    int lock;
    while (!kl_lock_to_replace(path, false, &lock))
        if (!kl_advance(job, 0)) return false;
    const bool ok = !kl_commit_replacement(replacement, &error) || kl_fail_with(job, &error);
    kl_unlock(lock);
    return ok;
}

static bool finish_in_file(keyless_builder *builder, kl_image_fn *write, void *context, const char *path,
                           keyless_table **table) {
    kl_job *job = &builder->job;
    kl_replacement *replacement = kl_job_allocate_frame(job, sizeof *replacement);
    if (!replacement) return false;
    keyless_error error;
    bool ok = !kl_begin_replacement(replacement, path, &error) || kl_fail_with(job, &error);
    if (!job->options.tmpdir) job->scratch_folder = replacement->folder;
    kl_blob image = kl_result_in_file(job, replacement->file, path);
    ok = ok && write(context, builder, &image) && kl_blob_flush(&image) && kl_begin_phase(job, "saving", 0);
    // By the time that the file has its name, another writer may have replaced it, so it is mapped first.
    if (ok && table && kl_map_written(replacement->file, path, table, &error)) ok = kl_fail_with(job, &error);
    ok = ok && commit_in_turn(builder, replacement, path);
    if (!ok && table) {
        keyless_free(*table);
        *table = NULL;
    }
    job->scratch_folder = builder->tmpdir;
    kl_end_replacement(replacement);
    free(replacement);
    return ok;
}

keyless_status kl_finish_builder(keyless_builder *builder, kl_image_fn *write, void *context, keyless_output *output,
                                 keyless_error *error) {
    kl_job *job = &builder->job;
    if (output->table) *output->table = NULL;
    if (builder->finished) kl_fail(job, KEYLESS_ERROR_ARGUMENT, "the builder has finished");
    if (!output->table && !output->path) kl_fail(job, KEYLESS_ERROR_ARGUMENT, "set output.table or output.path");
    builder->finished = true;
    job->owner = pthread_self();
    if (!kl_is_stopped(job) && (output->path ? finish_in_file(builder, write, context, output->path, output->table)
                                             : finish_in_memory(builder, write, context, output->table))) {
        output->records = builder->count - builder->excluded;
        kl_report_histogram(&builder->histogram, &job->options);
    }
    return kl_job_status(job, error);
}

keyless_status keyless_builder_finish(keyless_builder *builder, keyless_output *output, keyless_error *error) {
    return kl_finish_builder(builder, kl_assemble, NULL, output, error);
}

static bool sum_signatures(void *context, kl_block block) {
    keyless_builder *builder = context;
    uint64_t sum = 0;
    for (size_t i = 0; i < block.count; i++) sum += block.records[i * builder->shape.words];
    __atomic_fetch_add(&builder->digest, sum, __ATOMIC_RELAXED);
    return true;
}

// Replaces the seed by one that follows from the keys. A fixed next seed would not do: two tables that both moved on to
// it would crowd each other's keys again, and share their false positives.
static keyless_status change_seed(keyless_options *options, keyless_source source, const keyless_batch *arrays,
                                  keyless_error *error) {
    keyless_builder *builder;
    keyless_status status = kl_new_builder(options, source, arrays, &builder, error);
    if (!builder) return status;
    if (kl_read_source(builder, sum_signatures, builder)) options->seed = kl_salt(options->seed + builder->digest);
    status = kl_job_status(&builder->job, error);
    keyless_builder_free(builder);
    return status;
}

static keyless_status build_from(const keyless_options *given, keyless_source source, const keyless_batch *arrays,
                                 keyless_output *output, keyless_error *error) {
    if (output->table) *output->table = NULL;
    keyless_options options;
    keyless_error failure;
    keyless_status status = kl_copy_options(given, &options, &failure);
    for (bool may_retry = source.repeatable; !status; may_retry = false) {
        keyless_builder *builder;
        status = new_whole_builder(&options, source, arrays, &builder, &failure);
        if (builder) status = keyless_builder_finish(builder, output, &failure);
        const bool is_crowded = builder && builder->job.state == KL_STUCK;
        keyless_builder_free(builder);
        if (!is_crowded || !may_retry) break;
        status = change_seed(&options, source, arrays, &failure);
    }
    if (status && error) *error = failure;
    return status;
}

keyless_status keyless_build(const keyless_options *options, const keyless_source *source, keyless_output *output,
                             keyless_error *error) {
    if (!source->read) return kl_error(error, KEYLESS_ERROR_ARGUMENT, "the source has no read function");
    return build_from(options, *source, NULL, output, error);
}

keyless_status keyless_import_bbhash(const void *data, size_t size, const keyless_source *keys, keyless_table **table,
                                     keyless_error *error) {
    const keyless_options options = {
        .size = sizeof options, .kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_BBHASH, .key_type = KEYLESS_KEY_INT};
    keyless_builder *builder;
    *table = NULL;
    keyless_status status = kl_new_builder(&options, *keys, NULL, &builder, error);
    if (!builder) return status;
    kl_blob image = kl_result_in_memory(&builder->job);
    if (open_image(&image, kl_convert_bbhash(&builder->job, data, size, &image), table) &&
        !kl_check_imported_keys(builder, *table)) {
        keyless_free(*table);
        *table = NULL;
    }
    status = kl_job_status(&builder->job, error);
    keyless_builder_free(builder);
    return status;
}

static keyless_status read_arrays(void *batch, keyless_builder *builder, keyless_error *error) {
    return keyless_builder_add(builder, batch, error);
}

static keyless_status build_arrays(const keyless_options *options, keyless_key_type default_type, keyless_batch batch,
                                   keyless_table **table, keyless_error *error) {
    keyless_options typed;
    *table = NULL;
    const keyless_status status = kl_copy_options(options, &typed, error);
    if (status) return status;
    if (!typed.key_type && !(typed.key_column_count && typed.key_columns && typed.key_columns->dtype))
        typed.key_type = default_type;
    const keyless_source source = {read_arrays, &batch, true, batch.count};
    return build_from(&typed, source, &batch, &(keyless_output){.table = table}, error);
}

keyless_status keyless_build_u64(const keyless_options *options, const uint64_t *keys, const uint64_t *values, size_t n,
                                 keyless_table **table, keyless_error *error) {
    return build_arrays(options, KEYLESS_KEY_INT, (keyless_batch){n, .keys_u64 = keys, .values_u64 = values}, table,
                        error);
}

keyless_status keyless_build_bytes(const keyless_options *options, const keyless_bytes *keys, const uint64_t *values,
                                   size_t n, keyless_table **table, keyless_error *error) {
    return build_arrays(options, KEYLESS_KEY_TEXT, (keyless_batch){n, .keys_bytes = keys, .values_u64 = values}, table,
                        error);
}
