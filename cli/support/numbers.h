/* Integers to and from decimal text. They travel as in the library: as the 64 bits of a uint or an int. */
#ifndef KEYLESS_CLI_NUMBERS_H
#define KEYLESS_CLI_NUMBERS_H

#include <keyless.h>

typedef enum parse_result {
    PARSED,
    NOT_A_NUMBER, /* or not whatever else was to be parsed */
    OUT_OF_RANGE,
    INEXACT,      /* it has more digits than the type keeps */
    LACKS_OFFSET, /* a time has no offset from UTC, and its type has a time zone */
    HAS_OFFSET,   /* the other way around */
} parse_result;

enum { MOST_DIGITS = 20 }; /* of 64 bits */
extern const uint64_t POWERS_OF_TEN[MOST_DIGITS];

static inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/* The number is not 0. A bit is worth a little more than 1233 / 4096 digits. */
static inline int count_digits(uint64_t number) {
    const int fewest = (64 - __builtin_clzll(number)) * 1233 >> 12;
    return fewest + (number >= POWERS_OF_TEN[fewest]);
}

/* Each takes the whole of `text`, with no spaces. Integers may have a sign and leading zeros. */
typedef parse_result number_parser(keyless_bytes text, uint64_t *number);
number_parser parse_uint;     /* 0 to 2^64-1 */
number_parser parse_int;      /* -2^63 to 2^63-1 */
number_parser parse_wide_int; /* -2^63 to 2^64-1, modulo 2^64 */

/* Whether an integer is written as it would be printed: with no plus sign, leading zero or minus zero. */
static inline bool is_canonical(keyless_bytes integer) {
    const char *text = integer.data;
    return text[0] == '-' ? text[1] != '0' : text[0] != '+' && (text[0] != '0' || integer.size == 1);
}

/* Whether the text starts as a column's name may, and is neither a number nor a usual mark for a missing one. */
bool is_word(keyless_bytes text);

/* Such as "NA", "n/a" or "null". */
bool marks_missing_number(keyless_bytes text);

/* Whether a valid float may be taken for one unasked: it is not hexadecimal, nor an integer that would change. */
bool is_plain_float(keyless_bytes text);

/* Each may write to all of NUMBER_ROOM bytes, and returns the end of the number. */
enum { NUMBER_ROOM = 64 };
char *print_uint(char *out, uint64_t number);

/* Prints `count` digits, from 1 to MOST_DIGITS, with leading zeros. They must be enough. */
char *print_padded(char *out, uint64_t number, int count);

static inline char *print_int(char *out, int64_t number) {
    *out = '-';
    return print_uint(out + (number < 0), number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

#endif
