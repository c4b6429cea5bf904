#include "support/numbers.h"

#include <float.h>
#include <strings.h>

#include "support/floats.h"
#include "support/scan.h"

const uint64_t POWERS_OF_TEN[MOST_DIGITS] = {1,
                                             10,
                                             100,
                                             1000,
                                             10000,
                                             100000,
                                             1000000,
                                             10000000,
                                             100000000,
                                             1000000000,
                                             10000000000,
                                             100000000000,
                                             1000000000000,
                                             10000000000000,
                                             100000000000000,
                                             1000000000000000,
                                             10000000000000000,
                                             100000000000000000,
                                             1000000000000000000,
                                             10000000000000000000U};

/* Digits are converted eight at a time, one in each byte of a word, with the first in the lowest. */
enum { GROUP_DIGITS = 8, GROUP = 100000000 };
static const uint64_t ZERO_DIGITS = 0x3030303030303030;

static inline bool is_digit_group(uint64_t digits) {
    return ((digits | (digits + 0x7676767676767676)) & 0x8080808080808080) == 0;
}

static inline uint64_t group_value(uint64_t digits) {
    uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF;
    return (fours * 10000 + (fours >> 32)) & 0xFFFFFFFF;
}

/* The multiplications and shifts divide all fields of the word at once, by 100 and then by 10. */
static inline uint64_t group_digits(uint64_t value) {
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
    return tens | (pairs - tens * 10) << 8;
}

/* Loads one to seven digits as a group with leading zeros. The loads may overlap, but never pass the end. */
static inline uint64_t load_short_group(const char *start, size_t size) {
    uint64_t bytes;
    if (size >= sizeof(uint32_t)) {
        uint32_t first, last;
        memcpy(&first, start, sizeof first);
        memcpy(&last, start + size - sizeof last, sizeof last);
        bytes = first | (uint64_t)last << 8 * (size - sizeof last);
    } else {
        const unsigned char *byte = (const unsigned char *)start;
        bytes = byte[0] | (uint64_t)byte[size / 2] << 8 * (size / 2) | (uint64_t)byte[size - 1] << 8 * (size - 1);
    }
    return (bytes ^ ZERO_DIGITS) << 8 * (GROUP_DIGITS - size);
}

static inline parse_result parse_integer(keyless_bytes text, uint64_t most_negative, uint64_t most, uint64_t *number) {
    const char *next = text.data, *end = next + text.size;
    bool negative = next < end && *next == '-';
    if (negative || (next < end && *next == '+')) next++;
    if (next == end) return NOT_A_NUMBER;

    const size_t leading = (size_t)(end - next - 1) % GROUP_DIGITS + 1;
    const uint64_t first = end - next >= GROUP_DIGITS ? (load_le64(next) ^ ZERO_DIGITS) << 8 * (GROUP_DIGITS - leading)
                                                      : load_short_group(next, leading);
    if (!is_digit_group(first)) return NOT_A_NUMBER;
    uint64_t magnitude = group_value(first);
    bool overflow = false;
    for (next += leading; next < end; next += GROUP_DIGITS) {
        uint64_t digits = load_le64(next) ^ ZERO_DIGITS;
        if (!is_digit_group(digits)) return NOT_A_NUMBER;
        overflow |= __builtin_mul_overflow(magnitude, (uint64_t)GROUP, &magnitude);
        overflow |= __builtin_add_overflow(magnitude, group_value(digits), &magnitude);
    }
    if (overflow || magnitude > (negative ? most_negative : most)) return OUT_OF_RANGE;
    *number = negative ? 0 - magnitude : magnitude;
    return PARSED;
}

parse_result parse_uint(keyless_bytes text, uint64_t *number) { return parse_integer(text, 0, UINT64_MAX, number); }

parse_result parse_int(keyless_bytes text, uint64_t *number) {
    return parse_integer(text, (uint64_t)INT64_MIN, INT64_MAX, number);
}

parse_result parse_wide_int(keyless_bytes text, uint64_t *number) {
    return parse_integer(text, (uint64_t)INT64_MIN, UINT64_MAX, number);
}

bool marks_missing_number(keyless_bytes text) {
    static const char *const MARKS[] = {"",     "-",    ".",    "?",   "na",  "n/a",
                                        "#n/a", "null", "none", "nil", "\\n", "missing"};
    for (size_t i = 0; i < sizeof MARKS / sizeof MARKS[0]; i++)
        if (text.size == strlen(MARKS[i]) && (!text.size || strncasecmp(text.data, MARKS[i], text.size) == 0))
            return true;
    return false;
}

bool is_word(keyless_bytes text) {
    uint64_t number;
    if (marks_missing_number(text) || parse_float(text, &number) != NOT_A_NUMBER) return false;
    return !strchr("0123456789+-.", *(const char *)text.data);
}

bool is_plain_float(keyless_bytes text) {
    const uint64_t most_exact = (uint64_t)1 << DBL_MANT_DIG;
    uint64_t number;
    parse_result result = parse_integer(text, most_exact, most_exact, &number);
    if (result != NOT_A_NUMBER) return result == PARSED && is_canonical(text);
    return !memchr(text.data, 'x', text.size) && !memchr(text.data, 'X', text.size);
}

static inline char *print_digits(char *out, uint64_t digits, int count) {
    uint64_t text = little_endian((digits | ZERO_DIGITS) >> 8 * (GROUP_DIGITS - count));
    memcpy(out, &text, sizeof text);
    return out + count;
}

static inline char *print_first_group(char *out, uint64_t value) {
    uint64_t digits = group_digits(value);
    int leading_zeros = __builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    return print_digits(out, digits, GROUP_DIGITS - leading_zeros);
}

char *print_uint(char *out, uint64_t number) {
    if (number < GROUP) return print_first_group(out, number);
    uint64_t upper = number / GROUP;
    if (upper < GROUP)
        out = print_first_group(out, upper);
    else
        out = print_digits(print_first_group(out, upper / GROUP), group_digits(upper % GROUP), GROUP_DIGITS);
    return print_digits(out, group_digits(number % GROUP), GROUP_DIGITS);
}

char *print_padded(char *out, uint64_t number, int count) {
    if (count <= GROUP_DIGITS) return print_digits(out, group_digits(number), count);
    const uint64_t upper = number / GROUP;
    if (count <= 2 * GROUP_DIGITS)
        out = print_digits(out, group_digits(upper), count - GROUP_DIGITS);
    else
        out = print_digits(print_digits(out, group_digits(upper / GROUP), count - 2 * GROUP_DIGITS),
                           group_digits(upper % GROUP), GROUP_DIGITS);
    return print_digits(out, group_digits(number % GROUP), GROUP_DIGITS);
}
