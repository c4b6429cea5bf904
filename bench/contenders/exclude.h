/* keyless's filter with exclusions, which is built from a source and not from arrays. */
#ifndef BENCH_EXCLUDE_H
#define BENCH_EXCLUDE_H

#include "contender.h"

/* The integer keys whose value is 1 are members, and those whose value is 0 are excluded. The fp-rate is 1. */
void *bench_build_excluding(const bench_keys *keys, const bench_settings *settings);

#endif
