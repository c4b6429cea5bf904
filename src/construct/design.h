// What is settled about a table before any part is solved.
#ifndef KL_CONSTRUCT_DESIGN_H
#define KL_CONSTRUCT_DESIGN_H

#include "construct/entropy/code.h"
#include "records/each_part.h"

typedef struct kl_design {
    keyless_method method;
    bool is_distinct;    // a count of distinct keys has been taken, so a solver that is stuck should keep trying
    bool has_rows;       // the method places the keys alone, and the values follow in their slots
    bool has_nulls;      // in a lone column
    uint64_t null_value; // that stands for them, among numbers
    kl_cell_format cell;
    keyless_dtype dtype; // or none, for the one that the header implies
    kl_keys_section keys;
    kl_entropy_code code; // for `entropy`
} kl_design;

// Numbers the string values, and picks the cell and the method. Set `is_distinct` first.
bool kl_design_table(keyless_builder *builder, kl_set *set, kl_design *design);

static inline void kl_take_nulls(kl_set *set, const kl_design *design) {
    set->has_nulls = design->has_nulls && !kl_has_string_values(set->job->options.value_type);
    set->null_value = design->null_value;
}

// The code of `entropy` comes from the values of the records that this keeps, with `bits` from kl_sample_bits.
// Values may follow the signatures, as another table's numbers do, so the sample is not simply the first part.
KL_INLINE bool kl_is_sampled(uint64_t high, unsigned bits) { return high * KL_MIX_1 <= UINT64_MAX >> bits; }
KL_INLINE unsigned kl_sample_bits(uint64_t keys) { return kl_part_bits(keys, KL_ENTROPY_SAMPLE_KEYS); }

#endif
