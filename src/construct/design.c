#include "construct/design.h"

#include "construct/strings.h"
#include "options/options.h"
#include "records/each_record.h"
#include "table/table.h"

// ---- The cell ----

// Null takes a number next to the range of the others, unless that is all the numbers.
static void plan_nulls(keyless_builder *builder, kl_design *design) {
    const keyless_value_type type = builder->job.options.value_type;
    const uint64_t bias = kl_value_bias(type), word = KL_NULL_WORD ^ bias;
    const kl_value_range values = builder->values;
    const bool has_word = values.has_null_word && !kl_has_string_values(type);
    design->has_nulls = builder->profile.has_nulls && (has_word || kl_has_string_values(type));
    design->null_value = 0;
    if (!has_word) return;
    if (!design->has_nulls)
        builder->values = kl_join_ranges(values, kl_range_between(word, word));
    else if (values.least <= values.greatest)
        design->null_value = (values.greatest < UINT64_MAX ? values.greatest + 1
                              : values.least               ? values.least - 1
                                                           : word) ^
                             bias;
}

// The narrowest cell that holds every value.
static kl_cell_format plan_cell(const keyless_builder *builder, const kl_set *set) {
    const keyless_options *options = &builder->job.options;
    if (options->is_mutable) return kl_mutable_cell(kl_check_bits(options), options->value_type, options->value_bits);
    kl_value_range values = builder->values;
    const uint64_t null = set->null_value ^ kl_value_bias(options->value_type);
    if (set->has_nulls) values = kl_join_ranges(values, kl_range_between(null, null));
    if (builder->dictionary.numbered) values = kl_range_between(0, builder->dictionary.numbered - 1);
    if (options->kind != KEYLESS_MAP || values.least > values.greatest)
        return kl_make_cell_format(kl_check_bits(options), 0, 0);
    return kl_make_cell_format(kl_check_bits(options), kl_bit_width(values.greatest - values.least),
                               values.least ^ kl_value_bias(options->value_type));
}

// Intake has checked each record's value, but not their sums.
static bool check_sums(keyless_builder *builder, kl_cell_format cell) {
    const keyless_value_type type = builder->job.options.value_type;
    const uint64_t ends[] = {builder->values.least ^ kl_value_bias(type),
                             builder->values.greatest ^ kl_value_bias(type)};
    for (size_t i = 0; builder->job.options.is_mutable && builder->count && i < 2; i++) {
        keyless_error error;
        if (ends[i] - cell.value_base > cell.value_mask) {
            kl_misfit_error(&error, ends[i], type, cell.value_bits);
            return kl_fail_with(&builder->job, &error);
        }
    }
    return true;
}

// ---- The dtype ----

// Whether an integer dtype holds every value that the map can give.
static bool holds_values(const keyless_builder *builder, kl_cell_format cell, keyless_dtype dtype) {
    const keyless_value_type type = builder->job.options.value_type;
    const uint64_t bias = kl_value_bias(type);
    kl_value_range values = builder->values;
    if (builder->job.options.is_mutable)
        values = kl_range_between(cell.value_base ^ bias, (cell.value_base + cell.value_mask) ^ bias);
    return values.least > values.greatest ||
           (kl_dtype_holds(dtype, type, values.least ^ bias) && kl_dtype_holds(dtype, type, values.greatest ^ bias));
}

static bool choose_dtype(keyless_builder *builder, kl_cell_format cell, keyless_dtype *dtype) {
    const keyless_value_type type = builder->job.options.value_type;
    *dtype = builder->job.options.value_dtype;
    if (type != KEYLESS_VALUE_UINT && type != KEYLESS_VALUE_INT) return true;
    if (*dtype) return holds_values(builder, cell, *dtype) || kl_fail_dtype(&builder->job);
    *dtype = holds_values(builder, cell, KEYLESS_DTYPE_INT64) ? KEYLESS_DTYPE_INT64 : KEYLESS_DTYPE_UINT64;
    return true;
}

// ---- The sample ----

typedef struct sampling {
    kl_set *set;
    unsigned bits;
    size_t capacity;
    uint64_t *values;
    atomic_size_t count;
} sampling;

