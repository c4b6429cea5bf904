#include "support/floats.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "support/bytes.h"
#include "support/shortest.h"

typedef struct float_format {
    int fraction_bits, exponent_bits;
} float_format;

static const float_format DOUBLE = {52, 11}, SINGLE = {23, 8}, HALF = {10, 5};

static inline uint64_t sign_bit(float_format kind) { return (uint64_t)1 << (kind.fraction_bits + kind.exponent_bits); }
static inline uint64_t least_normal(float_format kind) { return (uint64_t)1 << kind.fraction_bits; }
static inline uint64_t infinity(float_format kind) { return sign_bit(kind) - least_normal(kind); }

/* The power of two that a subnormal float counts. */
static inline int least_exponent(float_format kind) { return 2 - (1 << (kind.exponent_bits - 1)) - kind.fraction_bits; }

/* The number significand * 2^exponent. */
typedef struct binary {
    uint64_t significand;
    int exponent;
} binary;

/* A magnitude is a float's bits without the sign. */
static inline binary unpack(uint64_t magnitude, float_format kind) {
    const uint64_t binade = magnitude < least_normal(kind) ? 0 : (magnitude >> kind.fraction_bits) - 1;
    return (binary){magnitude - (binade << kind.fraction_bits), least_exponent(kind) + (int)binade};
}

/* ---- Printing ---- */

static inline decimal without_zeros(decimal number, uint64_t power, int count) {
    const uint64_t quotient = number.digits / power, has_them = quotient * power == number.digits;
    return (decimal){number.digits ^ ((number.digits ^ quotient) & (0 - has_them)),
                     number.exponent + count * (int)has_them};
}

/* A price has about a dozen zeros, and no branch could predict how many. */
static inline decimal without_last_zeros(decimal number) {
    if (number.digits % 10) return number;
    while (number.digits % 100000000 == 0) number = (decimal){number.digits / 100000000, number.exponent + 8};
    number = without_zeros(number, 10000, 4);
    number = without_zeros(number, 100, 2);
    return without_zeros(number, 10, 1);
}

/* The float is finite, and not zero. */
static inline decimal shortest_of(uint64_t magnitude, float_format kind) {
    const binary number = unpack(magnitude, kind);
    const bool starts_binade = number.significand == least_normal(kind) && magnitude > least_normal(kind);
    return without_last_zeros(shortest_decimal(number.significand, number.exponent, starts_binade));
}

static inline char *print_with_point(char *out, uint64_t digits, int whole, int places) {
    if (places == 0) return print_padded(out, digits, whole);
    out = print_padded(out, digits / POWERS_OF_TEN[places], whole);
    *out = '.';
    return print_padded(out + 1, digits % POWERS_OF_TEN[places], places);
}

static char *print_decimal(char *out, decimal number) {
    enum { MOST_LEADING_ZEROS = 3 };
    const int count = count_digits(number.digits), whole = count + number.exponent;
    if (whole < -MOST_LEADING_ZEROS || (whole > DBL_DIG && whole > count)) {
        out = print_with_point(out, number.digits, 1, count - 1);
        out = copy_bytes(out, whole > 0 ? "e+" : "e-", 2);
        const unsigned exponent = (unsigned)abs(whole - 1);
        return print_padded(out, exponent, exponent < 100 ? 2 : 3);
    }
    if (whole <= 0) {
        (void)copy_bytes(out, "0.000", 2 + MOST_LEADING_ZEROS);
        return print_padded(out + 2 - whole, number.digits, count);
    }
    if (whole >= count) return print_padded(out, number.digits * POWERS_OF_TEN[number.exponent], whole);
    return print_with_point(out, number.digits, whole, count - whole);
}

static inline char *print_in_format(char *out, uint64_t bits, float_format kind) {
    const uint64_t magnitude = bits & (sign_bit(kind) - 1);
    *out = '-';
    out += magnitude != bits;
    if (magnitude >= infinity(kind)) return copy_bytes(out, magnitude == infinity(kind) ? "inf" : "nan", 3);
    return magnitude == 0 ? copy_bytes(out, "0", 1) : print_decimal(out, shortest_of(magnitude, kind));
}

