// The one encoding of keys that come as columns, for builds and for look-ups.
//
// A lone column of up to 64 bits is an integer key, and a lone column of strings is those strings. Any other key is its
// fields joined by tabs. A number is 8 bytes there, or 16 if it is wide, in the unit and scale of the table's column.
// A string has its tabs escaped, by a byte that text cannot hold.
#ifndef KL_READ_KEY_COLUMNS_H
#define KL_READ_KEY_COLUMNS_H

#include "read/columns.h"

#include <stdlib.h>

enum { KL_KEY_ESCAPE = 0xff, KL_KEY_BLOCK_BYTES = 1 << 18 };

// Why a key cannot be in the table. An inexact one is valid, but its column cannot hold it.
typedef enum kl_key_fault { KL_SOUND_KEY, KL_NULL_KEY, KL_INEXACT_KEY, KL_MALFORMED_KEY } kl_key_fault;

typedef struct kl_key_encoder {
    keyless_column columns[KEYLESS_MOST_KEY_COLUMNS];
    size_t column_count;
    bool escapes; // false for a table whose keys were joined before its build
    // The latest block of keys. One of `integers` and `strings` is set, and is arbitrary for a key with a fault.
    size_t count;
    const uint64_t *integers;
    const keyless_bytes *strings;
    bool has_faults;
    uint8_t faults[KL_SIGN_BLOCK], faulty_columns[KL_SIGN_BLOCK];
    // Room for them:
    uint64_t lower[KL_SIGN_BLOCK], upper[KL_SIGN_BLOCK];
    keyless_bytes joined[KL_SIGN_BLOCK];
    uint8_t *bytes; // from malloc
    size_t capacity;
} kl_key_encoder;

static inline kl_key_encoder *kl_new_key_encoder(void) {
    kl_key_encoder *encoder = (kl_key_encoder *)malloc(sizeof *encoder);
    if (!encoder) return NULL;
    encoder->escapes = true;
    encoder->bytes = NULL;
    encoder->capacity = 0;
    return encoder;
}

static inline void kl_free_key_encoder(kl_key_encoder *encoder) {
    if (encoder) free(encoder->bytes);
    free(encoder);
}

// ---- Which types match ----

static inline const keyless_column *kl_given_type(const kl_key_encoder *encoder, const keyless_array *arrays,
                                                  size_t c) {
    return arrays[c].type ? arrays[c].type : encoder->columns + c;
}

static inline bool kl_is_amount(keyless_dtype dtype) { return kl_is_integer(dtype) || dtype == KEYLESS_DTYPE_DECIMAL; }

static inline bool kl_can_match(const keyless_column *column, const keyless_column *given, bool is_lone) {
    if (kl_column_fault(given, true)) return false;
    if (is_lone && column->dtype == KEYLESS_DTYPE_KMER && kl_is_integer(given->dtype))
        return column->length <= KL_LONGEST_INTEGER_KMER && given->dtype != KEYLESS_DTYPE_BOOL;
    if (kl_is_string(column->dtype)) return kl_is_string(given->dtype);
    if (kl_is_time(column->dtype)) return kl_is_time(given->dtype) && kl_has_zone(column) == kl_has_zone(given);
    return kl_is_amount(column->dtype) ? kl_is_amount(given->dtype) : given->dtype == column->dtype;
}

// Starts a message with the column's name, if it has one.
static inline void kl_blame_key_column(keyless_error *error, keyless_status status, const keyless_column *column) {
    const keyless_quoted name = kl_quote((keyless_bytes){column->name, strlen(column->name)});
    kl_refuse(error, status, *column->name ? "key column " : "the key column", *column->name ? name.text : "", "", "");
}

