// Hands each part of a set of records to a task, on all threads, within the memory budget. Whether the records are in
// memory, in scratch or read again from their source, a task sees the same parts.
#ifndef KL_RECORDS_EACH_PART_H
#define KL_RECORDS_EACH_PART_H

#include "records/passes.h"
#include "records/sequencer.h"

typedef struct kl_part_loop kl_part_loop;

typedef struct kl_set kl_set;

typedef struct kl_culprit {
    bool is_found;
    kl_signature signature;
} kl_culprit;

// What the first merging learns. If some keys cannot be merged, it gives the least of them, and ends with the job still
// running. In a later merging, such a key means that the source has changed.
typedef struct kl_findings {
    kl_culprit culprit;
    atomic_uint_fast64_t distinct;
    kl_histogram *histogram; // or NULL
} kl_findings;

// Where a set's parts come from, if not from its own records.
typedef struct kl_part_source {
    bool (*for_each_part)(void *context, kl_set *set, const kl_part_loop *loop);
    void *context;
} kl_part_source;

struct kl_set {
    kl_job *job;
    kl_shape shape;
    uint64_t records, keys;
    kl_store *store;
    keyless_builder *builder; // if set, the source can stand in for a store that is not there
    bool merging;             // keys may repeat
    bool checks_repeats;      // they should not, and a loop fails as crowded if they do
    uint64_t excluded;        // of the keys
    const uint64_t *numbers;  // replaces each value, a string's id, by its number
    bool has_nulls;           // so `null_value` replaces each KL_NULL_WORD
    uint64_t null_value;
    uint64_t reserved;     // memory that a loop should leave for its task to allocate
    uint64_t distinct;     // the keys before merging leaves some out, or 0 while that is not known
    kl_findings *findings; // set while keys are merged for the first time
    // A cluster's share holds one range of the signatures. Its `records` and `keys` are then as for the whole range,
    // and a loop takes the parts that overlap its own.
    const kl_hash_range *range;
    kl_part_source source; // a cluster's assembler takes the parts that the shares send
};

// `work` has loop.work_bytes to spare. Workers are numbered below options.threads.
typedef bool kl_part_fn(void *context, unsigned worker, kl_part *part, kl_arena *work);

typedef struct kl_span {
    void *data;
    size_t size;
} kl_span;

enum { KL_SOLUTION_SECTIONS = 4 };

// What a solver makes of a part; see solver.h. The receiver may overwrite it.
typedef struct kl_solution {
    uint64_t word;
    kl_span sections[KL_SOLUTION_SECTIONS];
} kl_solution;

typedef bool kl_place_fn(void *context, unsigned worker, uint64_t part, const kl_solution *solution);

struct kl_part_loop {
    unsigned part_bits;
    size_t work_bytes;
    kl_part_fn *task;
    void *context;
    kl_sequencer *sequencer; // the one that the task uses, if any
    kl_place_fn *place;      // stands in for the task, for a part that was solved elsewhere
};

// The signatures in `count` of the 2^bits bins, or parts, from `first` on.
KL_INLINE kl_hash_range kl_range_of_bins(uint64_t first, uint64_t count, unsigned bits) {
    return (kl_hash_range){(uint64_t)((kl_u128)first << (64 - bits)), (uint64_t)(((kl_u128)count << (64 - bits)) - 1)};
}

KL_INLINE uint64_t kl_bin_of(uint64_t high, unsigned bits) { return high >> 1 >> (63 - bits); }

// A record's value as the table will hold it.
KL_INLINE uint64_t kl_final_value(const kl_set *set, uint64_t value) {
    if (set->numbers) return set->numbers[value];
    return set->has_nulls && value == KL_NULL_WORD ? set->null_value : value;
}

bool kl_for_each_part(kl_set *set, kl_part_loop loop);

// Gives the set an empty store, for one final record of each key. Its writers are numbered below options.threads.
bool kl_restart_set(kl_set *set);

#endif
