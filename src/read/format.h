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

// The section "columns" is this head, a kl_column_entry for each key column and then each value column, and the names.
typedef struct kl_columns_head {
    uint32_t key_columns, value_columns;
} kl_columns_head;

typedef struct kl_column_entry {
    uint8_t dtype, reserved[3];
    uint32_t name_size;
} kl_column_entry;

static inline bool kl_dtype_suits(keyless_dtype dtype, keyless_value_type type) {
    switch (type) {
    case KEYLESS_VALUE_UINT:
    case KEYLESS_VALUE_INT: return dtype >= KEYLESS_DTYPE_BOOL && dtype <= KEYLESS_DTYPE_UINT64;
    case KEYLESS_VALUE_FLOAT: return dtype >= KEYLESS_DTYPE_FLOAT16 && dtype <= KEYLESS_DTYPE_FLOAT64;
    case KEYLESS_VALUE_TEXT: return dtype == KEYLESS_DTYPE_TEXT;
    case KEYLESS_VALUE_BYTES: return dtype == KEYLESS_DTYPE_BYTES;
    default: return false;
    }
}

// The values' dtype in a table that has no section "columns".
static inline keyless_dtype kl_implied_dtype(const kl_header *header) {
    switch (header->value_type) {
    case KEYLESS_VALUE_UINT:
        return ((kl_u128)header->value_base + kl_low_mask(header->value_bits)) >> 63 ? KEYLESS_DTYPE_UINT64
                                                                                     : KEYLESS_DTYPE_INT64;
    case KEYLESS_VALUE_INT: return KEYLESS_DTYPE_INT64;
    case KEYLESS_VALUE_FLOAT: return KEYLESS_DTYPE_FLOAT64;
    case KEYLESS_VALUE_TEXT: return KEYLESS_DTYPE_TEXT;
    case KEYLESS_VALUE_BYTES: return KEYLESS_DTYPE_BYTES;
    default: return KEYLESS_DTYPE_DEFAULT;
    }
}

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

static inline bool kl_has_string_values(keyless_value_type type) {
    return type == KEYLESS_VALUE_TEXT || type == KEYLESS_VALUE_BYTES;
}

// The strings' section is a packed array of where each one starts, and where the last ends; then their bytes.
static inline uint64_t kl_string_index_bytes(const kl_header *header) {
    return kl_packed_bytes(header->strings + 1, kl_bit_width(header->string_bytes)) + KL_CELL_PADDING;
}

// A mutable map's cells hold any number of this many bits.
static inline kl_cell_format kl_mutable_cell(unsigned check_bits, keyless_value_type type, unsigned value_bits) {
    return kl_make_cell_format(check_bits, value_bits, type == KEYLESS_VALUE_INT ? ~kl_low_mask(value_bits - 1) : 0);
}

#endif
