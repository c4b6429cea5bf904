// The schedule of `entropy`: a code from a sample of the values, and then parts like any other.
#include "build/assemble.h"
#include "build/scan.h"

// Values may follow the signatures, as another table's numbers do, so the sample is not simply the first part.
typedef struct sampling {
    kl_set *set;
    unsigned bits;
    size_t capacity;
    uint64_t *values;
    atomic_size_t count;
} sampling;

static bool sample_block(void *context, unsigned worker, const uint64_t *records, size_t count) {
    (void)worker;
    sampling *sample = context;
    const kl_shape shape = sample->set->shape;
    const uint64_t most = UINT64_MAX >> sample->bits, *numbers = sample->set->merging ? NULL : sample->set->numbers;
    for (const uint64_t *record = records; record < records + count * shape.words; record += shape.words) {
        if (KL_LIKELY(*record * KL_MIX_1 > most)) continue;
        const size_t at = atomic_fetch_add(&sample->count, 1);
        if (at >= sample->capacity) return kl_fail_crowded(sample->set->job);
        sample->values[at] = numbers ? numbers[kl_record_value(record, shape)] : kl_record_value(record, shape);
    }
    return true;
}

bool kl_sample_values(kl_set *set, kl_cell_format cell, kl_entropy_code *code) {
    kl_job *job = set->job;
    sampling sample = {set, .bits = kl_part_bits(set->keys, KL_ENTROPY_SAMPLE_KEYS)};
    sample.capacity = kl_part_capacity(set->keys, sample.bits);
    const size_t size = sample.capacity * sizeof *sample.values + kl_entropy_design_bytes(sample.capacity);
    sample.values = kl_job_allocate(job, size);
    const bool ok = sample.values && kl_begin_phase(job, "sampling values", set->keys) &&
                    kl_scan(set, KL_SIGN_BLOCK, sample_block, &sample);
    if (ok)
        kl_design_entropy_code(sample.values, sample.count, set->keys, cell, job->options.kind == KEYLESS_FILTER,
                               sample.values + sample.capacity, code);
    kl_job_release(job, sample.values, size);
    return ok;
}

bool kl_assemble_entropy(const kl_assembly *assembly, kl_entropy_code *code) {
    kl_set *set = assembly->set;
    code->tree_at = assembly->image->size;
    set->checks_repeats = !assembly->is_distinct; // most keys are in no ribbon, so solving would not notice
    const bool ok =
        kl_blob_append(assembly->image, &code->tree,
                       offsetof(kl_entropy_tree, nodes) + code->tree.node_count * sizeof *code->tree.nodes) &&
        kl_assemble_parts(assembly, &kl_entropy_method, code);
    set->checks_repeats = false;
    return ok;
}
