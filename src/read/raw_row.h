// A row of values as a build holds it before the ranges of its columns are known, and as a change holds it: a null bit
// for each column, then each column's item, and then the bytes of the strings. A string's item is its offset in the row
// and its size, in 32 bits each. A null item is zeros, so equal rows have equal bytes.
#ifndef KL_READ_RAW_ROW_H
#define KL_READ_RAW_ROW_H

#include "read/columns.h"

static inline size_t kl_raw_item_size(const keyless_column *column) {
    return kl_is_string(column->dtype) ? 2 * sizeof(uint32_t) : kl_item_size(column);
}

KL_INLINE bool kl_is_raw_null(keyless_bytes row, unsigned column) {
    return ((const uint8_t *)row.data)[column / 8] >> column % 8 & 1;
}

KL_INLINE keyless_bytes kl_raw_string(keyless_bytes row, size_t item_at) {
    const uint8_t *bytes = (const uint8_t *)row.data;
    return (keyless_bytes){bytes + kl_load_32(bytes + item_at), kl_load_32(bytes + item_at + sizeof(uint32_t))};
}

#endif
