// The distinct string values of a map. While records arrive a string has an id, which depends on timing. In the table
// it has a number, which follows the order of the strings' signatures.
#ifndef KL_RECORDS_DICTIONARY_H
#define KL_RECORDS_DICTIONARY_H

#include "read/format.h"
#include "records/blob.h"

typedef struct kl_string_entry {
    kl_signature signature;
    uint64_t at, size;
} kl_string_entry;

typedef struct kl_dictionary {
    kl_job *job;
    pthread_mutex_t lock;
    kl_blob bytes;
    kl_string_entry *entries; // by id
    uint64_t count, capacity;
    uint64_t *slots; // twice the capacity: id + 1, or 0
    uint64_t salt;
    atomic_bool *used; // by id; NULL means all
    uint64_t *numbers; // the numbers by id, then the ids by number
    uint64_t numbered;
} kl_dictionary;

void kl_dictionary_init(kl_dictionary *dictionary, kl_job *job);
void kl_dictionary_free(kl_dictionary *dictionary);

// Writes the ids of up to KL_SIGN_BLOCK strings. Any thread may call it.
bool kl_intern(kl_dictionary *dictionary, const keyless_bytes *strings, size_t n, uint64_t *ids);

// From now on, only the strings marked in `used` go into the table.
bool kl_track_used_strings(kl_dictionary *dictionary);

// Sets `numbers` and `numbered`.
bool kl_number_strings(kl_dictionary *dictionary);

// Appends the strings' section, and describes it in the header.
bool kl_write_strings(kl_dictionary *dictionary, kl_blob *image, kl_header *header);

#endif
