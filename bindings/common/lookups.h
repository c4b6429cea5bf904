/* The look-ups, which are compiled once for each instruction set. */
#ifndef KEYLESS_READER_LOOKUPS_H
#define KEYLESS_READER_LOOKUPS_H

#include "keyless_inline.h"

typedef struct keyless_lookups {
    keyless_status (*get_many_columns)(const keyless_table *table, const keyless_array *keys, size_t count, size_t n,
                                       uint64_t *values, bool *found, keyless_error *error);
    void (*get_many_u64)(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *values, bool *found);
    bool (*get_u64)(const keyless_table *table, uint64_t key, uint64_t *value);
    bool (*get_bytes)(const keyless_table *table, const void *key, size_t size, uint64_t *value);
    void (*read_column)(const keyless_table *table, unsigned index, const uint64_t *values, const bool *found, size_t n,
                        void *items, bool *is_null);
} keyless_lookups;

extern const keyless_lookups keyless_portable_lookups, keyless_avx2_lookups;

#endif
