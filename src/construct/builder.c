// The public ways to build: from arrays, from a source, or batch by batch.
#include "construct/builder.h"

#include "construct/assemble.h"
#include "construct/bbhash/import.h"
#include "options/options.h"
#include "os/file.h"
#include "table/table.h"

#include <stdlib.h>

keyless_status kl_new_builder(const keyless_options *given, keyless_source source, uint64_t count,
                              keyless_builder **result, keyless_error *error) {
    *result = NULL;
    keyless_options options;
    const keyless_status status = kl_resolve_options(given, count, &options, error);
    if (status) return status;
    if (options.no_spill && !source.repeatable)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT,
                        "a build without scratch files needs an input that can be read again");
    keyless_builder *builder = malloc(sizeof *builder);
    if (!builder) return kl_out_of_memory(error);
    *builder = (keyless_builder){
        .job = {.options = options, .isa = kl_best_isa(), .lock = PTHREAD_MUTEX_INITIALIZER, .owner = pthread_self()},
        .shape = kl_record_shape(&options),
        .source = source,
        .is_array = count != UINT64_MAX,
    };
    kl_dictionary_init(&builder->dictionary, &builder->job);
    const char *folder = options.tmpdir ? options.tmpdir : getenv("TMPDIR");
    builder->job.scratch_folder = builder->tmpdir = strdup(folder && *folder ? folder : "/var/tmp");
    if (builder->tmpdir ? kl_start_intake(builder) && kl_begin_first_pass(builder)
                        : kl_fail(&builder->job, KEYLESS_ERROR_MEMORY, "out of memory")) {
        *result = builder;
        return KEYLESS_OK;
    }
    const keyless_status failure = kl_job_status(&builder->job, error);
    keyless_builder_free(builder);
    return failure;
}

keyless_status keyless_builder_new(const keyless_options *options, keyless_builder **builder, keyless_error *error) {
    return kl_new_builder(options, (keyless_source){0}, UINT64_MAX, builder, error);
}

void keyless_builder_free(keyless_builder *builder) {
    if (!builder) return;
    kl_free_intake(builder);
    kl_dictionary_free(&builder->dictionary);
    pthread_mutex_destroy(&builder->job.lock);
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
    (*table)->is_verified = true;
    return true;
}

static bool finish_in_memory(keyless_builder *builder, kl_image_fn *write, keyless_table **table) {
    kl_blob image = kl_result_in_memory(&builder->job);
    return open_image(&image, write(builder, &image), table);
}

static bool finish_in_file(keyless_builder *builder, kl_image_fn *write, const char *path, keyless_table **table) {
    kl_job *job = &builder->job;
    kl_replacement *replacement = kl_job_allocate_frame(job, sizeof *replacement);
    if (!replacement) return false;
    keyless_error error;
    bool ok = !kl_begin_replacement(replacement, path, &error) || kl_fail_with(job, &error);
    if (!job->options.tmpdir) job->scratch_folder = replacement->folder;
    kl_blob image = kl_result_in_file(job, replacement->file, path);
    ok = ok && write(builder, &image) && kl_blob_flush(&image) && kl_begin_phase(job, "saving", 0);
    // By the time that the file has its name, another writer may have replaced it, so it is mapped first.
    if (ok && table && kl_map_written(replacement->file, path, table, &error)) ok = kl_fail_with(job, &error);
    if (ok && kl_commit_replacement(replacement, &error)) ok = kl_fail_with(job, &error);
    if (!ok && table) {
        keyless_free(*table);
        *table = NULL;
    }
    job->scratch_folder = builder->tmpdir;
    kl_end_replacement(replacement);
    free(replacement);
    return ok;
}

keyless_status kl_finish_builder(keyless_builder *builder, kl_image_fn *write, keyless_output *output,
                                 keyless_error *error) {
    kl_job *job = &builder->job;
    if (output->table) *output->table = NULL;
    if (builder->finished) kl_fail(job, KEYLESS_ERROR_ARGUMENT, "the builder has finished");
    if (!output->table && !output->path) kl_fail(job, KEYLESS_ERROR_ARGUMENT, "set output.table or output.path");
    builder->finished = true;
    job->owner = pthread_self();
    if (!job->failed && (output->path ? finish_in_file(builder, write, output->path, output->table)
                                      : finish_in_memory(builder, write, output->table)))
        output->records = builder->count - builder->excluded;
    return kl_job_status(job, error);
}

keyless_status keyless_builder_finish(keyless_builder *builder, keyless_output *output, keyless_error *error) {
    return kl_finish_builder(builder, kl_assemble, output, error);
}

static bool sum_signatures(void *context, kl_block piece) {
    keyless_builder *builder = context;
    uint64_t sum = 0;
    for (size_t i = 0; i < piece.count; i++) sum += piece.records[i * builder->shape.words];
    __atomic_fetch_add(&builder->digest, sum, __ATOMIC_RELAXED);
    return true;
}

// Replaces the seed by one that follows from the keys. A fixed next seed would not do: two tables that both moved on to
// it would crowd each other's keys again, and share their false positives.
static keyless_status change_seed(keyless_options *options, keyless_source source, uint64_t count,
                                  keyless_error *error) {
    keyless_builder *builder;
    keyless_status status = kl_new_builder(options, source, count, &builder, error);
    if (!builder) return status;
    builder->passes_strings = true;
    if (kl_read_source(builder, sum_signatures, builder)) options->seed = kl_salt(options->seed + builder->digest);
    status = kl_job_status(&builder->job, error);
    keyless_builder_free(builder);
    return status;
}

static keyless_status build_from(const keyless_options *given, keyless_source source, uint64_t count,
                                 keyless_output *output, keyless_error *error) {
    if (output->table) *output->table = NULL;
    keyless_options options;
    keyless_error failure;
    keyless_status status = kl_copy_options(given, &options, &failure);
    for (bool may_retry = source.repeatable; !status; may_retry = false) {
        keyless_builder *builder;
        status = kl_new_builder(&options, source, count, &builder, &failure);
        if (builder) status = keyless_builder_finish(builder, output, &failure);
        const bool is_crowded = builder && status == KEYLESS_ERROR_LIMIT && builder->job.is_crowded;
        keyless_builder_free(builder);
        if (!is_crowded || !may_retry) break;
        status = change_seed(&options, source, count, &failure);
    }
    if (status && error) *error = failure;
    return status;
}

keyless_status keyless_build(const keyless_options *options, const keyless_source *source, keyless_output *output,
                             keyless_error *error) {
    if (!source->read) return kl_error(error, KEYLESS_ERROR_ARGUMENT, "the source has no read function");
    return build_from(options, *source, UINT64_MAX, output, error);
}

keyless_status keyless_import_bbhash(const void *data, size_t size, const keyless_source *keys, keyless_table **table,
                                     keyless_error *error) {
    const keyless_options options = {
        .size = sizeof options, .kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_BBHASH, .key_type = KEYLESS_KEY_INT};
    keyless_builder *builder;
    *table = NULL;
    keyless_status status = kl_new_builder(&options, *keys, UINT64_MAX, &builder, error);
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
    if (!typed.key_type) typed.key_type = default_type;
    const keyless_source source = {read_arrays, &batch, true, batch.count};
    return build_from(&typed, source, batch.count, &(keyless_output){.table = table}, error);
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
