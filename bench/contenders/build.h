/* The tables of keyless's contenders, as the library builds them: but for the method, with the default options. */
#ifndef BENCH_BUILD_H
#define BENCH_BUILD_H

#include "contender.h"

typedef void *bench_builder(const bench_keys *keys, const bench_settings *settings);
bench_builder bench_build_AUTO, bench_build_RIBBON, bench_build_SLOTS, bench_build_PEEL, bench_build_BBHASH,
    bench_build_ENTROPY, bench_build_CASCADE, bench_build_SPLIT;

size_t bench_table_bytes(void *table);
void bench_free_table(void *table);

/* Returns the table's file, in memory from bench_map. */
void *bench_serialize(void *table);

#endif
