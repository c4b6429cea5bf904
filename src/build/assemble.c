#include "build/assemble.h"

#include "build/census.h"
#include "build/options.h"
#include "methods/peel.h"
#include "methods/ribbon.h"

bool kl_write_root(const kl_assembly *assembly, const void *root, size_t size) {
    if (!kl_blob_align(assembly->image, 8)) return false;
    assembly->header->root = assembly->image->size;
    return kl_blob_append(assembly->image, root, size);
}

// The narrowest cell that holds every value.
static kl_cell_format plan_cell(const keyless_builder *builder) {
    const keyless_options *options = &builder->job.options;
    if (options->is_mutable) return kl_mutable_cell(kl_check_bits(options), options->value_type, options->value_bits);
    kl_value_range values = builder->values;
    if (builder->dictionary.numbered) values = (kl_value_range){0, builder->dictionary.numbered - 1};
    if (options->kind != KEYLESS_MAP || values.least > values.greatest)
        return kl_make_cell_format(kl_check_bits(options), 0, 0);
    return kl_make_cell_format(kl_check_bits(options), kl_bit_width(values.greatest - values.least),
                               values.least ^ kl_value_bias(options->value_type));
}

static bool append_checksum(kl_blob *image) {
    kl_job *job = image->job;
    uint8_t *buffer = image->bytes ? NULL : kl_job_allocate(job, KL_CHUNK_BYTES);
    uint64_t sum = 0;
    bool ok = image->bytes || buffer;
    for (uint64_t at = 0; ok && at < image->size; at += KL_CHUNK_BYTES) {
        const size_t size = kl_min(KL_CHUNK_BYTES, image->size - at);
        ok = (!buffer || kl_blob_read(image, at, buffer, size)) && kl_advance(job, 0);
        if (ok) sum += kl_chunk_checksum(job->isa, buffer ? buffer : image->bytes + at, size, at / KL_CHUNK_BYTES);
    }
    kl_job_release(job, buffer, KL_CHUNK_BYTES);
    return ok && kl_blob_append(image, &sum, sizeof sum);
}

kl_header kl_make_header(const keyless_options *options, keyless_method method, uint64_t keys, kl_cell_format cell) {
    kl_header header = {
        .version = KL_FORMAT_VERSION,
        .kind = (uint8_t)options->kind,
        .method = (uint8_t)method,
        .key_type = (uint8_t)options->key_type,
        .value_type = (uint8_t)options->value_type,
        .check_bits = (uint8_t)cell.check_bits,
        .value_bits = (uint8_t)cell.value_bits,
        .is_mutable = options->is_mutable,
        .has_exclusions = options->has_exclusions,
        .kmer_length = (uint8_t)options->kmer_length,
        .keys = keys,
        .seed = options->seed,
        .value_base = cell.value_base,
    };
    memcpy(header.magic, KL_MAGIC, KL_MAGIC_BYTES);
    return header;
}

bool kl_seal_image(kl_blob *image, kl_header *header) {
    header->size = image->size + KL_TRAILER_BYTES;
    header->checksum = kl_header_checksum(header);
    return kl_blob_write(image, 0, header, sizeof *header) && append_checksum(image);
}

static bool run_method(const kl_assembly *assembly, kl_entropy_code *code) {
    switch (assembly->header->method) {
    case KEYLESS_METHOD_RIBBON: return kl_assemble_parts(assembly, &kl_ribbon_method, NULL);
    case KEYLESS_METHOD_PEEL: return kl_assemble_parts(assembly, &kl_peel_method, NULL);
    case KEYLESS_METHOD_BBHASH: return kl_assemble_bbhash(assembly);
    case KEYLESS_METHOD_ENTROPY: return kl_assemble_entropy(assembly, code);
    case KEYLESS_METHOD_CASCADE: return kl_assemble_cascade(assembly);
    default: return kl_assemble_sweep(assembly);
    }
}

// Intake has checked each record's value, but not their sums.
static bool check_sums(keyless_builder *builder, kl_cell_format cell) {
    const keyless_value_type type = builder->job.options.value_type;
    const uint64_t ends[] = {builder->values.least ^ kl_value_bias(type),
                             builder->values.greatest ^ kl_value_bias(type)};
    for (size_t i = 0; builder->job.options.is_mutable && builder->count && i < 2; i++) {
        keyless_error error;
        if (ends[i] - cell.value_base > cell.value_mask) {
            kl_misfit_error(&error, ends[i], type, cell.value_bits);
            return kl_fail_with(&builder->job, &error);
        }
    }
    return true;
}

static bool attempt(keyless_builder *builder, kl_set *set, bool is_distinct, kl_blob *image) {
    kl_job *job = &builder->job;
    const keyless_options *options = &job->options;
    if (set->keys > KL_MOST_KEYS) return kl_fail(job, KEYLESS_ERROR_LIMIT, "a table holds at most 2^44 keys");
    if (builder->dictionary.count && !kl_number_strings(&builder->dictionary)) return false;
    set->numbers = builder->dictionary.numbers;
    const kl_cell_format cell = plan_cell(builder);
    keyless_method method;
    kl_entropy_code code;
    if (!kl_choose_method(set, cell, &method, &code)) return false;
    kl_header header = kl_make_header(options, method, set->keys - set->excluded, cell);
    const kl_assembly assembly = {set, is_distinct, cell, image, &header};
    if (!check_sums(builder, cell) || !kl_begin_phase(job, "solving", set->keys) || !kl_blob_clear(image) ||
        !kl_blob_append(image, &header, sizeof header) || (header.keys && !run_method(&assembly, &code)) ||
        !kl_write_strings(&builder->dictionary, image, &header))
        return false;
    return kl_seal_image(image, &header);
}

// Most inputs have no repeats, so the first attempt assumes that. Every method but `cascade` notices a repeated key,
// and the second attempt gives the bytes that the distinct keys alone would.
bool kl_assemble(keyless_builder *builder, kl_blob *image) {
    kl_job *job = &builder->job;
    kl_set set = {job, builder->shape, builder->count, builder->count, .store = &builder->store, .builder = builder};
    set.excluded = builder->excluded;
    if (job->options.method != KEYLESS_METHOD_CASCADE) {
        if (attempt(builder, &set, false, image)) return true;
        // Repeats also make a build look larger than it is.
        if (job->error.status != KEYLESS_ERROR_LIMIT && job->error.status != KEYLESS_ERROR_MEMORY) return false;

        job->failed = false;
    }
    return kl_blob_clear(image) && kl_store_source(builder) && kl_take_census(builder, &set) &&
           attempt(builder, &set, true, image);
}