/* Prices and measurements have few decimals, and take fewer steps. Dividing two exact doubles rounds as parsing does,
 * so the comparison proves that the digits read back; and no two decimals of DBL_DIG digits share a double. */
char *print_float(char *out, uint64_t bits) {
    enum { PLACES = 4, SCALE = 10000 };
    double value;
    memcpy(&value, &bits, sizeof value);
    const double magnitude = fabs(value);
    const int64_t scaled = magnitude < 1e11 ? (int64_t)(magnitude * SCALE + 0.5) : 0;
    if ((double)scaled / SCALE != magnitude) return print_in_format(out, bits, DOUBLE);
    *out = '-';
    out = print_uint(out + (bits >> 63), (uint64_t)scaled / SCALE);
    const unsigned fraction = (unsigned)((uint64_t)scaled % SCALE);
    *out = '.';
    (void)print_padded(out + 1, fraction, PLACES);
    return out + (fraction % 10 != 0) + (fraction % 100 != 0) + (fraction % 1000 != 0) + (fraction ? 2 : 0);
}

char *print_float32(char *out, uint64_t bits) { return print_in_format(out, bits, SINGLE); }
char *print_float16(char *out, uint64_t bits) { return print_in_format(out, bits, HALF); }

/* ---- Parsing ---- */

/* Appends digits to the number, and returns their end. It stops before one that might not fit. */
static inline const char *take_digits(const char *next, const char *end, uint64_t *digits) {
    for (; next < end && is_digit(*next) && *digits < UINT64_MAX / 10; next++)
        *digits = *digits * 10 + (uint64_t)(*next - '0');
    return next;
}

/* Reads the magnitude of an ordinary decimal, of up to 19 significant digits. The text is not empty. */
static inline bool scan_decimal(keyless_bytes text, decimal *number) {
    enum { MOST_EXPONENT = 9999 };
    const char *start = text.data, *end = start + text.size;
    start += *start == '-' || *start == '+';
    *number = (decimal){0};
    const char *point = take_digits(start, end, &number->digits), *next = point;
    if (point < end && *point == '.') {
        next = take_digits(point + 1, end, &number->digits);
        number->exponent = (int)(point + 1 - next);
    }
    if (point == start && number->exponent == 0) return false;
    if (next == end) return true;
    uint64_t exponent;
    if ((*next | ' ') != 'e' || parse_int(bytes_between(next + 1, end), &exponent) != PARSED) return false;
    if ((int64_t)exponent < -MOST_EXPONENT || (int64_t)exponent > MOST_EXPONENT) return false;
    number->exponent += (int)(int64_t)exponent;
    return true;
}

enum { LONGEST_FLOAT = 1099 }; /* any double, written out in full */

static parse_result parse_by_c_library(keyless_bytes text, bool is_single, uint64_t *bits) {
    char copy[LONGEST_FLOAT + 1], *end;
    *copy_bytes(copy, text.data, text.size) = '\0';
    errno = 0;
    const double value = is_single ? strtof(copy, &end) : strtod(copy, &end);
    if (end != copy + text.size || isspace((unsigned char)copy[0])) return NOT_A_NUMBER;
    if (errno == ERANGE && (value == 0 || isinf(value))) return OUT_OF_RANGE;
    memcpy(bits, &value, sizeof value);
    return PARSED;
}

/* Also gives the digits that were written, or 0 if the text is no ordinary decimal. */
static inline parse_result parse_double(keyless_bytes text, decimal *written, uint64_t *bits) {
    if (text.size == 0 || text.size > LONGEST_FLOAT) return NOT_A_NUMBER;
    const bool is_ordinary = scan_decimal(text, written);
    if (!is_ordinary) written->digits = 0;
    if (!is_ordinary || !nearest_double(*written, bits)) return parse_by_c_library(text, false, bits);
    if (*(const char *)text.data == '-') *bits |= sign_bit(DOUBLE);
    return PARSED;
}

parse_result parse_float(keyless_bytes text, uint64_t *number) { return parse_double(text, &(decimal){0}, number); }