static bool sample_block(void *context, unsigned worker, const uint64_t *records, size_t count) {
    (void)worker;
    sampling *sample = context;
    const unsigned bits = sample->bits;
    const kl_shape shape = sample->set->shape;
    for (const uint64_t *record = records; record < records + count * shape.words; record += shape.words) {
        if (KL_LIKELY(!kl_is_sampled(*record, bits))) continue;
        const size_t at = atomic_fetch_add(&sample->count, 1);
        const uint64_t value = kl_record_value(record, shape);
        if (at >= sample->capacity) return kl_get_stuck(sample->set->job);
        sample->values[at] = sample->set->merging ? value : kl_final_value(sample->set, value); // merging has done that
    }
    return true;
}

// Designs the code for `entropy`, which also tells how small that table would be.
static bool sample_values(kl_set *set, kl_cell_format cell, kl_entropy_code *code) {
    kl_job *job = set->job;
    sampling sample = {set, .bits = kl_sample_bits(set->keys)};
    sample.capacity = kl_part_capacity(set->keys, sample.bits);
    const size_t size = sample.capacity * sizeof *sample.values + kl_entropy_design_bytes(sample.capacity);
    sample.values = kl_job_allocate(job, size);
    const bool ok = sample.values && kl_begin_phase(job, "sampling values", set->keys) &&
                    kl_for_each_record(set, KL_SIGN_BLOCK, sample_block, &sample);
    if (ok)
        kl_design_entropy_code(sample.values, sample.count, set->keys, cell, job->options.kind == KEYLESS_FILTER,
                               sample.values + sample.capacity, code);
    kl_job_release(job, sample.values, size);
    return ok;
}

// ---- The rule for `auto`. docs/methods.md gives its reasons. ----

enum {
    WIDEST_RIBBON = 16,
    LEAST_SAMPLED_KEYS = 4096, // below this, no method saves more than a few kilobytes
    // `entropy` is slower to build and to query, so it has to come under this share of the size.
    ENTROPY_PERCENT = 80,
};

static bool choose_method(kl_set *set, kl_cell_format cell, keyless_method *method, kl_entropy_code *code) {
    const keyless_options *options = &set->job->options;
    *method = options->has_exclusions ? KEYLESS_METHOD_ENTROPY : options->method;
    if (*method) return *method != KEYLESS_METHOD_ENTROPY || !set->keys || sample_values(set, cell, code);
    const bool is_narrow = cell.bits <= WIDEST_RIBBON && !options->is_mutable;
    *method = options->kind == KEYLESS_MPHF ? KEYLESS_METHOD_SWEEP
              : is_narrow                   ? KEYLESS_METHOD_RIBBON
                                            : KEYLESS_METHOD_SLOTS;
    // In hundredths of a bit per key. If the check alone takes more, there is no need for a sample.
    const uint64_t ribbon_check = (uint64_t)105 * cell.check_bits;
    const uint64_t limit = (is_narrow ? 105 * cell.bits : 100 * (cell.bits + 2)) * ENTROPY_PERCENT / 100;
    if (!cell.value_bits || options->is_mutable || set->keys < LEAST_SAMPLED_KEYS || ribbon_check >= limit) return true;
    if (!sample_values(set, cell, code)) return false;
    if (code->likely_bytes * 800 < limit * set->keys) *method = KEYLESS_METHOD_ENTROPY;
    return true;
}

bool kl_design_table(keyless_builder *builder, kl_set *set, kl_design *design) {
    const keyless_options *options = &builder->job.options;
    if (set->keys > KL_MOST_KEYS)
        return kl_fail_too_large(set->job, KEYLESS_ERROR_LIMIT, "a table holds at most 2^44 keys");
    if (builder->dictionary.count && !kl_number_strings(&builder->dictionary)) return false;
    set->numbers = builder->dictionary.numbers;
    design->keys = kl_describe_keys(options, &builder->profile, builder->count);
    plan_nulls(builder, design);
    kl_take_nulls(set, design);
    const uint64_t strings = builder->dictionary.numbered + builder->logged_strings.count;
    design->has_rows = options->value_type == KEYLESS_VALUE_ROW || kl_strings_go_in_slots(options, set->keys, strings);
    if (design->has_rows) {
        design->method = KEYLESS_METHOD_SLOTS;
        design->cell = kl_make_cell_format(0, 0, 0);
        design->dtype = KEYLESS_DTYPE_DEFAULT;
        return true;
    }
    design->cell = plan_cell(builder, set);
    if (!check_sums(builder, design->cell) || !choose_dtype(builder, design->cell, &design->dtype)) return false;
    return choose_method(set, design->cell, &design->method, &design->code);
}