static inline keyless_status kl_check_key_types(const kl_key_encoder *encoder, const keyless_array *arrays,
                                                keyless_error *error) {
    for (size_t c = 0; c < encoder->column_count; c++) {
        const keyless_column *column = encoder->columns + c, *given = kl_given_type(encoder, arrays, c);
        if (kl_can_match(column, given, encoder->column_count == 1)) continue;
        const bool are_times = kl_is_time(column->dtype) && kl_is_time(given->dtype);
        kl_blame_key_column(error, KEYLESS_ERROR_ARGUMENT, column);
        if (given->dtype == KEYLESS_DTYPE_DECIMAL && kl_column_fault(given, true) && !kl_is_vector(given)) {
            const bool is_scale = given->scale > KL_DECIMAL_DIGITS;
            kl_say_more(error, " was given a decimal whose ",
                        is_scale ? "scale is not from 0" : "precision is not from 1", " to 38");
            return KEYLESS_ERROR_ARGUMENT;
        }
        kl_say_more(error, " has type ", keyless_dtype_name(column->dtype),
                    !are_times            ? ""
                    : kl_has_zone(column) ? " with a time zone"
                                          : " with no time zone");
        kl_say_more(error, ", which ", kl_is_vector(given) ? "a vector of " : "",
                    keyless_dtype_name(given->dtype) ? keyless_dtype_name(given->dtype) : "no dtype");
        kl_say_more(error,
                    !are_times           ? ""
                    : kl_has_zone(given) ? " with one"
                                         : " with none",
                    " cannot match; cast the keys to that type", "");
        return KEYLESS_ERROR_ARGUMENT;
    }
    return KEYLESS_OK;
}

// ---- Numbers ----

KL_INLINE void kl_note_key_fault(kl_key_encoder *encoder, size_t i, size_t column, kl_key_fault fault) {
    encoder->has_faults = true;
    if (encoder->faults[i]) return;
    encoder->faults[i] = (uint8_t)fault;
    encoder->faulty_columns[i] = (uint8_t)column;
}

#define KL_WIDEN(type)                                                                                                 \
    for (size_t i = 0; i < count; i++) {                                                                               \
        type item;                                                                                                     \
        memcpy(&item, items + i * sizeof item, sizeof item);                                                           \
        words[i] = (uint64_t)item;                                                                                     \
    }                                                                                                                  \
    return

// Extends items of up to 64 bits to words. A float keeps its bits.
static inline void kl_widen_items(keyless_dtype dtype, const uint8_t *items, size_t count, uint64_t *__restrict words) {
    switch (dtype) {
    case KEYLESS_DTYPE_BOOL:
        for (size_t i = 0; i < count; i++) words[i] = items[i] != 0;
        return;
    case KEYLESS_DTYPE_INT8: KL_WIDEN(int8_t); // NOLINT(bugprone-signed-char-misuse,cert-str34-c): it is a number
    case KEYLESS_DTYPE_UINT8: KL_WIDEN(uint8_t);
    case KEYLESS_DTYPE_INT16: KL_WIDEN(int16_t);
    case KEYLESS_DTYPE_UINT16:
    case KEYLESS_DTYPE_FLOAT16: KL_WIDEN(uint16_t);
    case KEYLESS_DTYPE_INT32:
    case KEYLESS_DTYPE_DATE: KL_WIDEN(int32_t);
    case KEYLESS_DTYPE_UINT32:
    case KEYLESS_DTYPE_FLOAT32: KL_WIDEN(uint32_t);
    default: memcpy(words, items, count * sizeof *words);
    }
}

// How many of a column's units make a day, or else make 1.
static inline kl_i128 kl_units_of(const keyless_column *column) {
    kl_i128 units = column->dtype == KEYLESS_DTYPE_TIMESTAMP ? 86400 : 1;
    for (unsigned digit = 0; digit < column->scale; digit++) units *= 10;
    return units;
}

// Turns the numbers in `lower` and `upper` from the given unit to that of column c.
static inline void kl_rescale_keys(kl_key_encoder *encoder, size_t c, const keyless_column *given) {
    const keyless_column *column = encoder->columns + c;
    const kl_i128 from = kl_units_of(given), to = kl_units_of(column), ratio = from > to ? from / to : to / from;
    const kl_i128 largest = (kl_i128)(~(kl_u128)0 >> 1) / (from > to ? 1 : ratio);
    const kl_i128 greatest = kl_is_time(column->dtype) ? (kl_i128)INT64_MAX : (kl_i128)UINT64_MAX;
    for (size_t i = 0; i < encoder->count; i++) {
        kl_i128 number = (kl_i128)((kl_u128)encoder->upper[i] << 64 | encoder->lower[i]);
        bool is_exact = from > to ? number % ratio == 0 : number <= largest && number >= -largest;
        if (is_exact) number = from > to ? number / ratio : number * ratio;
        if (!kl_is_wide(column->dtype)) is_exact &= number >= INT64_MIN && number <= greatest;
        if (!is_exact) kl_note_key_fault(encoder, i, c, KL_INEXACT_KEY);
        encoder->lower[i] = (uint64_t)number;
        encoder->upper[i] = (uint64_t)((kl_u128)number >> 64);
    }
}