/* A finite double's magnitude, rounded to a narrower format. */
typedef struct rounding {
    uint64_t magnitude;
    uint64_t error; /* in units of the double's last place */
    bool is_tie;
} rounding;

static inline rounding round_to(uint64_t magnitude, float_format kind) {
    const binary wide = unpack(magnitude, DOUBLE);
    const int normal_exponent = wide.exponent + DOUBLE.fraction_bits - kind.fraction_bits;
    const int binade = normal_exponent > least_exponent(kind) ? normal_exponent - least_exponent(kind) : 0;
    const int dropped_bits = least_exponent(kind) + binade - wide.exponent;
    if (dropped_bits >= 64) return (rounding){0, wide.significand, false};
    const uint64_t unit = (uint64_t)1 << dropped_bits, dropped = wide.significand & (unit - 1);
    const uint64_t below = ((uint64_t)binade << kind.fraction_bits) + (wide.significand >> dropped_bits);
    const bool rounds_up = dropped + (below & 1) > unit / 2;
    return (rounding){below + rounds_up, rounds_up ? unit - dropped : dropped, dropped == unit / 2};
}

/* A narrow float keeps what was written if it has those digits, to as many places as were written. */
static inline bool keeps_digits(decimal written, uint64_t wide, rounding narrow, float_format kind) {
    if (narrow.error == 0) return true;
    if (written.digits == 0) return false;
    written = without_last_zeros(written);
    /* The double itself may be off by half of its last place. */
    if ((unsigned __int128)(2 * narrow.error - 1) * written.digits <= unpack(wide, DOUBLE).significand) return true;
    const decimal printed = shortest_of(narrow.magnitude, kind);
    return printed.digits == written.digits && printed.exponent == written.exponent;
}

static inline parse_result parse_narrow(keyless_bytes text, float_format kind, uint64_t *bits) {
    decimal written;
    uint64_t wide;
    const parse_result result = parse_double(text, &written, &wide);
    if (result != PARSED) return result;
    const uint64_t magnitude = wide & ~sign_bit(DOUBLE);
    *bits = wide == magnitude ? 0 : sign_bit(kind);
    if (magnitude >= infinity(DOUBLE)) {
        *bits |= infinity(kind) | (magnitude > infinity(DOUBLE) ? least_normal(kind) / 2 : 0);
        return PARSED;
    }
    rounding narrow = round_to(magnitude, kind);
    /* Rounding to a double may have made a tie of text that lies to one side. */
    const bool may_be_false_tie = narrow.is_tie && kind.fraction_bits == SINGLE.fraction_bits;
    if (may_be_false_tie && parse_by_c_library(text, true, &wide) == PARSED)
        narrow.magnitude = round_to(wide & ~sign_bit(DOUBLE), kind).magnitude;
    if (narrow.magnitude >= infinity(kind) || (narrow.magnitude == 0 && magnitude != 0)) return OUT_OF_RANGE;
    *bits |= narrow.magnitude;
    return keeps_digits(written, magnitude, narrow, kind) ? PARSED : INEXACT;
}

parse_result parse_float32(keyless_bytes text, uint64_t *number) { return parse_narrow(text, SINGLE, number); }
parse_result parse_float16(keyless_bytes text, uint64_t *number) { return parse_narrow(text, HALF, number); }

static bool parses_to(keyless_bytes text, float_format kind, uint64_t stored) {
    uint64_t bits;
    if (parse_narrow(text, kind, &bits) != PARSED) return false;
    const uint64_t magnitude = bits & ~sign_bit(kind);
    if (magnitude >= infinity(kind)) return false;
    const binary narrow = unpack(magnitude, kind);
    const double size = ldexp((double)narrow.significand, narrow.exponent);
    double wide;
    memcpy(&wide, &stored, sizeof wide);
    return wide == (bits == magnitude ? size : -size);
}

bool narrows_to(uint64_t written, keyless_dtype narrow, uint64_t stored) {
    char room[NUMBER_ROOM];
    const keyless_bytes text = {room, (size_t)(print_float(room, written) - room)};
    return parses_to(text, narrow == KEYLESS_DTYPE_FLOAT16 ? HALF : SINGLE, stored);
}
