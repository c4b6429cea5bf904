#include "construct/assemble.h"

#include "construct/methods.h"
#include "options/options.h"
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
        if (ok)
            sum +=
                KL_PICK_KERNEL(job->isa, kl_checksum)(buffer ? buffer : image->bytes + at, size, at / KL_CHUNK_BYTES);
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
    if (!kl_begin_phase(&builder->job, "solving", set->keys)) return false;
    if (!kl_blob_clear(image) || !kl_blob_append(image, &header, sizeof header)) return false;
    const kl_method *method = kl_method_of(design->method);
    set->checks_repeats = method->repeats == KL_GATHERING_NOTICES && !design->is_distinct;
    const bool is_solved = !header.keys || method->assemble(&(kl_assembly){set, design, image, &header});
    set->checks_repeats = false;
    if (!is_solved || !kl_write_strings(&builder->dictionary, image, &header)) return false;
    return write_named_sections(image, &header, design) && kl_seal_image(image, &header);
}

typedef enum outcome { SOLVED, MAY_HAVE_REPEATS, FAILED } outcome;

static outcome attempt(keyless_builder *builder, kl_set *set, bool is_distinct, kl_blob *image) {
    kl_job *job = &builder->job;
    kl_design *design = kl_job_allocate_frame(job, sizeof *design);
    if (!design) return FAILED;
    design->is_distinct = is_distinct;
    job->may_have_repeats = !is_distinct;
    const bool is_solved = kl_design_table(builder, set, design) && kl_write_table(builder, set, design, image);
    job->may_have_repeats = false;
    free(design);
    return is_solved ? SOLVED : !is_distinct && kl_resume(job) ? MAY_HAVE_REPEATS : FAILED;
}

// Most inputs have no repeats, so the first attempt assumes that. The second gives the bytes that the distinct keys
// alone would.
bool kl_assemble(void *context, keyless_builder *builder, kl_blob *image) {
    (void)context;
    kl_job *job = &builder->job;
    if (!kl_end_first_pass(builder)) return false;
    kl_set set = {job,
                  kl_merged_shape(&job->options),
                  builder->count,
                  builder->count,
                  .store = &builder->store,
                  .builder = builder};
    set.excluded = builder->excluded;
    const kl_method *method = kl_method_of(job->options.method);
    const bool needs_counts = job->options.counts_records || kl_judges_counts(&job->options);
    const bool counts_first = needs_counts || (method && method->repeats == KL_COUNTS_FIRST);
    const outcome first = counts_first ? MAY_HAVE_REPEATS : attempt(builder, &set, false, image);
    if (first != MAY_HAVE_REPEATS) return first == SOLVED;
    if (!kl_blob_clear(image) || !kl_store_source(builder)) return false;
    kl_culprit culprit = {0};
    const bool keeps_merged = !job->options.no_spill && (needs_counts || !counts_first);
    if (kl_count_distinct(builder, &set, keeps_merged, &culprit)) return attempt(builder, &set, true, image) == SOLVED;
    if (culprit.is_found) kl_explain_conflict(builder, culprit.signature);
    return false;
}
