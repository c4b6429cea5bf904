/* The grid's calls that ctypes cannot make directly: those with options, and loops over single keys. */
#include <keyless.h>

/* `keys` are uint64_t or keyless_bytes, as the key type says. */
KEYLESS_API keyless_table *grid_build(keyless_kind kind, keyless_method method, keyless_key_type key_type,
                                      unsigned kmer_length, bool is_mutable, keyless_on_duplicate on_duplicate,
                                      const void *keys, const uint64_t *values, size_t n);
KEYLESS_API uint64_t grid_get_each(const keyless_table *table, const void *keys, size_t n);
KEYLESS_API size_t grid_set_each(keyless_table *table, const void *keys, size_t n);

keyless_table *grid_build(keyless_kind kind, keyless_method method, keyless_key_type key_type, unsigned kmer_length,
                          bool is_mutable, keyless_on_duplicate on_duplicate, const void *keys, const uint64_t *values,
                          size_t n) {
    const keyless_options options = {.size = sizeof options,
                                     .kind = kind,
                                     .method = method,
                                     .key_type = key_type,
                                     .kmer_length = kmer_length,
                                     .is_mutable = is_mutable,
                                     .on_duplicate = on_duplicate};
    keyless_table *table;
    if (key_type == KEYLESS_KEY_INT)
        keyless_build_u64(&options, keys, values, n, &table, NULL);
    else
        keyless_build_bytes(&options, keys, values, n, &table, NULL);
    return table;
}

/* Returns the number of keys that are present. */
uint64_t grid_get_each(const keyless_table *table, const void *keys, size_t n) {
    const uint64_t *integers = keys;
    const keyless_bytes *strings = keys;
    uint64_t present = 0, value;
    if (keyless_describe(table)->key_type == KEYLESS_KEY_INT)
        for (size_t i = 0; i < n; i++) present += keyless_get_u64(table, integers[i], &value);
    else
        for (size_t i = 0; i < n; i++) present += keyless_get_bytes(table, strings[i].data, strings[i].size, &value);
    return present;
}

/* Returns the number of keys that were set. */
size_t grid_set_each(keyless_table *table, const void *keys, size_t n) {
    const uint64_t *integers = keys;
    const keyless_bytes *strings = keys;
    size_t done = 0;
    if (keyless_describe(table)->key_type == KEYLESS_KEY_INT)
        for (size_t i = 0; i < n; i++) done += !keyless_set_u64(table, integers[i], 1, NULL);
    else
        for (size_t i = 0; i < n; i++) done += !keyless_set_bytes(table, strings[i].data, strings[i].size, 1, NULL);
    return done;
}
