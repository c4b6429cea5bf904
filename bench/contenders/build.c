#include "build.h"

#include "system.h"

#include <math.h>
#include <stdio.h>

static void *build(const bench_keys *keys, const bench_settings *settings, keyless_method method) {
    keyless_options options = {
        .size = sizeof options,
        .kind = settings->check_bits ? KEYLESS_FILTER : KEYLESS_MPHF,
        .method = method,
        .threads = (unsigned)settings->threads,
        .fp_rate = ldexp(1, -(int)settings->check_bits),
        .is_mutable = settings->is_mutable,
        .value_bits = settings->is_mutable ? (unsigned)settings->value_bits : 0,
        .gamma = (double)settings->gamma,
        .rank_interval = (unsigned)settings->rank_interval,
        .no_spill = settings->no_spill,
        /* Where the authors' library puts its scratch files, so that both use the same disk. */
        .tmpdir = method == KEYLESS_METHOD_BBHASH ? "." : NULL,
    };
    if (settings->value_bits) options.kind = KEYLESS_MAP;
    keyless_table *table = NULL;
    keyless_error error;
    keyless_status status;
    if (keys->integers) {
        status = keyless_build_u64(&options, keys->integers, settings->values, keys->count, &table, &error);
    } else {
        options.key_type = KEYLESS_KEY_BYTES;
        status = keyless_build_bytes(&options, keys->strings, settings->values, keys->count, &table, &error);
    }
    if (status == KEYLESS_OK) return table;
    fprintf(stderr, "%s\n", error.message);
    return NULL;
}

#define BUILD_BY(method)                                                                                               \
    void *bench_build_##method(const bench_keys *keys, const bench_settings *settings) {                               \
        return build(keys, settings, KEYLESS_METHOD_##method);                                                         \
    }

BUILD_BY(AUTO)
BUILD_BY(RIBBON)
BUILD_BY(SLOTS)
BUILD_BY(PEEL)
BUILD_BY(BBHASH)
BUILD_BY(ENTROPY)
BUILD_BY(CASCADE)
BUILD_BY(SPLIT)

size_t bench_table_bytes(void *table) { return keyless_size_bytes(table); }

void bench_free_table(void *table) { keyless_free(table); }

void *bench_serialize(void *table) {
    void *bytes = bench_map(keyless_size_bytes(table));
    keyless_serialize(table, bytes);
    return bytes;
}
