#include "support/cells.h"

#include <strings.h>

#include "support/bytes.h"
#include "support/floats.h"
#include "support/times.h"

typedef unsigned __int128 uint128;

/* ---- Booleans and numbers ---- */

static bool is_word_in_any_case(keyless_bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

static parse_result parse_bool(const keyless_column *type, keyless_bytes text, void *item) {
    (void)type;
    const bool is_true = is_word_in_any_case(text, "true") || same_bytes(text, bytes_of("1"));
    *(bool *)item = is_true;
    return is_true || is_word_in_any_case(text, "false") || same_bytes(text, bytes_of("0")) ? PARSED : NOT_A_NUMBER;
}

static char *print_bool(const keyless_column *type, const void *item, char *out) {
    (void)type;
    return *(const char *)item ? copy_bytes(out, "true", 4) : copy_bytes(out, "false", 5);
}

/* Defines parse_NAME_cell and print_NAME_cell for items of a C type, from the functions for 64 bits. */
#define DEFINE_NUMBER(name, c_type, parse, print)                                                                      \
    static parse_result parse_##name##_cell(const keyless_column *type, keyless_bytes text, void *item) {              \
        (void)type;                                                                                                    \
        uint64_t wide = 0;                                                                                             \
        const parse_result result = parse(text, &wide);                                                                \
        const c_type number = (c_type)wide;                                                                            \
        memcpy(item, &number, sizeof number);                                                                          \
        return result == PARSED && (uint64_t)number != wide ? OUT_OF_RANGE : result;                                   \
    }                                                                                                                  \
    static char *print_##name##_cell(const keyless_column *type, const void *item, char *out) {                        \
        (void)type;                                                                                                    \
        c_type number;                                                                                                 \
        memcpy(&number, item, sizeof number);                                                                          \
        return print(out, number);                                                                                     \
    }

DEFINE_NUMBER(int8, int8_t, parse_int, print_int)
DEFINE_NUMBER(int16, int16_t, parse_int, print_int)
DEFINE_NUMBER(int32, int32_t, parse_int, print_int)
DEFINE_NUMBER(int64, int64_t, parse_int, print_int)
DEFINE_NUMBER(uint8, uint8_t, parse_uint, print_uint)
DEFINE_NUMBER(uint16, uint16_t, parse_uint, print_uint)
DEFINE_NUMBER(uint32, uint32_t, parse_uint, print_uint)
DEFINE_NUMBER(uint64, uint64_t, parse_uint, print_uint)
DEFINE_NUMBER(float16, uint16_t, parse_float16, print_float16)
DEFINE_NUMBER(float32, uint32_t, parse_float32, print_float32)
DEFINE_NUMBER(float64, uint64_t, parse_float, print_float)

static parse_result parse_integer_key(const keyless_column *type, keyless_bytes text, void *item) {
    (void)type;
    return parse_wide_int(text, item);
}

/* ---- Decimals ---- */

enum { WORD_DIGITS = MOST_DIGITS - 1 }; /* that 64 bits always hold */

static uint128 ten_to(unsigned power) {
    if (power <= WORD_DIGITS) return POWERS_OF_TEN[power];
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no power is above a decimal's precision
    return (uint128)POWERS_OF_TEN[WORD_DIGITS] * POWERS_OF_TEN[power - WORD_DIGITS];
}

/* Reads the exponent that `next` starts, if there is one. Python and Java write small decimals with one. */
static bool parse_exponent(const char *next, const char *end, int64_t *exponent) {
    uint64_t number = 0;
    if (next < end && ((*next | ' ') != 'e' || parse_int(bytes_between(next + 1, end), &number) != PARSED))
        return false;
    *exponent = (int64_t)number;
    return *exponent == (int32_t)number;
}

static parse_result parse_decimal(const keyless_column *type, keyless_bytes text, void *item) {
    const char *next = text.data, *end = next + text.size, *point = NULL;
    const bool is_negative = *next == '-';
    next += is_negative || *next == '+';

    /* The number is magnitude * 10^zeros: a zero is multiplied in only when another digit follows it. */
    const char *start = next;
    uint128 magnitude = 0;
    int64_t digits = 0, zeros = 0, exponent;
    for (; next < end && (is_digit(*next) || (*next == '.' && !point)); next++) {
        if (*next == '.') point = next;
        if (*next == '0') zeros += digits > 0;
        if (*next <= '0') continue;
        digits += zeros + 1;
        if (digits <= type->precision) magnitude = magnitude * ten_to((unsigned)zeros + 1) + (unsigned)(*next - '0');
        zeros = 0;
    }
    if (next - start == (point != NULL) || !parse_exponent(next, end, &exponent)) return NOT_A_NUMBER;

    const int64_t shift = digits ? zeros + exponent + type->scale - (point ? next - point - 1 : 0) : 0;
    if (digits + shift > type->precision) return OUT_OF_RANGE;
    if (shift < 0) return INEXACT;
    magnitude *= ten_to((unsigned)shift);
    if (is_negative) magnitude = 0 - magnitude;
    memcpy(item, &magnitude, sizeof magnitude);
    return PARSED;
}

