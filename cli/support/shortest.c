/* Printing follows Giulietti, "The Schubfach way to render doubles": scale the interval that rounds to the float so
 * that it holds an integer, and at most one multiple of ten. Parsing follows Lemire, "Number Parsing at a Gigabyte per
 * Second": one product with the leading bits of a power of ten nearly always decides the rounding. */
#include "support/shortest.h"

#include <pthread.h>

typedef unsigned __int128 uint128;

enum { LEAST_POWER = -292, MOST_POWER = 324 }; /* those that printing a double needs */
enum { WORDS = 15 };                           /* hold 5^MOST_POWER * 2^128 */

/* The leading 128 bits of each power of ten, plus 1. They are those of the power of five. */
static uint128 powers[MOST_POWER - LEAST_POWER + 1];

/* The words of a long number are in little-endian order. */
static uint128 leading_bits(const uint64_t *words) {
    int top = WORDS - 1;
    while (words[top] == 0) top--;
    const int zeros = __builtin_clzll(words[top]);
    const uint128 upper = (uint128)words[top] << 64 | words[top - 1];
    return upper << zeros | (uint128)words[top - 2] << zeros >> 64;
}

static void multiply_by_five(uint64_t *words) {
    uint128 carry = 0;
    for (int i = 0; i < WORDS; i++, carry >>= 64) {
        carry += (uint128)words[i] * 5;
        words[i] = (uint64_t)carry;
    }
}

static void divide_by_five(uint64_t *words) {
    uint128 rest = 0;
    for (int i = WORDS - 1; i >= 0; i--, rest %= 5) {
        rest = rest << 64 | words[i];
        words[i] = (uint64_t)(rest / 5);
    }
}

static void fill_powers(void) {
    uint64_t growing[WORDS] = {[2] = 1}, shrinking[WORDS] = {[WORDS - 1] = 1};
    for (int power = 0; power <= MOST_POWER; power++, multiply_by_five(growing))
        powers[power - LEAST_POWER] = leading_bits(growing) + 1;
    for (int power = 0; power >= LEAST_POWER; power--, divide_by_five(shrinking))
        powers[power - LEAST_POWER] = leading_bits(shrinking) + 1;
}

static uint128 power_of_ten(int power) {
    static pthread_once_t is_filled = PTHREAD_ONCE_INIT;
    pthread_once(&is_filled, fill_powers);
    return powers[power - LEAST_POWER];
}

/* Logarithms in fixed point, precise enough to be rounded down over the range of a double. */
enum { POINT = 22, LOG2_OF_10 = 13933176, LOG10_OF_2 = 1262611, LOG10_OF_FOUR_THIRDS = 524031 };

static int binary_exponent_of_ten_to(int power) { return (int)((int64_t)power * LOG2_OF_10 >> POINT); }

/* Returns number * factor / 2^128, made odd if it is not whole. It then compares with even numbers as the exact
 * quotient does. */
static inline uint64_t scale(uint64_t number, uint128 factor) {
    const uint128 product = (factor >> 64) * number + ((uint128)(uint64_t)factor * number >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

decimal shortest_decimal(uint64_t significand, int exponent, bool starts_binade) {
    const int power = (exponent * LOG10_OF_2 - starts_binade * LOG10_OF_FOUR_THIRDS) >> POINT;
    const uint128 factor = power_of_ten(-power);
    const int shift = exponent + binary_exponent_of_ten_to(-power) + 1;

    /* These count quarters of 10^power. Ties round to even, so an odd float does not own the ends of its interval. */
    const uint64_t is_odd = significand & 1;
    const uint64_t least = scale((4 * significand - 2 + starts_binade) << shift, factor) + is_odd;
    const uint64_t exact = scale(4 * significand << shift, factor);
    const uint64_t most = scale((4 * significand + 2) << shift, factor) - is_odd;

    const uint64_t tens = most / 40;
    if (40 * tens >= least) return (decimal){tens, power + 1};
    const uint64_t nearest = (exact + 1 + (exact / 4 & 1)) / 4;
    return (decimal){nearest + (4 * nearest < least), power};
}

bool nearest_double(decimal number, uint64_t *bits) {
    enum { FRACTION_BITS = 52, BIAS = 1023, MOST_FIELD = 2045 };
    *bits = 0;
    if (number.digits == 0) return true;
    if (number.exponent < LEAST_POWER || number.exponent > MOST_POWER) return false;
    const int zeros = __builtin_clzll(number.digits);
    const uint64_t product = (uint64_t)((power_of_ten(number.exponent) >> 64) * (number.digits << zeros) >> 64);

    /* The product is off by 1 at most, and its leading bit is one of the top two. */
    const int carry = (int)(product >> 63), dropped_bits = 62 + carry - FRACTION_BITS;
    const uint64_t half = (uint64_t)1 << (dropped_bits - 1), dropped = product & (2 * half - 1);
    const int field = BIAS + binary_exponent_of_ten_to(number.exponent) + 63 - zeros + carry;
    if (dropped + 1 - half <= 2 || field < 1 || field > MOST_FIELD) return false;
    *bits = ((uint64_t)(field - 1) << FRACTION_BITS) + (product >> dropped_bits) + (dropped > half);
    return true;
}