// Puts a block of column c in `lower`, and also in `upper` if the column is wide.
static inline void kl_read_key_numbers(kl_key_encoder *encoder, size_t c, const keyless_column *given,
                                       const uint8_t *items) {
    const keyless_column *column = encoder->columns + c;
    const size_t count = encoder->count;
    if (kl_is_wide(given->dtype)) {
        for (size_t i = 0; i < count; i++) {
            encoder->lower[i] = kl_load(items + 16 * i);
            encoder->upper[i] = kl_load(items + 16 * i + 8);
        }
    } else {
        kl_widen_items(given->dtype, items, count, encoder->lower);
    }
    if (kl_units_of(given) == kl_units_of(column) && kl_is_wide(given->dtype) == kl_is_wide(column->dtype)) return;
    for (size_t i = 0; !kl_is_wide(given->dtype) && i < count; i++)
        encoder->upper[i] = kl_is_signed(given->dtype) ? -(encoder->lower[i] >> 63) : 0;
    kl_rescale_keys(encoder, c, given);
}

// ---- Joining fields ----

// Not 0 if the word holds a tab or an escape.
KL_INLINE uint64_t kl_escaped_bits(uint64_t word) {
    const uint64_t ones = 0x0101010101010101, tabs = word ^ ones * '\t';
    return (((tabs - ones) & ~tabs) | ((~word - ones) & word)) & ones << 7;
}

// Copies a field in moves that may overlap, with no loop over its last bytes. Returns whether none needs an escape.
KL_INLINE bool kl_copy_plain_field(uint8_t *to, const uint8_t *from, size_t size) {
    if (size >= 8) {
        uint64_t escaped = kl_escaped_bits(kl_load(from + size - 8));
        kl_put(to + size - 8, kl_load(from + size - 8));
        for (size_t at = 0; at + 8 < size; at += 8) {
            escaped |= kl_escaped_bits(kl_load(from + at));
            kl_put(to + at, kl_load(from + at));
        }
        return !escaped;
    }
    if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
        return !kl_escaped_bits((uint64_t)kl_load_32(from) << 32 | kl_load_32(from + size - 4));
    }
    if (!size) return true;
    const uint64_t first = to[0] = from[0], middle = to[size / 2] = from[size / 2],
                   last = to[size - 1] = from[size - 1];
    return !kl_escaped_bits(first << 16 | middle << 8 | last);
}

KL_INLINE uint8_t *kl_put_escaped(uint8_t *to, const uint8_t *from, size_t size, bool escapes) {
    if (KL_LIKELY(kl_copy_plain_field(to, from, size))) return to + size;
    for (size_t at = 0; at < size; at++) {
        const bool is_escaped = (from[at] == '\t' || from[at] == KL_KEY_ESCAPE) && escapes;
        if (KL_UNLIKELY(is_escaped)) *to++ = KL_KEY_ESCAPE;
        *to++ = is_escaped && from[at] == '\t' ? (uint8_t)'t' : from[at];
    }
    return to;
}

