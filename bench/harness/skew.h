/* Skewed values for a map, and their entropy. */
#ifndef BENCH_SKEW_H
#define BENCH_SKEW_H

#include "contender.h"

/* Sets the values of `keys` as --skew names them, and returns their entropy in bits per key. "unicode" also replaces
 * the keys with code points. Everything lasts until the process ends. */
double bench_make_skewed(const char *skew, bench_keys *keys, bench_settings *settings);

#endif
