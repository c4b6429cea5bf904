/* Exact conversions between binary and decimal floating point, on a table of powers of ten. */
#ifndef KEYLESS_CLI_SHORTEST_H
#define KEYLESS_CLI_SHORTEST_H

#include <stdbool.h>
#include <stdint.h>

/* The number digits * 10^exponent. */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

/* Returns the decimal with the fewest digits that rounds to significand * 2^exponent, and the nearest of several.
 * `starts_binade` says that the float below is half as far away as the one above. The digits may end in zeros. */
decimal shortest_decimal(uint64_t significand, int exponent, bool starts_binade);

/* Finds the bits of the nearest double. It gives up on a near tie, and near the ends of the range. */
bool nearest_double(decimal number, uint64_t *bits);

#endif