// A hex key goes in as its digits in lower case, and a k-mer as the 16 bytes of its canonical number.
KL_OUTLINE uint8_t *kl_put_encoded_field(kl_key_encoder *encoder, size_t i, size_t c, keyless_bytes field,
                                         uint8_t *to) {
    const keyless_column *column = encoder->columns + c;
    const uint8_t *letters = (const uint8_t *)field.data;
    uint64_t words[2] = {0, 0};
    if (column->dtype == KEYLESS_DTYPE_KMER) {
        if (field.size != column->length || !kl_read_kmer(column->length, letters, words, 0)) {
            const bool is_uncertain = kl_count_well_formed(KEYLESS_KEY_KMER, column->length, &field, 1);
            kl_note_key_fault(encoder, i, c, is_uncertain ? KL_INEXACT_KEY : KL_MALFORMED_KEY);
        }
        return (uint8_t *)memcpy(to, words, sizeof words) + sizeof words;
    }
    if (!kl_has_hex_length(field.size, column->length) || !kl_decode_hex(field, to))
        kl_note_key_fault(encoder, i, c, KL_MALFORMED_KEY);
    for (size_t at = 0; at < field.size; at++) to[at] = letters[at] | 0x20;
    return to + field.size;
}

KL_INLINE const uint8_t *kl_key_items(const kl_key_encoder *encoder, const keyless_array *arrays, size_t c,
                                      size_t first) {
    return (const uint8_t *)arrays[c].items + first * kl_item_size(kl_given_type(encoder, arrays, c));
}

KL_INLINE const keyless_bytes *kl_key_strings(const keyless_array *arrays, size_t c, size_t first) {
    return (const keyless_bytes *)arrays[c].items + first;
}

// Gives each key room for its longest encoding, and shortens the block if that is much.
static inline bool kl_reserve_keys(kl_key_encoder *encoder, const keyless_array *arrays, size_t first) {
    enum { FIELD_BYTES = 17 }; // a wide number and a tab
    uint64_t *sizes = encoder->upper, total = 0;
    for (size_t i = 0; i < encoder->count; i++) sizes[i] = FIELD_BYTES * encoder->column_count;
    for (size_t c = 0; c < encoder->column_count; c++)
        for (size_t i = 0; kl_is_string(encoder->columns[c].dtype) && i < encoder->count; i++)
            sizes[i] += encoder->faults[i] ? 0 : 2 * (uint64_t)kl_key_strings(arrays, c, first)[i].size;
    size_t count = 0;
    while (count < encoder->count && total < KL_KEY_BLOCK_BYTES) total += sizes[count++];
    encoder->count = count;
    if (total > encoder->capacity) {
        free(encoder->bytes);
        encoder->bytes = total <= SIZE_MAX / 2 ? (uint8_t *)malloc((size_t)(total + total / 4)) : NULL;
        encoder->capacity = encoder->bytes ? (size_t)(total + total / 4) : 0;
        if (!encoder->bytes) return false;
    }
    for (size_t i = 0, at = 0; i < count; at += (size_t)sizes[i++])
        encoder->joined[i] = (keyless_bytes){encoder->bytes + at, 0};
    return true;
}

static inline void kl_join_key_column(kl_key_encoder *encoder, const keyless_array *arrays, size_t c, size_t first) {
    const keyless_dtype dtype = encoder->columns[c].dtype;
    const bool is_string = kl_is_string(dtype), is_wide = kl_is_wide(dtype), escapes = encoder->escapes;
    if (!is_string)
        kl_read_key_numbers(encoder, c, kl_given_type(encoder, arrays, c), kl_key_items(encoder, arrays, c, first));
    const keyless_bytes *strings = is_string ? kl_key_strings(arrays, c, first) : NULL;
    for (size_t i = 0, count = encoder->count; i < count; i++) {
        if (encoder->faults[i]) continue;
        uint8_t *const key = (uint8_t *)encoder->joined[i].data, *to = key + encoder->joined[i].size;
        if (c) *to++ = '\t';
        if (!is_string) {
            kl_put(to, encoder->lower[i]);
            if (is_wide) kl_put(to + 8, encoder->upper[i]);
            to += 8 << is_wide;
        } else if (dtype >= KEYLESS_DTYPE_HEX) {
            to = kl_put_encoded_field(encoder, i, c, strings[i], to);
        } else {
            to = kl_put_escaped(to, (const uint8_t *)strings[i].data, strings[i].size, escapes);
        }
        encoder->joined[i].size = (size_t)(to - key);
    }
}

