#include "construct/assemble.h"

#include "construct/methods.h"
#include "construct/rows/rows.h"
#include "construct/strings.h"
#include "options/options.h"
#include "os/parallel.h"
#include "records/conflict.h"
#include "records/count_distinct.h"
#include "records/value_log.h"

#include <stdlib.h>

bool kl_write_root(const kl_assembly *assembly, const void *root, size_t size) {
    if (!kl_blob_align(assembly->image, 8)) return false;
    assembly->header->root = assembly->image->size;
    return kl_blob_append(assembly->image, root, size);
}

typedef struct summing {
    const kl_blob *image;
    uint8_t *buffers; // a chunk for each worker, if the image is in a file
    atomic_uint_fast64_t sum;
} summing;

static bool sum_chunk(void *context, unsigned worker, uint64_t chunk) {
    summing *self = context;
    const kl_blob *image = self->image;
    const uint64_t at = chunk * KL_CHUNK_BYTES, size = kl_min(KL_CHUNK_BYTES, image->size - at);
    uint8_t *bytes = self->buffers ? self->buffers + (size_t)worker * KL_CHUNK_BYTES : image->bytes + at;
    if (self->buffers && !kl_blob_read(image, at, bytes, size)) return false;
    self->sum += KL_PICK_KERNEL(image->job->isa, kl_checksum)(bytes, size, chunk);
    return kl_advance(image->job, 0);
}

static bool append_checksum(kl_blob *image) {
    enum { LEAST_CHUNKS_PER_WORKER = 8 };
    kl_job *job = image->job;
    const uint64_t chunks = kl_divide_up(image->size, KL_CHUNK_BYTES);
    const unsigned workers =
        (unsigned)kl_clamp(chunks / LEAST_CHUNKS_PER_WORKER, 1, kl_count_bin_workers(job, KL_CHUNK_BYTES));
    const size_t room = (size_t)workers * KL_CHUNK_BYTES;
    summing self = {image, image->bytes ? NULL : kl_job_allocate(job, room), 0};
    const bool ok = (image->bytes || self.buffers) && kl_parallel_for(workers, chunks, sum_chunk, &self);
    kl_job_release(job, self.buffers, room);
    const uint64_t sum = self.sum;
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

static bool solve(const kl_assembly *assembly) {
    kl_set *set = assembly->set;
    const kl_method *method = kl_method_of(assembly->design->method);
    if (!kl_begin_phase(set->job, "solving", set->keys)) return false;
    set->checks_repeats = method->repeats == KL_GATHERING_NOTICES && !assembly->design->is_distinct;
    const bool is_solved = !assembly->header->keys || method->assemble(assembly);
    set->checks_repeats = false;
    return is_solved;
}

bool kl_write_table(keyless_builder *builder, kl_set *set, const kl_design *design, kl_blob *image) {
    const keyless_options *options = &builder->job.options;
    kl_header header = kl_make_header(options, design->method, set->keys - set->excluded, design->cell);
    header.check_bits = (uint8_t)(design->has_rows ? kl_check_bits(options) : header.check_bits);
    if (builder->infers_sign && header.value_type == KEYLESS_VALUE_INT &&
        builder->values.least >= kl_value_bias(KEYLESS_VALUE_INT))
        header.value_type = KEYLESS_VALUE_UINT;
    if (design->has_rows && !kl_complete_value_log(builder, set)) return false;
    if (!kl_blob_clear(image) || !kl_blob_append(image, &header, sizeof header)) return false;
    if (!solve(&(kl_assembly){set, design, image, &header})) return false;
    kl_directory directory = {0};
    if (design->has_rows) {
        builder->job.may_have_repeats = false; // the solver would have noticed
        kl_store_free(set->store);
    }
    if (!(design->has_rows ? kl_write_rows(builder, image, &header, &directory)
                           : kl_write_strings(builder, image, &header)))
        return false;
    return kl_write_descriptions(builder, design, image, &header, &directory) && kl_seal_image(image, &header);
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
    const bool counts_first =
        needs_counts || (method && method->repeats == KL_COUNTS_FIRST) || kl_strings_need_counts(builder);
    const outcome first = counts_first ? MAY_HAVE_REPEATS : attempt(builder, &set, false, image);
    if (first != MAY_HAVE_REPEATS) return first == SOLVED;
    if (!kl_blob_clear(image) || !kl_store_source(builder)) return false;
    kl_culprit culprit = {0};
    const bool keeps_merged = !job->options.no_spill && (needs_counts || !counts_first);
    if (kl_count_distinct(builder, &set, keeps_merged, &culprit))
        return kl_settle_logged_strings(builder, &set) && attempt(builder, &set, true, image) == SOLVED;
    if (culprit.is_found) kl_explain_conflict(builder, culprit.signature);
    return false;
}
