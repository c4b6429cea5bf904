/* CHD, from libcmph, with its default parameters. The library has one hash function and uses one thread. */
#include "contender.h"

#include <cmph.h>

/* The library's own adapters allocate a copy of each key that they read. This one lends the keys. */
typedef struct key_reader {
    const bench_keys *keys;
    size_t next;
} key_reader;

static keyless_bytes key_at(const bench_keys *keys, size_t i) {
    return keys->integers ? (keyless_bytes){&keys->integers[i], sizeof(uint64_t)} : keys->strings[i];
}

static int read_key(void *context, char **data, cmph_uint32 *size) {
    key_reader *reader = context;
    keyless_bytes key = key_at(reader->keys, reader->next++);
    *data = (char *)key.data;
    *size = (cmph_uint32)key.size;
    return (int)key.size;
}

static void return_key(__attribute__((unused)) void *context, __attribute__((unused)) char *data,
                       __attribute__((unused)) cmph_uint32 size) {}

static void rewind_keys(void *context) { ((key_reader *)context)->next = 0; }

static void *build(const bench_keys *keys, const bench_settings *settings) {
    (void)settings;
    if (keys->count > UINT32_MAX) return NULL;
    key_reader reader = {keys, 0};
    cmph_io_adapter_t adapter = {&reader, (cmph_uint32)keys->count, read_key, return_key, rewind_keys};
    cmph_config_t *config = cmph_config_new(&adapter);
    if (!config) return NULL;
    cmph_config_set_algo(config, CMPH_CHD);
    cmph_t *function = cmph_new(config);
    cmph_config_destroy(config);
    return function;
}

static size_t size_bytes(void *table) { return cmph_packed_size(table); }

static uint64_t loop(void *table, const bench_keys *keys) {
    uint64_t sum = 0;
    for (size_t i = 0; i < keys->count; i++) {
        keyless_bytes key = key_at(keys, i);
        sum += cmph_search(table, key.data, (cmph_uint32)key.size);
    }
    return sum;
}

static void destroy(void *table) { cmph_destroy(table); }

static const bench_contender contenders[] = {
    {"chd", BENCH_INTEGERS, BENCH_BIJECTION, build, size_bytes, loop, NULL, destroy, NULL, NULL},
    {"chd", BENCH_STRINGS, BENCH_BIJECTION, build, size_bytes, loop, NULL, destroy, NULL, NULL},
};
BENCH_CONTENDERS(contenders)