/* Prints at least `count` digits. */
static char *print_long(char *out, uint128 number, unsigned count) {
    if (number >> 64 == 0 && count <= WORD_DIGITS) {
        const bool is_short = (uint64_t)number < POWERS_OF_TEN[count];
        return is_short ? print_padded(out, (uint64_t)number, (int)count) : print_uint(out, (uint64_t)number);
    }
    const uint64_t word = POWERS_OF_TEN[WORD_DIGITS];
    out = print_long(out, number / word, count > WORD_DIGITS ? count - WORD_DIGITS : 1);
    return print_padded(out, (uint64_t)(number % word), WORD_DIGITS);
}

static char *print_decimal(const keyless_column *type, const void *item, char *out) {
    uint128 number;
    memcpy(&number, item, sizeof number);
    if (number >> 127) {
        *out++ = '-';
        number = 0 - number;
    }
    char *end = print_long(out, number, type->scale + 1), *point = end;
    if (type->scale == 0) return end;
    for (; point > end - type->scale; point--) point[0] = point[-1];
    *point = '.';
    return end + 1;
}

/* ---- Dates and times ---- */

/* Spreadsheets and data frames write a date as its midnight. */
static parse_result parse_date(const keyless_column *type, keyless_bytes text, void *item) {
    (void)type;
    moment time;
    const parse_result result = parse_moment(text, &time);
    const int32_t days = (int32_t)time.days;
    memcpy(item, &days, sizeof days);
    if (result != PARSED || time.seconds || time.nanoseconds || time.has_offset) return NOT_A_NUMBER;
    return days == time.days ? PARSED : OUT_OF_RANGE;
}

static char *print_date_cell(const keyless_column *type, const void *item, char *out) {
    (void)type;
    int32_t days;
    memcpy(&days, item, sizeof days);
    return print_date(out, days);
}

static parse_result parse_timestamp(const keyless_column *type, keyless_bytes text, void *item) {
    moment time;
    const parse_result result = parse_moment(text, &time);
    if (result != PARSED) return result;
    if (time.has_offset && !has_time_zone(type)) return HAS_OFFSET;
    if (!time.has_offset && has_time_zone(type) && strcmp(type->time_zone, "UTC") != 0) return LACKS_OFFSET;
    return count_ticks(time, type->scale, item);
}

static char *print_timestamp_cell(const keyless_column *type, const void *item, char *out) {
    int64_t ticks;
    memcpy(&ticks, item, sizeof ticks);
    out = print_timestamp(out, ticks, type->scale);
    *out = 'Z';
    return out + has_time_zone(type);
}

/* ---- UUIDs ---- */

enum { UUID_BYTES = 16, UUID_DIGITS = 32, UUID_DASHES = 4 };

static inline bool follows_dash(int byte) { return byte == 4 || byte == 6 || byte == 8 || byte == 10; }

/* Returns more than 15 for a byte that is no hex digit. Digits and letters come in no order, so it has no branch. */
static inline unsigned hex_value(char byte) {
    const unsigned code = (unsigned char)byte;
    const bool is_hex = (code - '0' < 10) | ((code | ' ') - 'a' < 6);
    return ((code & 15) + (code >> 6) * 9) | (unsigned)!is_hex << 4;
}

static parse_result parse_uuid(const keyless_column *type, keyless_bytes text, void *item) {
    (void)type;
    const bool has_dashes = text.size == UUID_DIGITS + UUID_DASHES;
    if (!has_dashes && text.size != UUID_DIGITS) return NOT_A_NUMBER;
    const char *next = text.data;
    unsigned all_bits = 0;
    for (int i = 0; i < UUID_BYTES; i++, next += 2) {
        if (has_dashes && follows_dash(i) && *next++ != '-') return NOT_A_NUMBER;
        const unsigned high = hex_value(next[0]), low = hex_value(next[1]);
        all_bits |= high | low;
        ((unsigned char *)item)[i] = (unsigned char)(high << 4 | low);
    }
    return all_bits > 15 ? NOT_A_NUMBER : PARSED;
}

