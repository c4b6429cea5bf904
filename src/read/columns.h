// What a table records of its columns, and its metadata: the sections "Columns" and "meta".
#ifndef KL_READ_COLUMNS_H
#define KL_READ_COLUMNS_H

#include "read/encoding.h"
#include "read/format.h"

enum { KL_LONGEST_VECTOR = 1 << 20, KL_DECIMAL_DIGITS = 38, KL_LONGEST_ZONE = 64, KL_MOST_METADATA = 1024 };

// ---- Types ----

static inline bool kl_is_integer(keyless_dtype dtype) {
    return dtype >= KEYLESS_DTYPE_BOOL && dtype <= KEYLESS_DTYPE_UINT64;
}
static inline bool kl_is_float(keyless_dtype dtype) {
    return dtype >= KEYLESS_DTYPE_FLOAT16 && dtype <= KEYLESS_DTYPE_FLOAT64;
}
static inline bool kl_is_time(keyless_dtype dtype) {
    return dtype >= KEYLESS_DTYPE_DATE && dtype <= KEYLESS_DTYPE_DURATION;
}
static inline bool kl_is_wide(keyless_dtype dtype) {
    return dtype == KEYLESS_DTYPE_DECIMAL || dtype == KEYLESS_DTYPE_UUID;
}

static inline bool kl_is_string(keyless_dtype dtype) {
    return dtype == KEYLESS_DTYPE_TEXT || dtype == KEYLESS_DTYPE_BYTES || dtype >= KEYLESS_DTYPE_HEX;
}

static inline bool kl_is_signed(keyless_dtype dtype) {
    return (dtype >= KEYLESS_DTYPE_INT8 && dtype <= KEYLESS_DTYPE_INT64) || kl_is_time(dtype) ||
           dtype == KEYLESS_DTYPE_DECIMAL;
}

static inline bool kl_is_vector(const keyless_column *column) { return column->length && !kl_is_string(column->dtype); }
static inline bool kl_has_zone(const keyless_column *column) { return column->time_zone && *column->time_zone; }

static inline size_t kl_item_size(const keyless_column *column) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 0, 0, 4, 8, 8, 16, 16};
    if (kl_is_string(column->dtype)) return sizeof(keyless_bytes);
    return sizes[column->dtype] * (size_t)kl_max(column->length, 1);
}

static inline bool kl_dtype_suits(keyless_dtype dtype, keyless_value_type type) {
    switch (type) {
    case KEYLESS_VALUE_UINT: return kl_is_integer(dtype);
    case KEYLESS_VALUE_INT: return kl_is_integer(dtype) || kl_is_time(dtype);
    case KEYLESS_VALUE_FLOAT: return kl_is_float(dtype);
    case KEYLESS_VALUE_TEXT: return dtype == KEYLESS_DTYPE_TEXT;
    case KEYLESS_VALUE_BYTES: return dtype == KEYLESS_DTYPE_BYTES;
    default: return false;
    }
}

// Why a column cannot be part of a key, or hold values; or NULL.
static inline const char *kl_column_fault(const keyless_column *column, bool is_key) {
    const keyless_dtype dtype = column->dtype;
    if (!dtype || dtype > (is_key ? KEYLESS_DTYPE_KMER : KEYLESS_DTYPE_UUID)) return "has no valid dtype";
    if (is_key && (kl_is_float(dtype) || dtype == KEYLESS_DTYPE_DURATION || kl_is_vector(column)))
        return "cannot be part of a key; cast it to integers, decimals or text";
    if (dtype == KEYLESS_DTYPE_DECIMAL)
        return column->precision - 1 < KL_DECIMAL_DIGITS && column->scale <= KL_DECIMAL_DIGITS && !column->length
                   ? NULL
                   : "needs a precision from 1 to 38, a scale up to 38, and no length";
    const bool has_seconds = dtype == KEYLESS_DTYPE_TIMESTAMP || dtype == KEYLESS_DTYPE_DURATION;
    if (column->scale % 3 || column->scale > (has_seconds ? 9u : 0u)) return "cannot have that scale";
    const unsigned longest = dtype <= KEYLESS_DTYPE_FLOAT64 ? (unsigned)KL_LONGEST_VECTOR
                             : dtype == KEYLESS_DTYPE_HEX   ? (unsigned)KL_LONGEST_HEX_KEY
                             : dtype == KEYLESS_DTYPE_KMER  ? (unsigned)KL_LONGEST_KMER
                                                            : 0;
    const bool is_sized =
        dtype == KEYLESS_DTYPE_KMER ? column->length > 0 : dtype != KEYLESS_DTYPE_HEX || column->length % 2 == 0;
    return is_sized && column->length <= longest ? NULL : "cannot have that length";
}

// How keys of this one column are signed. Those of several columns are text if all of them are, and else bytes.
static inline keyless_key_type kl_key_type_of(keyless_dtype dtype) {
    if (dtype == KEYLESS_DTYPE_TEXT) return KEYLESS_KEY_TEXT;
    if (dtype == KEYLESS_DTYPE_HEX) return KEYLESS_KEY_HEX;
    if (dtype == KEYLESS_DTYPE_KMER) return KEYLESS_KEY_KMER;
    return dtype == KEYLESS_DTYPE_BYTES || kl_is_wide(dtype) ? KEYLESS_KEY_BYTES : KEYLESS_KEY_INT;
}

