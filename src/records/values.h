// The range of some records' values, from which the width of a cell follows.
#ifndef KL_RECORDS_VALUES_H
#define KL_RECORDS_VALUES_H

#include "read/raw_row.h"
#include "records/record.h"

// While a build runs, this word stands for null in a lone column of numbers. It is an unlikely integer, and a NaN.
#define KL_NULL_WORD UINT64_C(0x7ff5a1c3e96d2b47)

// The least and greatest of some values, after flipping the sign bit of signed ones.
typedef struct kl_value_range {
    uint64_t least, greatest;
    uint64_t has_null_word; // which the two above leave out, if the build has a value column
} kl_value_range;

#define KL_NO_VALUES ((kl_value_range){UINT64_MAX, 0, false})

static inline kl_value_range kl_range_between(uint64_t least, uint64_t greatest) {
    return (kl_value_range){least, greatest, false};
}

static inline uint64_t kl_value_bias(keyless_value_type type) { return (uint64_t)(type == KEYLESS_VALUE_INT) << 63; }

static inline kl_value_range kl_join_ranges(kl_value_range a, kl_value_range b) {
    return (kl_value_range){kl_min(a.least, b.least), kl_max(a.greatest, b.greatest),
                            a.has_null_word | b.has_null_word};
}

KL_INLINE kl_value_range kl_range_of_words(const uint64_t *values, size_t count, size_t stride,
                                           keyless_value_type type) {
    kl_value_range range = KL_NO_VALUES;
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = values[i * stride] ^ kl_value_bias(type);
        range = kl_join_ranges(range, kl_range_between(value, value));
    }
    return range;
}

KL_INLINE kl_value_range kl_range_of_values(const uint64_t *values, size_t count, size_t stride,
                                            const keyless_options *options) {
    if (!options->value_column_count) return kl_range_of_words(values, count, stride, options->value_type);
    kl_value_range range = KL_NO_VALUES;
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = values[i * stride] ^ kl_value_bias(options->value_type);
        const uint64_t if_null = -(uint64_t)(values[i * stride] == KL_NULL_WORD);
        range = kl_join_ranges(range, (kl_value_range){value | if_null, value & ~if_null, if_null & 1});
    }
    return range;
}

static inline kl_value_range kl_range_of(const uint64_t *records, size_t count, kl_shape shape,
                                         const keyless_options *options) {
    return shape.has_value ? kl_range_of_values(records + kl_value_word(shape), count, shape.words, options)
                           : KL_NO_VALUES;
}

// Where a column's item lies in a raw row. For the number of columns, that is where the strings start.
static inline size_t kl_raw_item_at(const keyless_options *options, unsigned column) {
    size_t at = kl_divide_up(options->value_column_count, 8);
    for (unsigned before = 0; before < column; before++) at += kl_raw_item_size(options->value_columns + before);
    return at;
}

// Whether a double is also a float with this many bits after the point, and this greatest exponent.
static inline bool kl_is_narrow_float(uint64_t bits, int precision, int greatest_exponent) {
    const int exponent = (int)(bits >> 52 & 0x7ff) - 1023, least_exponent = 1 - greatest_exponent;
    if (bits << 1 == 0 || exponent == 1024) return true; // zero, infinite or not a number
    if (exponent < least_exponent) precision -= least_exponent - exponent;
    return exponent <= greatest_exponent && precision >= 0 && !(bits & kl_low_mask(52 - (unsigned)precision));
}

// Whether an item of this dtype holds a value of this type exactly.
static inline bool kl_dtype_holds(keyless_dtype dtype, keyless_value_type type, uint64_t value) {
    if (dtype == KEYLESS_DTYPE_FLOAT16) return kl_is_narrow_float(value, 10, 15);
    if (kl_is_float(dtype)) return dtype == KEYLESS_DTYPE_FLOAT64 || kl_is_narrow_float(value, 23, 127);
    const unsigned bits =
        dtype == KEYLESS_DTYPE_BOOL ? 1 : 8 * (unsigned)kl_item_size(&(keyless_column){.dtype = dtype});
    // NOLINTBEGIN(clang-analyzer-core.BitwiseShift): the dtypes that get here have 1 to 64 bits
    const kl_i128 least = kl_is_signed(dtype) ? -((kl_i128)1 << (bits - 1)) : 0;
    const kl_i128 number = type == KEYLESS_VALUE_INT ? (kl_i128)(int64_t)value : (kl_i128)value;
    return number >= least && number < least + ((kl_i128)1 << bits);
    // NOLINTEND(clang-analyzer-core.BitwiseShift)
}

#endif