static char *print_uuid(const keyless_column *type, const void *item, char *out) {
    (void)type;
    static const char DIGITS[] = "0123456789abcdef";
    for (int i = 0; i < UUID_BYTES; i++) {
        const unsigned byte = ((const unsigned char *)item)[i];
        if (follows_dash(i)) *out++ = '-';
        *out++ = DIGITS[byte >> 4];
        *out++ = DIGITS[byte & 15];
    }
    return out;
}

/* ---- All types ---- */

static const struct {
    cell_parser *parse;
    cell_printer *print;
    const char *example;
} SCALARS[] = {
    [KEYLESS_DTYPE_BOOL] = {parse_bool, print_bool, "true or false"},
    [KEYLESS_DTYPE_INT8] = {parse_int8_cell, print_int8_cell, NULL},
    [KEYLESS_DTYPE_INT16] = {parse_int16_cell, print_int16_cell, NULL},
    [KEYLESS_DTYPE_INT32] = {parse_int32_cell, print_int32_cell, NULL},
    [KEYLESS_DTYPE_INT64] = {parse_int64_cell, print_int64_cell, NULL},
    [KEYLESS_DTYPE_UINT8] = {parse_uint8_cell, print_uint8_cell, NULL},
    [KEYLESS_DTYPE_UINT16] = {parse_uint16_cell, print_uint16_cell, NULL},
    [KEYLESS_DTYPE_UINT32] = {parse_uint32_cell, print_uint32_cell, NULL},
    [KEYLESS_DTYPE_UINT64] = {parse_uint64_cell, print_uint64_cell, NULL},
    [KEYLESS_DTYPE_FLOAT16] = {parse_float16_cell, print_float16_cell, NULL},
    [KEYLESS_DTYPE_FLOAT32] = {parse_float32_cell, print_float32_cell, NULL},
    [KEYLESS_DTYPE_FLOAT64] = {parse_float64_cell, print_float64_cell, NULL},
    [KEYLESS_DTYPE_DATE] = {parse_date, print_date_cell, "2027-01-31"},
    [KEYLESS_DTYPE_TIMESTAMP] = {parse_timestamp, print_timestamp_cell, "2027-01-31T18:30:00"},
    [KEYLESS_DTYPE_DURATION] = {parse_int64_cell, print_int64_cell, "a whole number of its unit"},
    [KEYLESS_DTYPE_DECIMAL] = {parse_decimal, print_decimal, NULL},
    [KEYLESS_DTYPE_UUID] = {parse_uuid, print_uuid, "32 hex digits, with four dashes or none"},
    [KEYLESS_DTYPE_KMER] = {NULL, NULL, NULL},
};

static const char *skip_blanks(const char *next, const char *end) {
    while (next < end && (*next == ' ' || *next == '\n' || *next == '\r')) next++;
    return next;
}

/* NumPy writes spaces and line breaks between the numbers, and no commas. */
static parse_result parse_vector(const keyless_column *type, keyless_bytes text, void *item) {
    const char *next = text.data, *end = next + text.size - 1;
    if (text.size < 2 || *next++ != '[' || *end != ']') return NOT_A_NUMBER;
    const size_t size = keyless_item_size(type) / type->length;
    for (size_t i = 0; i < type->length; i++) {
        next = skip_blanks(next, end);
        if (i > 0 && *next == ',') next = skip_blanks(next + 1, end);
        const char *start = next;
        while (next < end && *next != ',' && *next > ' ') next++;
        if (next == start) return NOT_A_NUMBER;
        const parse_result result =
            SCALARS[type->dtype].parse(type, bytes_between(start, next), (char *)item + i * size);
        if (result != PARSED) return result;
    }
    return skip_blanks(next, end) == end ? PARSED : NOT_A_NUMBER;
}

static char *print_vector(const keyless_column *type, const void *item, char *out) {
    const size_t size = keyless_item_size(type) / type->length;
    for (size_t i = 0; i < type->length; i++) {
        *out = i == 0 ? '[' : ',';
        out = SCALARS[type->dtype].print(type, (const char *)item + i * size, out + 1);
    }
    *out = ']';
    return out + 1;
}

cell_parser *value_parser(const keyless_column *type) {
    return type->length ? parse_vector : SCALARS[type->dtype].parse;
}

cell_parser *key_parser(const keyless_column *type) {
    return type->dtype == KEYLESS_DTYPE_INT64 ? parse_integer_key : value_parser(type);
}

cell_printer *printer_for(const keyless_column *type) {
    return type->length ? print_vector : SCALARS[type->dtype].print;
}

const char *example_of(const keyless_column *type) {
    return type->length ? "that many numbers in brackets, as in [1,2,3]" : SCALARS[type->dtype].example;
}