// Joins a key of text and bytes at a time, in the room that an earlier block has left, which saves measuring the keys
// first. Returns false, with nothing changed, unless all the columns are such and at least one key fits.
static inline bool kl_join_string_keys(kl_key_encoder *encoder, const keyless_array *arrays, size_t first) {
    const size_t columns = encoder->column_count, count = encoder->count;
    const bool escapes = encoder->escapes;
    for (size_t c = 0; c < columns; c++)
        if (encoder->columns[c].dtype != KEYLESS_DTYPE_TEXT && encoder->columns[c].dtype != KEYLESS_DTYPE_BYTES)
            return false;
    if (!encoder->bytes || encoder->has_faults) return false;
    uint8_t *to = encoder->bytes, *const end = to + encoder->capacity;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *const key = to;
        for (size_t c = 0; c < columns; c++) {
            const keyless_bytes field = kl_key_strings(arrays, c, first)[i];
            if (KL_UNLIKELY(field.size >= (size_t)(end - to) / 2)) {
                if (i) encoder->count = i;
                return i > 0;
            }
            to = kl_put_escaped(to, (const uint8_t *)field.data, field.size, escapes);
            *to++ = '\t';
        }
        encoder->joined[i] = (keyless_bytes){key, (size_t)(to - 1 - key)};
    }
    return true;
}

// Encodes at least the first of the n keys from `first` on. Returns false if there is no memory.
static inline bool kl_encode_keys(kl_key_encoder *encoder, const keyless_array *arrays, size_t first, size_t n) {
    const size_t count = encoder->count = (size_t)kl_min(n, KL_SIGN_BLOCK);
    encoder->integers = NULL;
    encoder->strings = NULL;
    encoder->has_faults = false;
    memset(encoder->faults, 0, count);
    for (size_t c = 0; c < encoder->column_count; c++) {
        const bool *is_null = arrays[c].is_null ? arrays[c].is_null + first : NULL;
        if (!is_null || !memchr(is_null, true, count)) continue;
        for (size_t i = 0; i < count; i++)
            if (is_null[i]) kl_note_key_fault(encoder, i, c, KL_NULL_KEY);
    }
    const keyless_column *given = kl_given_type(encoder, arrays, 0);
    if (encoder->column_count > 1 && kl_join_string_keys(encoder, arrays, first)) {
        encoder->strings = encoder->joined;
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a key has at least one column
    } else if (encoder->column_count > 1 || kl_is_wide(encoder->columns[0].dtype)) {
        if (!kl_reserve_keys(encoder, arrays, first)) return false;
        for (size_t c = 0; c < encoder->column_count; c++) kl_join_key_column(encoder, arrays, c, first);
        encoder->strings = encoder->joined;
    } else if (kl_is_string(given->dtype)) {
        const keyless_bytes *strings = kl_key_strings(arrays, 0, first);
        for (size_t i = 0; encoder->has_faults && i < count; i++)
            encoder->joined[i] = encoder->faults[i] ? (keyless_bytes){"", 0} : strings[i];
        encoder->strings = encoder->has_faults ? encoder->joined : strings;
    } else {
        kl_read_key_numbers(encoder, 0, given, kl_key_items(encoder, arrays, 0, first));
        encoder->integers = encoder->lower;
    }
    return true;
}

// The error for key i of the block that starts at `first`, whose fault is KL_MALFORMED_KEY.
static inline keyless_status kl_malformed_field_error(const kl_key_encoder *encoder, const keyless_array *arrays,
                                                      size_t first, size_t i, uint64_t place, keyless_error *error) {
    const size_t c = encoder->faulty_columns[i];
    const keyless_column *column = encoder->columns + c;
    char digits[KL_DECIMAL_ROOM];
    if (encoder->strings)
        kl_malformed_error(error, kl_key_type_of(column->dtype), column->length, kl_key_strings(arrays, c, first)[i],
                           place);
    else
        kl_refuse(error, KEYLESS_ERROR_KEY, "a key is not a packed k-mer of ", kl_decimal(column->length, digits),
                  " bases", "");
    if (*column->name)
        kl_say_more(error, ", in column ", kl_quote((keyless_bytes){column->name, strlen(column->name)}).text, "");
    if (error) error->places[0] = place;
    return KEYLESS_ERROR_KEY;
}

#endif