static inline keyless_key_type kl_joined_key_type(keyless_key_type before, keyless_dtype next) {
    if (!before) return kl_key_type_of(next);
    return before == KEYLESS_KEY_TEXT && next == KEYLESS_DTYPE_TEXT ? KEYLESS_KEY_TEXT : KEYLESS_KEY_BYTES;
}

// ---- The columns of a table that records none ----

static inline keyless_dtype kl_implied_key_dtype(unsigned key_type) {
    static const uint8_t dtypes[] = {
        0, KEYLESS_DTYPE_TEXT, KEYLESS_DTYPE_BYTES, KEYLESS_DTYPE_INT64, KEYLESS_DTYPE_HEX, KEYLESS_DTYPE_KMER};
    return (keyless_dtype)dtypes[key_type];
}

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

static inline keyless_column kl_plain_column(keyless_dtype dtype) {
    return (keyless_column){"", dtype, 0, 0, 0, "", false, 0};
}

// ---- The sections ----

// "Columns" is this head, an entry for each key column and then each value column, and their strings.
typedef struct kl_columns_head {
    uint32_t key_columns, value_columns; // the first is 0 if the key type says all
    uint64_t null_value;                 // that stands for null in a lone column of numbers
} kl_columns_head;

typedef struct kl_column_entry {
    uint8_t dtype, scale, precision, has_nulls;
    uint32_t length, name_at, zone_at; // the offsets are from the start of the section
} kl_column_entry;

// The string that stands for null in a lone column of strings.
#define KL_NULL_STRING "\xffkeyless null\xff\xfe"

static inline bool kl_is_null_string(keyless_bytes string) {
    return string.size == sizeof KL_NULL_STRING && memcmp(string.data, KL_NULL_STRING, sizeof KL_NULL_STRING) == 0;
}

// Whether the bytes are UTF-8.
static inline bool kl_is_text(const uint8_t *text, size_t size) {
    for (size_t at = 0, length; at < size; at += length) {
        const bool is_control = text[at] == 0xc2 && at + 1 < size && text[at + 1] >> 5 == 4; // U+0080 to U+009F
        length = text[at] < 0x80 ? 1 : is_control ? 2 : kl_character_size(text + at, size - at);
        if (!length) return false;
    }
    return true;
}

// Whether the section, from this offset on, is strings of UTF-8 that each end in a zero byte.
static inline bool kl_ends_in_strings(const kl_image *section, uint64_t first) {
    return first < section->size && !section->bytes[section->size - 1] &&
           kl_is_text(section->bytes + first, (size_t)(section->size - first));
}

static inline kl_column_entry kl_column_entry_at(const uint8_t *section, size_t index) {
    kl_column_entry entry;
    memcpy(&entry, section + sizeof(kl_columns_head) + index * sizeof entry, sizeof entry);
    return entry;
}

static inline keyless_column kl_recorded_column(const uint8_t *section, size_t index) {
    const kl_column_entry entry = kl_column_entry_at(section, index);
    const char *strings = (const char *)section;
    return (keyless_column){strings + entry.name_at,
                            (keyless_dtype)entry.dtype,
                            entry.scale,
                            entry.precision,
                            entry.length,
                            strings + entry.zone_at,
                            entry.has_nulls != 0,
                            0};
}

static inline bool kl_starts_string(const kl_image *section, uint64_t first, uint64_t at) {
    return at == first || (at > first && at < section->size && !section->bytes[at - 1]);
}

// Checks "Columns" against the header.
static inline bool kl_check_columns(const kl_image *section, const kl_header *header, kl_columns_head *head) {
    if (!kl_read_section(section, 0, head, sizeof *head) || head->key_columns > KEYLESS_MOST_KEY_COLUMNS) return false;
    const bool has_rows = header->value_type == KEYLESS_VALUE_ROW;
    if (has_rows ? head->value_columns - 1 >= KEYLESS_MOST_VALUE_COLUMNS
                 : head->value_columns != (header->kind == KEYLESS_MAP))
        return false;
    const size_t count = head->key_columns + head->value_columns,
                 first = sizeof *head + count * sizeof(kl_column_entry);
    if (!kl_ends_in_strings(section, first)) return false;
    keyless_key_type key_type = KEYLESS_KEY_DEFAULT;
    for (size_t i = 0; i < count; i++) {
        const kl_column_entry entry = kl_column_entry_at(section->bytes, i);
        if (!kl_starts_string(section, first, entry.name_at) || !kl_starts_string(section, first, entry.zone_at))
            return false;
        const keyless_column column = kl_recorded_column(section->bytes, i);
        if (kl_column_fault(&column, i < head->key_columns)) return false;
        if (i < head->key_columns)
            key_type = kl_joined_key_type(key_type, column.dtype);
        else if (!has_rows && (column.length || !kl_dtype_suits(column.dtype, (keyless_value_type)header->value_type)))
            return false;
    }
    return !key_type || key_type == header->key_type;
}

// "meta" is strings: a name, its text, the next name, and so on.
static inline bool kl_check_metadata(const kl_image *section, unsigned *pairs) {
    if (section->size > KL_MIB || !kl_ends_in_strings(section, 0)) return false;
    unsigned strings = 0;
    for (size_t at = 0; at < section->size; at++) strings += !section->bytes[at];
    *pairs = strings / 2;
    return strings % 2 == 0 && *pairs <= KL_MOST_METADATA;
}

#endif
