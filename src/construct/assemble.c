#include "construct/assemble.h"

#include "records/conflict.h"
#include "records/count_distinct.h"

#include <stdlib.h>

bool kl_write_root(const kl_assembly *assembly, const void *root, size_t size) {
    if (!kl_blob_align(assembly->image, 8)) return false;
    assembly->header->root = assembly->image->size;
    return kl_blob_append(assembly->image, root, size);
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

static bool run_method(const kl_assembly *assembly, const kl_design *design) {
    switch (design->method) {
    case KEYLESS_METHOD_SWEEP:
    case KEYLESS_METHOD_SLOTS: return kl_assemble_sweep(assembly);
    case KEYLESS_METHOD_BBHASH: return kl_assemble_bbhash(assembly);
    case KEYLESS_METHOD_CASCADE: return kl_assemble_cascade(assembly);
    default: return kl_assemble_parts(assembly, design);
    }
}

enum { MOST_NAMED_SECTIONS = 2 };

static bool append_named_section(kl_blob *image, kl_header *header, kl_directory_entry *directory,
                                 kl_directory_entry entry, const void *content) {
    entry.at = image->size;
    directory[header->named_sections++] = entry;
    return kl_blob_append(image, content, entry.size);
}

// A section is left out if it would say no more than the header does.
static bool write_named_sections(kl_blob *image, kl_header *header, const kl_design *design) {
    kl_directory_entry directory[MOST_NAMED_SECTIONS];
    const struct {
        kl_columns_head head;
        kl_column_entry value;
    } columns = {{.value_columns = 1}, {.dtype = (uint8_t)design->dtype}};
    if ((design->keys.hex_digits || design->keys.delimiters) &&
        !append_named_section(image, header, directory, (kl_directory_entry){"keys", .size = sizeof design->keys},
                              &design->keys))
        return false;
    if (design->dtype && design->dtype != kl_implied_dtype(header) &&
        !append_named_section(image, header, directory, (kl_directory_entry){"columns", .size = sizeof columns},
                              &columns))
        return false;
    return !header->named_sections || kl_blob_append(image, directory, header->named_sections * sizeof *directory);
}

bool kl_write_table(keyless_builder *builder, kl_set *set, const kl_design *design, kl_blob *image) {
    kl_header header = kl_make_header(&builder->job.options, design->method, set->keys - set->excluded, design->cell);
    const kl_assembly assembly = {set, design->is_distinct, design->cell, image, &header};
    return kl_begin_phase(&builder->job, "solving", set->keys) && kl_blob_clear(image) &&
           kl_blob_append(image, &header, sizeof header) && (!header.keys || run_method(&assembly, design)) &&
           kl_write_strings(&builder->dictionary, image, &header) && write_named_sections(image, &header, design) &&
           kl_seal_image(image, &header);
}

static bool attempt(keyless_builder *builder, kl_set *set, bool is_distinct, kl_blob *image) {
    kl_design *design = kl_job_allocate_frame(&builder->job, sizeof *design);
    if (!design) return false;
    design->is_distinct = is_distinct;
    const bool ok = kl_design_table(builder, set, design) && kl_write_table(builder, set, design, image);
    free(design);
    return ok;
}

// Most inputs have no repeats, so the first attempt assumes that. Every method but `cascade` notices a repeated key,
// and the second attempt gives the bytes that the distinct keys alone would.
bool kl_assemble(keyless_builder *builder, kl_blob *image) {
    kl_job *job = &builder->job;
    if (!kl_end_first_pass(builder)) return false;
    kl_set set = {job, builder->shape, builder->count, builder->count, .store = &builder->store, .builder = builder};
    set.excluded = builder->excluded;
    if (job->options.method != KEYLESS_METHOD_CASCADE) {
        if (attempt(builder, &set, false, image)) return true;
        // Repeats also make a build look larger than it is.
        if (job->error.status != KEYLESS_ERROR_LIMIT && job->error.status != KEYLESS_ERROR_MEMORY) return false;
        job->failed = job->is_crowded = false;
    }
    if (!kl_blob_clear(image) || !kl_store_source(builder)) return false;
    if (kl_count_distinct(builder, &set)) return attempt(builder, &set, true, image);
    if (set.has_culprit) kl_explain_conflict(builder, set.culprit);
    return false;
}
