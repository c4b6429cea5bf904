// The distinct string values of a map. While records arrive a string has an id, which depends on timing. In the table
// it has a number, which follows the order of the strings' signatures.
//
// A dictionary may freeze, when it outgrows its budget or no string seems to repeat. A new string then stays outside
// it, and its id is a hash.
#ifndef KL_RECORDS_DICTIONARY_H
#define KL_RECORDS_DICTIONARY_H

#include "read/rows.h"
#include "records/blob.h"

typedef struct kl_string_entry {
    kl_signature signature;
    uint64_t at, size;
} kl_string_entry;

enum {
    KL_DICTIONARY_ENTRY_BYTES = sizeof(kl_string_entry) + 4 * sizeof(uint64_t), // with its slots and numbers
    KL_MANY_STRINGS = 1 << 16,
};

#define KL_OUTSIDE ((uint64_t)1 << 63)
KL_INLINE bool kl_is_outside(uint64_t id) { return id >= KL_OUTSIDE; }
KL_INLINE uint64_t kl_outside_id(kl_signature string) { return kl_check_word(string) | KL_OUTSIDE; }

typedef struct kl_dictionary {
    kl_job *job;
    pthread_rwlock_t lock;
    kl_blob bytes;
    kl_string_entry *entries; // by id
    uint64_t count, capacity;
    uint64_t *slots; // twice the capacity: id + 1, or 0
    uint64_t salt;
    atomic_bool *used; // by id; NULL means all
    uint64_t *numbers; // the numbers by id, then the ids by number
    uint64_t numbered;
    unsigned shared_bits; // at the top of all the signatures
    bool may_freeze;
    atomic_bool is_frozen, has_repeats;
} kl_dictionary;

void kl_dictionary_init(kl_dictionary *dictionary, kl_job *job);
void kl_dictionary_free(kl_dictionary *dictionary);

// Forgets the strings, and keeps the memory.
void kl_empty_dictionary(kl_dictionary *dictionary);

// Writes the ids of up to KL_SIGN_BLOCK strings. Any thread may call it.
bool kl_intern(kl_dictionary *dictionary, const keyless_bytes *strings, size_t n, uint64_t *ids);

// From now on, only the strings marked in `used` go into the table.
bool kl_track_used_strings(kl_dictionary *dictionary);

// Sets `numbers` and `numbered`.
bool kl_number_strings(kl_dictionary *dictionary);

// The string is in the buffer, or in the dictionary itself.
bool kl_read_string(const kl_dictionary *dictionary, uint64_t id, kl_buffer *buffer, keyless_bytes *string);

// The number and the size of the numbered strings.
kl_strings kl_measure_strings(const kl_dictionary *dictionary);

// Writes them into a list that the image has room for, after those that take up the first numbers and bytes.
bool kl_write_some_strings(kl_dictionary *dictionary, kl_blob *image, kl_strings list, uint64_t first_number,
                           uint64_t first_byte);

#endif
