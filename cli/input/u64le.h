/* Format `u64le`: little-endian 64-bit keys, each followed by its value for a map. */
#ifndef KEYLESS_CLI_U64LE_H
#define KEYLESS_CLI_U64LE_H

#include "input/input.h"

extern const format FORMAT_U64LE;

static inline size_t binary_record_size(const input_options *options) {
    return (has_value_field(options) ? 2 : 1) * sizeof(uint64_t);
}

#endif
