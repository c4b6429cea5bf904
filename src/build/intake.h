// Where records come in: batches of keys and values become records, on lanes that one thread holds at a time, and go
// to the current pass. The first pass keeps them; later ones read a repeatable source again.
#ifndef KL_INTAKE_H
#define KL_INTAKE_H

#include "build/dictionary.h"
#include "build/select.h"
#include "build/store.h"

// The least and greatest of some values, after flipping the sign bit of signed ones.
typedef struct kl_value_range {
    uint64_t least, greatest;
} kl_value_range;

#define KL_NO_VALUES ((kl_value_range){UINT64_MAX, 0})

static inline uint64_t kl_value_bias(keyless_value_type type) { return (uint64_t)(type == KEYLESS_VALUE_INT) << 63; }

static inline kl_value_range kl_join_ranges(kl_value_range a, kl_value_range b) {
    return (kl_value_range){kl_min(a.least, b.least), kl_max(a.greatest, b.greatest)};
}

kl_value_range kl_range_of(const uint64_t *records, size_t count, kl_shape shape, keyless_value_type type);

// Records made from a batch, which match its records from `first` on if the pass wants all. A pass may overwrite them.
typedef struct kl_piece {
    uint64_t *records;
    size_t count;
    unsigned lane;
    const keyless_batch *batch;
    size_t first;
} kl_piece;

static inline uint64_t kl_place_in(const keyless_batch *batch, size_t i) {
    return batch->places ? batch->places[i] : batch->first_place + i;
}

typedef bool kl_pass_fn(void *context, kl_piece piece);

// The pass that adds records to the kl_store in its context, until that overflows.
kl_pass_fn kl_store_piece;

typedef struct kl_intake_lane {
    _Alignas(KL_CACHE_LINE) _Atomic pthread_t last_user; // on a cache line that is seldom written
    _Alignas(KL_CACHE_LINE) pthread_mutex_t lock;
    kl_value_range values;
    uint64_t records, digest;
} kl_intake_lane;

// A digest is the sum of the signatures and numeric values, by which a later pass knows that it saw the same records.
struct keyless_builder {
    kl_job job;
    kl_shape shape;
    keyless_source source; // zeroed for the streaming builder
    bool is_array;         // the source is the caller's arrays, and `expected` is exact
    bool rereads;          // the first pass keeps no records
    bool in_quarters;      // and later ones keep a quarter each, though more would fit
    bool passes_strings;   // a record has its string value's size, not an id, and no dictionary is kept
    kl_dictionary dictionary;
    kl_store store;
    unsigned lane_count;
    kl_intake_lane *lanes;
    kl_hash_range range; // of the records that the pass wants
    kl_pass_fn *pass;
    void *pass_context;
    atomic_uint_fast64_t added, excluded; // the batches' items in this pass; records in the first
    uint64_t count, digest;               // of the first pass
    kl_value_range values;
    bool finished;
    char *tmpdir;
    void *node; // the step of a cluster build that it belongs to, if any
};

enum { KL_QUARTERS = 4 };

bool kl_start_intake(keyless_builder *builder);
void kl_free_intake(keyless_builder *builder);

// Reads the source, if there is one, and sets `count`, `digest` and `values`.
bool kl_end_first_pass(keyless_builder *builder);

// Keeps the records after all, if they were left in the source and it would otherwise be read once for each range.
bool kl_store_source(keyless_builder *builder);

// A thread holds a lane while it adds records.
unsigned kl_take_lane(keyless_builder *builder);
void kl_leave_lane(keyless_builder *builder, unsigned lane);

// Fails on a value that a mutable map's cells cannot hold.
bool kl_check_values_fit(keyless_builder *builder, kl_piece piece);

// Passes on all the source's records, whether or not there has been a first pass.
bool kl_read_source(keyless_builder *builder, kl_pass_fn *pass, void *context);

// Passes on the source's records in a range. Lanes are below builder->lane_count.
bool kl_read_again(keyless_builder *builder, kl_hash_range range, kl_pass_fn *pass, void *context);

#endif
