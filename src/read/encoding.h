// The key types that are spelled in text: hex keys stand for their decoded bytes, and a k-mer for the lesser of itself
// and its reverse complement, at two bits per base. That is an integer up to 32 bases, and a string of 16 bytes beyond.
#ifndef KL_READ_ENCODING_H
#define KL_READ_ENCODING_H

#include "read/string_hash.h"

enum { KL_LONGEST_INTEGER_KMER = 32, KL_LONGEST_KMER = 64, KL_LONGEST_HEX_KEY = 8192 }; // in letters

static inline bool kl_is_encoded(keyless_key_type type) { return type == KEYLESS_KEY_HEX || type == KEYLESS_KEY_KMER; }

static inline bool kl_signs_integers(keyless_key_type type, unsigned kmer_length) {
    return type == KEYLESS_KEY_INT || (type == KEYLESS_KEY_KMER && kmer_length <= KL_LONGEST_INTEGER_KMER);
}

// Keys as they are signed: `words` if they are integers, else `strings`. A malformed one is arbitrary.
typedef struct kl_key_block {
    size_t count, malformed;
    bool is_valid[KL_SIGN_BLOCK];
    keyless_bytes strings[KL_SIGN_BLOCK];
    uint64_t words[2 * KL_SIGN_BLOCK];
} kl_key_block;

// These two fill the block from at least the first of n keys, or of the windows of `k` letters that start at `letters`.
// `length` is the number of letters that a key must have, which for hex may be 0: any.
void kl_read_keys(keyless_key_type type, unsigned length, const keyless_bytes *keys, size_t n, kl_key_block *block);
void kl_read_windows(unsigned k, const uint8_t *letters, size_t windows, kl_key_block *block);

static inline size_t kl_count_windows(size_t letters, unsigned k) { return letters < k ? 0 : letters - k + 1; }

// How many keys come before the first that keyless_check_keys refuses, and the error for such a key.
size_t kl_count_well_formed(keyless_key_type type, unsigned length, const keyless_bytes *keys, size_t n);
keyless_status kl_malformed_error(keyless_error *error, keyless_key_type type, unsigned length, keyless_bytes key,
                                  uint64_t place);

// The way back, into `size` letters or fewer. Returns their number.
size_t kl_encode_key(keyless_key_type type, unsigned k, keyless_bytes key, char *letters, size_t size);

#endif
