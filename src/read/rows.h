// Rows: the values of a map that do not fit in one word. The map is a `slots` that answers with the key's slot, and
// whose cells go on after the check with a field for each column. Vectors and strings lie in arrays of their own.
#ifndef KL_READ_ROWS_H
#define KL_READ_ROWS_H

#include "read/columns.h"
#include "read/elias_fano.h"

// ---- Lists of strings ----

// An index of where each string starts, and where the last ends; then their bytes. A dictionary holds distinct strings,
// and its index is a packed array. Strings in the order of the slots have an Elias-Fano list, which is smaller.
typedef struct kl_strings {
    uint64_t count, at, bytes;
} kl_strings;

static inline kl_strings kl_strings_of(const kl_header *header) {
    return (kl_strings){header->strings, header->strings_at, header->string_bytes};
}

static inline kl_list_layout kl_lay_out_offsets(kl_strings strings) {
    return kl_lay_out_list(strings.count + 1, kl_max(strings.bytes, strings.count) + 1);
}

static inline uint64_t kl_string_index_bytes(kl_strings strings, bool in_slots) {
    if (in_slots) return kl_list_bytes(kl_lay_out_offsets(strings));
    return kl_packed_bytes(strings.count + 1, kl_bit_width(strings.bytes)) + KL_CELL_PADDING;
}

static inline bool kl_check_strings(const kl_image *image, kl_strings strings, bool in_slots) {
    return !strings.count || (strings.count <= KL_MOST_KEYS && strings.bytes <= image->size &&
                              kl_section(image, strings.at, kl_string_index_bytes(strings, in_slots) + strings.bytes));
}

typedef struct kl_string_reader {
    uint64_t count, bytes;
    const uint8_t *index, *text;
    bool in_slots;
    kl_list offsets;
} kl_string_reader;

KL_INLINE kl_string_reader kl_open_strings(const uint8_t *file, kl_strings strings, bool in_slots) {
    kl_string_reader reader = {strings.count, strings.bytes, file, file, in_slots, {NULL, NULL, NULL, 0, 0, 0}};
    if (!strings.count) return reader;
    reader.index += strings.at;
    reader.text = reader.index + kl_string_index_bytes(strings, in_slots);
    if (in_slots) reader.offsets = kl_view_list(reader.index, kl_lay_out_offsets(strings), strings.bytes + 1);
    return reader;
}

KL_INLINE uint64_t kl_string_offset(const kl_string_reader *reader, uint64_t number) {
    if (reader->in_slots) return kl_list_at(&reader->offsets, number);
    const unsigned bits = kl_bit_width(reader->bytes);
    return kl_min(kl_load_bits(reader->index, number * bits) & kl_low_mask(bits), reader->bytes);
}

KL_INLINE keyless_bytes kl_string_at(const kl_string_reader *reader, uint64_t number) {
    if (number >= reader->count) return (keyless_bytes){"", 0};
    const uint64_t end = kl_string_offset(reader, number + 1), start = kl_min(kl_string_offset(reader, number), end);
    return (keyless_bytes){reader->text + start, (size_t)(end - start)};
}

// ---- The section "Rows": the bits of a row, as a word, and then one of these for each value column ----

// The field is a null bit, if it has one, and then up to two numbers: a wide item's lower and upper word, or a string's
// number in the dictionary, or else the item. Each is stored less its base. The upper word is stored plus the lower
// one's top bit, so that it is 0 for any small number.
typedef struct kl_row_field {
    uint32_t position; // in the row
    uint8_t bits[2], has_null_bit, in_slots;
    uint64_t base[2];
    kl_strings array; // of a column of vectors, only `at` is set
} kl_row_field;

static inline kl_row_field kl_row_field_at(const uint8_t *section, size_t column) {
    kl_row_field field;
    memcpy(&field, section + sizeof(uint64_t) + column * sizeof field, sizeof field);
    return field;
}

static inline unsigned kl_field_bits(const kl_row_field *field) {
    return (unsigned)field->has_null_bit + field->bits[0] + field->bits[1];
}

enum { KL_MOST_ROW_BITS = 64 + 129 * KEYLESS_MOST_VALUE_COLUMNS };

// `columns` is the section "Columns", or NULL if the header implies a lone column of strings.
static inline bool kl_check_rows(const kl_image *section, const kl_image *image, const kl_header *header,
                                 const uint8_t *columns, kl_columns_head head) {
    if (header->method != KEYLESS_METHOD_SLOTS || header->value_type < KEYLESS_VALUE_TEXT || header->value_bits)
        return false;
    if (section->size != sizeof(uint64_t) + head.value_columns * sizeof(kl_row_field)) return false;
    const uint64_t row_bits = kl_load(section->bytes);
    if (row_bits < header->check_bits || row_bits > KL_MOST_ROW_BITS) return false;
    for (size_t i = 0; i < head.value_columns; i++) {
        const kl_row_field field = kl_row_field_at(section->bytes, i);
        const keyless_column column =
            columns ? kl_recorded_column(columns, head.key_columns + i) : kl_plain_column(KEYLESS_DTYPE_BYTES);
        if (field.bits[0] > 64 || field.bits[1] > 64 || field.has_null_bit > 1) return false;
        if ((uint64_t)field.position + kl_field_bits(&field) > row_bits) return false;
        if (kl_is_string(column.dtype) && !kl_check_strings(image, field.array, field.in_slots)) return false;
        if (kl_is_vector(&column) && (header->keys > image->size / kl_item_size(&column) ||
                                      !kl_section(image, field.array.at, header->keys * kl_item_size(&column))))
            return false;
    }
    return true;
}

#endif
