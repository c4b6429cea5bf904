// The range of some records' values, from which the width of a cell follows.
#ifndef KL_RECORDS_VALUES_H
#define KL_RECORDS_VALUES_H

#include "keyless.h"
#include "records/record.h"

// The least and greatest of some values, after flipping the sign bit of signed ones.
typedef struct kl_value_range {
    uint64_t least, greatest;
} kl_value_range;

#define KL_NO_VALUES ((kl_value_range){UINT64_MAX, 0})

static inline uint64_t kl_value_bias(keyless_value_type type) { return (uint64_t)(type == KEYLESS_VALUE_INT) << 63; }

static inline kl_value_range kl_join_ranges(kl_value_range a, kl_value_range b) {
    return (kl_value_range){kl_min(a.least, b.least), kl_max(a.greatest, b.greatest)};
}

KL_INLINE kl_value_range kl_range_of_values(const uint64_t *values, size_t count, size_t stride,
                                            keyless_value_type type) {
    kl_value_range range = KL_NO_VALUES;
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = values[i * stride] ^ kl_value_bias(type);
        range = kl_join_ranges(range, (kl_value_range){value, value});
    }
    return range;
}

static inline kl_value_range kl_range_of(const uint64_t *records, size_t count, kl_shape shape,
                                         keyless_value_type type) {
    return shape.has_value ? kl_range_of_values(records + kl_value_word(shape), count, shape.words, type)
                           : KL_NO_VALUES;
}

#endif
