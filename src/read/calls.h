// The public calls that the library and the inline reader share. Before it includes this file, each defines how a call
// reaches the look-ups: KL_CALL(table, name) is the function that the inline reader calls kl_NAME.
#ifndef KL_READ_CALLS_H
#define KL_READ_CALLS_H

#include "read/lookup.h"

KEYLESS_API const char *keyless_version(void) { return KEYLESS_VERSION; }

#define KL_NAME_OF(constant, ...)                                                                                      \
    static const char *const names[] = {__VA_ARGS__};                                                                  \
    return (size_t)(constant) < sizeof names / sizeof *names ? names[constant] : NULL

KEYLESS_API const char *keyless_kind_name(keyless_kind kind) { KL_NAME_OF(kind, NULL, "map", "filter", "mphf"); }

KEYLESS_API const char *keyless_key_type_name(keyless_key_type type) {
    KL_NAME_OF(type, NULL, "text", "bytes", "int", "hex", "kmer");
}

KEYLESS_API const char *keyless_value_type_name(keyless_value_type type) {
    KL_NAME_OF(type, NULL, "uint", "int", "float", "text", "bytes", "row");
}

KEYLESS_API const char *keyless_dtype_name(keyless_dtype dtype) {
    KL_NAME_OF(dtype, NULL, "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
               "float32", "float64", "text", "bytes", "date", "timestamp", "duration", "decimal", "uuid", "hex",
               "kmer");
}

KEYLESS_API const char *keyless_on_duplicate_name(keyless_on_duplicate rule) {
    KL_NAME_OF(rule, "error", "first", "last", "sum", "drop");
}

#define KL_QUOTE_NAME(METHOD, name, ...) #name,
KEYLESS_API const char *keyless_method_name(keyless_method method) {
    KL_NAME_OF(method, "auto", KL_EACH_METHOD(KL_QUOTE_NAME));
}

KEYLESS_API keyless_quoted keyless_quote(keyless_bytes text) { return kl_quote(text); }
KEYLESS_API bool keyless_has_magic(const void *buffer, size_t size) { return kl_has_magic(buffer, size); }
KEYLESS_API const keyless_info *keyless_describe(const keyless_table *table) { return &table->info; }

// ---- One key ----

KL_HOT uint64_t keyless_index_u64(const keyless_table *table, uint64_t key) {
    return KL_CALL(table, index_u64)(table, key);
}
KL_HOT bool keyless_contains_u64(const keyless_table *table, uint64_t key) {
    return KL_CALL(table, contains_u64)(table, key);
}
KL_HOT bool keyless_get_u64(const keyless_table *table, uint64_t key, uint64_t *value) {
    return KL_CALL(table, get_u64)(table, key, value);
}

KL_HOT uint64_t keyless_index_bytes(const keyless_table *table, const void *key, size_t size) {
    return KL_CALL(table, index_bytes)(table, key, size);
}
KL_HOT bool keyless_contains_bytes(const keyless_table *table, const void *key, size_t size) {
    return KL_CALL(table, contains_bytes)(table, key, size);
}
KL_HOT bool keyless_get_bytes(const keyless_table *table, const void *key, size_t size, uint64_t *value) {
    return KL_CALL(table, get_bytes)(table, key, size, value);
}

// ---- Batches ----

KEYLESS_API void keyless_get_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *values,
                                      bool *found) {
    KL_CALL(table, get_many_u64)(table, keys, n, values, found);
}

KEYLESS_API void keyless_get_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                        uint64_t *values, bool *found) {
    KL_CALL(table, get_many_bytes)(table, keys, n, values, found);
}

KEYLESS_API size_t keyless_get_kmers(const keyless_table *table, const void *sequence, size_t size, uint64_t *values,
                                     bool *found, bool *is_kmer) {
    return KL_CALL(table, get_kmers)(table, sequence, size, values, found, is_kmer);
}

KEYLESS_API void keyless_index_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *indexes) {
    keyless_get_many_u64(table, keys, n, indexes, NULL);
}

KEYLESS_API void keyless_contains_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, bool *found) {
    keyless_get_many_u64(table, keys, n, NULL, found);
}

KEYLESS_API void keyless_index_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                          uint64_t *indexes) {
    keyless_get_many_bytes(table, keys, n, indexes, NULL);
}

KEYLESS_API void keyless_contains_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                             bool *found) {
    keyless_get_many_bytes(table, keys, n, NULL, found);
}

// ---- Reads ----

KEYLESS_API unsigned keyless_default_min_match(const keyless_table *table) {
    enum { WANTED_BITS = 32 };
    const unsigned k = table->info.kmer_length, bits = table->header.check_bits;
    return k && bits ? k - 1 + (unsigned)kl_divide_up(WANTED_BITS, bits) : k;
}

KEYLESS_API keyless_status keyless_match_reads(const keyless_table *table, const keyless_bytes *reads, size_t n,
                                               unsigned min_match, bool *matches, keyless_error *error) {
    const unsigned k = table->info.kmer_length;
    char least[KL_DECIMAL_ROOM], most[KL_DECIMAL_ROOM];
    if (!k) return kl_refuse(error, KEYLESS_ERROR_ARGUMENT, "only a table of k-mers can match reads", "", "", "");
    if (!min_match) min_match = keyless_default_min_match(table);
    if (min_match < k || min_match > KEYLESS_LONGEST_MATCH)
        return kl_refuse(error, KEYLESS_ERROR_ARGUMENT, "min-match takes a number of bases from the table's k of ",
                         kl_decimal(k, least), " to ", kl_decimal(KEYLESS_LONGEST_MATCH, most));
    KL_CALL(table, match_reads)(table, reads, n, min_match - k + 1, matches);
    return KEYLESS_OK;
}

// ---- Keys ----

KEYLESS_API size_t keyless_check_keys(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                      keyless_error *error) {
    const keyless_key_type type = table->info.key_type;
    size_t count = type == KEYLESS_KEY_INT ? 0 : n;
    if (kl_is_encoded(type)) count = kl_count_well_formed(type, kl_key_length(table), keys, n);
    if (count < n) kl_malformed_error(error, type, kl_key_length(table), keys[count], count);
    return count;
}

#include "read/column_calls.h"

#endif
