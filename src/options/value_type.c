// The rule that infers a map's value type. Front ends only report what they saw among the values.
#include "read/columns.h"

static keyless_value_type choose_type(const keyless_options *options, unsigned seen) {
    const bool is_parsed = seen & KEYLESS_SAW_PARSED;
    // A mutable map holds only numbers, so its front end parses each value as one and reports those that are not.
    if (is_parsed && options->is_mutable) seen &= ~(unsigned)KEYLESS_SAW_TEXT;
    if (seen & KEYLESS_SAW_BYTES) return KEYLESS_VALUE_BYTES;
    if (seen & KEYLESS_SAW_TEXT) return KEYLESS_VALUE_TEXT;
    if (seen & KEYLESS_SAW_FLOAT) return KEYLESS_VALUE_FLOAT;
    if (seen & KEYLESS_SAW_NEGATIVE) return KEYLESS_VALUE_INT;
    if (is_parsed || seen & KEYLESS_SAW_UNSIGNED) return KEYLESS_VALUE_UINT;
    // Mutable cells of 64 unsigned bits would come back to a program as uint64, which wraps around below 0.
    const bool has_wide_cells = options->is_mutable && options->value_bits % 64 == 0;
    return has_wide_cells ? KEYLESS_VALUE_INT : KEYLESS_VALUE_UINT;
}

void keyless_infer_value_type(keyless_options *options, unsigned seen, keyless_dtype dtype) {
    // Booleans are plain integers when they are summed, can be set, or are given a type.
    const bool is_arithmetic = options->on_duplicate == KEYLESS_DUPLICATE_SUM || options->is_mutable;
    if (dtype == KEYLESS_DTYPE_BOOL && (is_arithmetic || options->value_type)) dtype = KEYLESS_DTYPE_DEFAULT;
    if (!options->value_type) options->value_type = choose_type(options, seen);
    const bool is_unsigned = dtype >= KEYLESS_DTYPE_UINT8 && dtype <= KEYLESS_DTYPE_UINT64;
    if (is_unsigned && options->value_type == KEYLESS_VALUE_INT) return;
    if (kl_dtype_suits(dtype, options->value_type)) options->value_dtype = dtype;
}
