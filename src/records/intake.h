// Where records come in: the builder's state, its share of the budget, and the writers that one thread holds at a time.
#ifndef KL_RECORDS_INTAKE_H
#define KL_RECORDS_INTAKE_H

#include "records/arrays.h"
#include "records/bins.h"
#include "records/dictionary.h"
#include "records/histogram.h"
#include "records/profile.h"
#include "records/select.h"
#include "records/store.h"
#include "records/values.h"

// Records made from a batch, which match its records from `first` on if the pass wants all. A pass may overwrite them.
typedef struct kl_block {
    uint64_t *records;
    size_t count;
    unsigned writer;
    const keyless_batch *batch;
    size_t first;
} kl_block;

static inline uint64_t kl_place_in(const keyless_batch *batch, size_t i) {
    return batch->places ? batch->places[i] : batch->first_place + i;
}

// `count` of a batch's records from `first` on, without its arrays of columns.
static inline keyless_batch kl_slice_batch(const keyless_batch *batch, size_t first, size_t count) {
    return (keyless_batch){count,
                           batch->keys_u64 ? batch->keys_u64 + first : NULL,
                           batch->keys_bytes ? batch->keys_bytes + first : NULL,
                           batch->values_u64 ? batch->values_u64 + first : NULL,
                           batch->values_bytes ? batch->values_bytes + first : NULL,
                           batch->places ? batch->places + first : NULL,
                           true,
                           batch->first_place + first,
                           batch->is_excluded,
                           .are_sequences = batch->are_sequences};
}

typedef bool kl_pass_fn(void *context, kl_block block);

// Room for a block of records on their way in, which would take too much of the caller's stack.
typedef struct kl_block_room {
    _Alignas(KL_CACHE_LINE) uint64_t records[KL_SIGN_BLOCK * KL_MOST_RECORD_WORDS];
    uint64_t signatures[2 * KL_SIGN_BLOCK];
    uint64_t values[KL_SIGN_BLOCK]; // strings' ids, or whether keys are members
    kl_selection kept;
} kl_block_room;

typedef struct kl_writer {
    _Alignas(KL_CACHE_LINE) _Atomic pthread_t last_user; // on a cache line that is seldom written
    _Alignas(KL_CACHE_LINE) pthread_mutex_t lock;
    kl_value_range values;
    uint64_t records, digest;
    kl_profile profile;
    kl_converter *converter;
} kl_writer;

// One reading of the records.
typedef struct kl_pass {
    kl_pass_fn *take; // NULL between passes
    void *context;
    kl_hash_range range; // of the records that it wants
    bool leaves_strings; // a record has its string value's size, not an id, and the dictionary is left alone
    bool logs_values;
} kl_pass;

typedef enum kl_retention {
    KL_KEEPS_RECORDS, // the first pass puts them in the store
    KL_READS_AGAIN,   // the source is read whenever the records are needed
    // Sign the array four times and keep a quarter of the records each time: hashing is cheaper than page faults.
    KL_READS_QUARTERS,
} kl_retention;

// A digest is the sum of the signatures and numeric values, by which a later pass knows that it saw the same records.
struct keyless_builder {
    kl_job job;
    kl_shape shape;
    keyless_source source;       // zeroed if the caller adds the batches
    const keyless_batch *arrays; // all the records, if the source is the caller's arrays
    kl_retention retention;
    kl_dictionary dictionary;
    kl_bins log; // see value_log.h
    bool is_log_complete;
    kl_strings logged_strings; // the distinct strings, if they were too many for the dictionary
    kl_blob string_section;    // and those strings as the table will hold them, unless they go in the slots
    kl_store store;
    unsigned writer_count;
    kl_writer *writers;
    kl_block_room *rooms; // one for each writer
    kl_pass pass;
    atomic_uint_fast64_t added, excluded; // the batches' items in this pass; records in the first
    uint64_t count, digest;               // of the first pass
    atomic_uint_fast64_t skipped;         // by the caller
    kl_value_range values;
    kl_profile profile;
    kl_histogram histogram;
    bool finished;
    bool infers_sign;             // a column of signed integers gives value type uint, unless some value is negative
    const keyless_table *updated; // if the records are changes to a table
    char *tmpdir;
    void *columns; // the copy of the columns and the metadata, which the options point to
};

static inline keyless_column *kl_own_value_columns(keyless_builder *builder) {
    return (keyless_column *)builder->columns + builder->job.options.key_column_count;
}

enum { KL_QUARTERS = 4 };

// `streams` is set for a method that reads the records in no order, level by level.
bool kl_start_intake(keyless_builder *builder, bool streams);
void kl_free_intake(keyless_builder *builder);

// A thread holds a writer while it adds records.
unsigned kl_take_writer(keyless_builder *builder);
void kl_leave_writer(keyless_builder *builder, unsigned writer);

#endif
