// An open table.
#ifndef KL_TABLE_TABLE_H
#define KL_TABLE_TABLE_H

#include "read/bbhash.h"
#include "read/cascade.h"
#include "read/entropy.h"
#include "read/format.h"
#include "read/peel.h"
#include "read/ribbon.h"
#include "read/string_hash.h"
#include "read/sweep.h"

typedef enum kl_ownership { KL_BORROWED, KL_ALLOCATED, KL_MAPPED } kl_ownership;

typedef struct kl_storage {
    const uint8_t *bytes;
    size_t size, capacity;
    kl_ownership ownership;
} kl_storage;

struct keyless_table {
    union {
        kl_reader reader;
        kl_sweep_reader sweep;
        kl_ribbon_reader ribbon;
        kl_peel_reader peel;
        kl_bbhash_reader bbhash;
        kl_entropy_reader entropy;
        kl_cascade_reader cascade;
    };
    kl_isa isa;
    keyless_info info;
    kl_header header;
    kl_storage storage;
    bool is_verified;
    bool is_changed; // so the checksum in the storage is stale
};

// Takes over the storage, even when it fails. `name` is what errors call it.
keyless_status kl_open_storage(kl_storage storage, const char *name, unsigned flags, keyless_table **table,
                               keyless_error *error);

// Maps the table that a build has just written to this file.
keyless_status kl_map_written(int file, const char *path, keyless_table **table, keyless_error *error);

keyless_status kl_damaged(keyless_error *error, const char *name, const char *reason);

// A key that comes as a string. Returns false if it cannot be one of this table's.
bool kl_sign_encoded(const keyless_table *table, const void *key, size_t size, kl_signature *signature);

KL_INLINE bool kl_sign_key(const keyless_table *table, const void *key, size_t size, kl_signature *signature) {
    if (KL_UNLIKELY(table->info.key_type > KEYLESS_KEY_BYTES)) {
        kl_signature spelled = {0}; // so that the usual path keeps its signature in registers
        const bool is_valid = kl_sign_encoded(table, key, size, &spelled);
        *signature = spelled;
        return is_valid;
    }
    *signature = kl_sign_bytes(key, size, table->info.seed);
    return true;
}

// Calls every key absent.
extern const kl_lookups kl_absent_lookups;

#endif
