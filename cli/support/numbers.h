/* Numbers to and from decimal text. They travel as in the library: as the 64 bits of a uint, an int or a double. */
#ifndef KEYLESS_CLI_NUMBERS_H
#define KEYLESS_CLI_NUMBERS_H

#include <keyless.h>

typedef enum parse_result { PARSED, NOT_A_NUMBER, OUT_OF_RANGE } parse_result;

/* Each takes the whole of `text`, with no spaces. Integers may have a sign and leading zeros. */
typedef parse_result number_parser(keyless_bytes text, uint64_t *number);
number_parser parse_uint;     /* 0 to 2^64-1 */
number_parser parse_int;      /* -2^63 to 2^63-1 */
number_parser parse_wide_int; /* -2^63 to 2^64-1, modulo 2^64 */
number_parser parse_float;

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

/* Each may write to all of NUMBER_ROOM bytes, and returns the end of the number. A float gets few digits, but enough
 * to be read back exactly. */
enum { NUMBER_ROOM = 32 };
char *print_uint(char *out, uint64_t number);
char *print_number(char *out, uint64_t number, keyless_value_type type);

double float_from_bits(uint64_t bits);

#endif
