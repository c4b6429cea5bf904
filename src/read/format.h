// The frame of a table file: a header, the method's sections, the string values, named sections with
// their directory, and a checksum. docs/format.md describes it.
#ifndef KL_READ_FORMAT_H
#define KL_READ_FORMAT_H

#include "read/reader.h"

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

_Static_assert(sizeof(kl_header) == 96, "the header has no padding");

uint64_t kl_header_checksum(const kl_header *header);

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

bool kl_dtype_suits(keyless_dtype dtype, keyless_value_type type);

// The values' dtype in a table that has no section "columns".
keyless_dtype kl_implied_dtype(const kl_header *header);

// The trailer is the sum of the hashes of the chunks before it, so they can be hashed in any order.
#define KL_CHUNK_BYTES KL_MIB
uint64_t kl_chunk_checksum(kl_isa isa, const uint8_t *chunk, size_t size, uint64_t index);
uint64_t kl_image_checksum(const uint8_t *image, uint64_t size);

static inline bool kl_image_is_whole(const uint8_t *image, uint64_t size) {
    return kl_image_checksum(image, size) == kl_load(image + size - KL_TRAILER_BYTES);
}

static inline bool kl_has_string_values(keyless_value_type type) {
    return type == KEYLESS_VALUE_TEXT || type == KEYLESS_VALUE_BYTES;
}

// The strings' section is a packed array of where each one starts, and where the last ends; then their bytes.
static inline uint64_t kl_string_index_bytes(const kl_header *header) {
    return kl_packed_bytes(header->strings + 1, kl_bit_width(header->string_bytes)) + KL_CELL_PADDING;
}

// What a method can build, and how to open it. NULL for an unknown method, and for `auto`.
typedef struct kl_method_traits {
    const char *name;
    unsigned kinds; // a bit for each
    bool can_be_mutable;
    kl_open_fn *open;
} kl_method_traits;

const kl_method_traits *kl_traits_of(keyless_method method);
bool kl_method_serves(keyless_method method, keyless_kind kind, bool is_mutable, bool has_exclusions);

// A mutable map's cells hold any number of this many bits.
static inline kl_cell_format kl_mutable_cell(unsigned check_bits, keyless_value_type type, unsigned value_bits) {
    return kl_make_cell_format(check_bits, value_bits, type == KEYLESS_VALUE_INT ? ~kl_low_mask(value_bits - 1) : 0);
}

keyless_status kl_misfit_error(keyless_error *error, uint64_t value, keyless_value_type type, unsigned value_bits);

#endif
