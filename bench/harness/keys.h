/* The keys of every benchmark: one endless sequence of each sort, with no repeats. */
#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include "contender.h"

/* `count` keys of the sequence, from number `first`. They last until the process ends. */
bench_keys bench_make_keys(bench_sort sort, uint64_t first, size_t count);

/* Random word number `index`, which has nothing to do with the keys. */
uint64_t bench_value_word(uint64_t index);

/* Gives a map's settings `count` random values. They last until the process ends. */
void bench_make_values(bench_settings *settings, size_t count);

/* At most `count` of the keys, from number `first`. */
bench_keys bench_slice(const bench_keys *keys, size_t first, size_t count);

#endif
