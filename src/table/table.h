// A table as the library holds it: the reader's view, the storage under it, and look-ups for the CPU at hand.
#ifndef KL_TABLE_TABLE_H
#define KL_TABLE_TABLE_H

#include "os/file.h"
#include "os/isa.h"
#include "read/view.h"

// These match their public calls, so that each of those is a single jump.
typedef struct kl_lookups {
    uint64_t (*index_u64)(const keyless_table *table, uint64_t key);
    bool (*contains_u64)(const keyless_table *table, uint64_t key);
    bool (*get_u64)(const keyless_table *table, uint64_t key, uint64_t *value);
    uint64_t (*index_bytes)(const keyless_table *table, const void *key, size_t size);
    bool (*contains_bytes)(const keyless_table *table, const void *key, size_t size);
    bool (*get_bytes)(const keyless_table *table, const void *key, size_t size, uint64_t *value);
    void (*get_many_u64)(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *values, bool *found);
    void (*get_many_bytes)(const keyless_table *table, const keyless_bytes *keys, size_t n, uint64_t *values,
                           bool *found);
    size_t (*get_kmers)(const keyless_table *table, const void *sequence, size_t size, uint64_t *values, bool *found,
                        bool *is_kmer);
    void (*match_reads)(const keyless_table *table, const keyless_bytes *reads, size_t n, unsigned run, bool *matches);
    void (*read_column)(const keyless_table *table, unsigned index, const uint64_t *values, const bool *found, size_t n,
                        void *items, bool *is_null);
    kl_answer (*find_in_base)(const keyless_table *table, kl_signature signature); // as if it had no changes
} kl_lookups;

// These fill in the calls for one key, and for batches.
typedef void kl_pick_lookups_fn(const keyless_table *table, kl_lookups *lookups);
KL_DECLARE_KERNEL(kl_pick_lookups_fn, kl_pick_single_lookups);
KL_DECLARE_KERNEL(kl_pick_lookups_fn, kl_pick_batch_lookups);

typedef enum kl_ownership { KL_BORROWED, KL_ALLOCATED, KL_MAPPED } kl_ownership;

typedef struct kl_storage {
    const uint8_t *bytes;
    size_t size, capacity;
    kl_ownership ownership;
} kl_storage;

typedef struct kl_table {
    keyless_table view;
    kl_lookups lookups;
    kl_storage storage;
    int locked_file; // or -1
    bool is_verified;
    bool is_changed; // so the checksum in the storage is stale
} kl_table;

// Every keyless_table that the library gives out is the start of a kl_table.
static inline kl_table *kl_table_of(const keyless_table *view) { return (kl_table *)view; }

// Takes over the storage, even when it fails. `name` is what errors call it.
keyless_status kl_open_storage(kl_storage storage, const char *name, unsigned flags, keyless_table **result,
                               keyless_error *error);

// Maps the table that a build has just written to this file.
keyless_status kl_map_written(int file, const char *path, keyless_table **table, keyless_error *error);

// The checksum that the table's file would end in.
uint64_t kl_current_checksum(const keyless_table *table);

// Checks a table that was opened without that, since a new checksum must not vouch for bytes that were never checked.
keyless_status kl_verify(const keyless_table *table, keyless_error *error);

// Waits for the file's lock, unless the table holds it, and then replaces the file.
keyless_status kl_commit_in_turn(const keyless_table *table, kl_replacement *replacement, const char *path,
                                 keyless_error *error);

// As kl_sum_chunks, on all threads.
kl_sum_fn kl_sum_in_parallel;

keyless_status kl_misfit_error(keyless_error *error, uint64_t value, keyless_value_type type, unsigned value_bits);

#endif
