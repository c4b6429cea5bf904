#include "repeats.h"

static uint64_t merge(keyless_on_duplicate rule, uint64_t earlier, uint64_t later) {
    if (rule == KEYLESS_DUPLICATE_SUM) return earlier + later;
    return rule == KEYLESS_DUPLICATE_LAST ? later : earlier;
}

/* Fills `set` with rounds that each hold every repeated key, then a share of the others; and merges it. */
static void fill(keyless_on_duplicate rule, repeat_pattern pattern, records *set, records *merged) {
    size_t position = 0, next_single = pattern.repeated, singles = pattern.keys - pattern.repeated;
    for (size_t round = 0; round < pattern.times; round++) {
        for (size_t id = 0; id < pattern.repeated; id++) {
            bool differs = round > 0 && rule != KEYLESS_DUPLICATE_ERROR;
            uint64_t value = differs ? value_of(FIRST_STRANGER + position) : value_of(id);
            set_record(set, position++, id, value);
            if (round > 0 && merged->values)
                merged->values[id] = merge(rule, merged->values[id], value & set->value_mask);
        }
        for (; next_single < pattern.keys &&
               (next_single - pattern.repeated) * (pattern.times - 1) < singles * (round + 1);
             next_single++)
            set_record(set, position++, next_single, value_of(next_single));
    }
}

void assert_repeats_merge(const keyless_options *options, const keyless_options *plain, repeat_pattern pattern) {
    records set = make_records(options, 0, pattern.keys + pattern.repeated * (pattern.times - 1));
    records merged = make_records(options, 0, pattern.keys);
    fill(options->on_duplicate, pattern, &set, &merged);
    keyless_table *expected = build(plain, &merged);
    assert_holds(expected, &merged);
    assert_same_and_free(build(options, &set), expected);

    /* A build that meets a repeat may start over, but it cannot ask such a source again. */
    feed input = {.set = &set, .threads = 3};
    keyless_source source = source_of(&input, false);
    keyless_table *table = NULL;
    keyless_output output = {.table = &table};
    ASSERT_OK(keyless_build(options, &source, &output, &error));
    assert_int_equal(input.reads, 1);
    assert_int_equal(output.records, set.count);
    assert_same_and_free(table, expected);

    keyless_free(expected);
    free_records(&merged);
    free_records(&set);
}
