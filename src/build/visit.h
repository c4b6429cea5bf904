// Hands each part of a set of records to a task, on all threads, within the memory budget. Whether the records are in
// memory, in scratch or read again from their source, a task sees the same parts.
#ifndef KL_VISIT_H
#define KL_VISIT_H

#include "build/intake.h"
#include "build/sequencer.h"

typedef struct kl_set {
    kl_job *job;
    kl_shape shape;
    uint64_t records, keys;
    kl_store *store;
    keyless_builder *builder; // if set, the source can stand in for a store that is not there
    bool merging;             // keys may repeat
    bool checks_repeats;      // they should not, and a visit fails as crowded if they do
    uint64_t excluded;        // of the keys
    const uint64_t *numbers;  // replaces each value, a string's id, by its number
    uint64_t reserved;        // memory that a visit should leave for its task to allocate
    // The least key that could not be merged, when a visit fails with KEYLESS_ERROR_DUPLICATE or _RANGE.
    bool has_culprit;
    kl_signature culprit;
} kl_set;

// `work` has visit.work_bytes to spare. Workers are numbered below options.threads.
typedef bool kl_part_fn(void *context, unsigned worker, kl_part *part, kl_arena *work);

typedef struct kl_visit {
    unsigned part_bits;
    size_t work_bytes;
    kl_part_fn *task;
    void *context;
    kl_sequencer *sequencer; // the one that the task uses, if any
} kl_visit;

bool kl_visit_parts(kl_set *set, kl_visit visit);

#endif
