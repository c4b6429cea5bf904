// The frame of a table file: a header, the method's sections, the string values, named sections with
// their directory, and a checksum. docs/format.md describes it.
#ifndef KL_READ_FORMAT_H
#define KL_READ_FORMAT_H

#include "read/reader.h"
#include "read/string_hash.h"

// Text-mode transfers and 7-bit channels damage these bytes, as they do PNG's.
#define KL_MAGIC "\x89KLS\r\n\x1a\n"

enum { KL_MAGIC_BYTES = 8, KL_FORMAT_VERSION = 2, KL_TRAILER_BYTES = 8 };

typedef struct kl_header {
    uint8_t magic[KL_MAGIC_BYTES];
    uint32_t version;
    uint8_t kind, method, key_type, value_type;
    uint8_t check_bits, value_bits, is_mutable, has_exclusions, kmer_length, named_sections, reserved[2];
    uint64_t keys, seed, value_base;
    uint64_t size, root;
    uint64_t strings, strings_at, string_bytes;
    uint64_t checksum; // of the fields above
} kl_header;

static inline uint64_t kl_header_checksum(const kl_header *header) {
    return XXH3_64bits_withSeed(header, offsetof(kl_header, checksum), 0);
}

// The directory of the named sections ends where the trailer starts. A reader must refuse a table with a section that
// it does not know if the name starts with a capital letter, and ignores it otherwise.
typedef struct kl_directory_entry {
    char name[8]; // padded with zeros
    uint64_t at, size;
} kl_directory_entry;

#define KL_DELIMITERS "\t,;|:"

// The section "keys".
typedef struct kl_keys_section {
    uint32_t hex_digits;
    uint32_t delimiters; // a bit for each of KL_DELIMITERS that every key holds
} kl_keys_section;

// The trailer is the sum of the hashes of the chunks before it, so they can be hashed in any order.
#define KL_CHUNK_BYTES KL_MIB

// The checksum of the `size` bytes before a trailer.
typedef uint64_t kl_sum_fn(const uint8_t *image, uint64_t size);

static inline uint64_t kl_sum_chunks(const uint8_t *image, uint64_t size) {
    uint64_t sum = 0;
    for (uint64_t at = 0; at < size; at += KL_CHUNK_BYTES)
        sum += XXH3_64bits_withSeed(image + at, kl_min(KL_CHUNK_BYTES, size - at), at / KL_CHUNK_BYTES);
    return sum;
}

static inline bool kl_image_is_whole(const uint8_t *image, uint64_t size, kl_sum_fn *sum) {
    return sum(image, size - KL_TRAILER_BYTES) == kl_load(image + size - KL_TRAILER_BYTES);
}

static inline bool kl_has_magic(const void *buffer, size_t size) {
    return size >= KL_MAGIC_BYTES && memcmp(buffer, KL_MAGIC, KL_MAGIC_BYTES) == 0;
}

// Whether a build takes its values as strings, which for rows it makes itself.
static inline bool kl_has_string_values(keyless_value_type type) { return type >= KEYLESS_VALUE_TEXT; }

// A mutable map's cells hold any number of this many bits.
static inline kl_cell_format kl_mutable_cell(unsigned check_bits, keyless_value_type type, unsigned value_bits) {
    return kl_make_cell_format(check_bits, value_bits, type == KEYLESS_VALUE_INT ? ~kl_low_mask(value_bits - 1) : 0);
}

#endif
