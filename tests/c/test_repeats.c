/* Repeated keys are merged by the chosen rule, or fail with an error that names the key and its places. */
#include <string.h>

#include "support/repeats.h"

static void assert_all_rules_merge(void **state, repeat_pattern pattern) {
    keyless_options options = case_of(state)->options;
    for (keyless_on_duplicate rule = KEYLESS_DUPLICATE_ERROR; rule <= KEYLESS_DUPLICATE_SUM; rule++) {
        if (rule == KEYLESS_DUPLICATE_ERROR && options.kind == KEYLESS_MPHF) continue;
        if (rule == KEYLESS_DUPLICATE_SUM && options.kind != KEYLESS_MAP) continue;
        if (rule == KEYLESS_DUPLICATE_SUM && options.method == KEYLESS_METHOD_CASCADE && pattern.keys > 16) continue;
        options.on_duplicate = rule;
        assert_repeats_merge(&options, &options, pattern);
    }
}

static void a_few_repeats_give_the_table_of_the_merged_records(void **state) {
    enum { KEYS = TESTS_SMALL ? 4000 : 20000 };
    assert_all_rules_merge(state, (repeat_pattern){.keys = 1, .repeated = 1, .times = 2});
    assert_all_rules_merge(state, (repeat_pattern){.keys = 2, .repeated = 1, .times = 3});
    assert_all_rules_merge(state, (repeat_pattern){.keys = KEYS, .repeated = 1, .times = 2});
    assert_all_rules_merge(state, (repeat_pattern){.keys = KEYS, .repeated = 100, .times = 257});
    assert_all_rules_merge(state, (repeat_pattern){.keys = KEYS / 4, .repeated = KEYS / 4, .times = 3});
}

static void repeats_among_many_keys_give_the_table_of_the_merged_records(void **state) {
    assert_all_rules_merge(state, (repeat_pattern){.keys = MANY_KEYS, .repeated = 1, .times = 2});
}

static void one_key_a_million_times_counts_once(void **state) {
    assert_all_rules_merge(state,
                           (repeat_pattern){.keys = 1000, .repeated = 1, .times = TESTS_SMALL ? 100000 : 1000000});
}

/* Records whose key at `second` repeats that at `first`, with another value. */
static records make_conflict(const keyless_options *options, size_t count, size_t first, size_t second) {
    records set = make_records(options, 0, count);
    set_record(&set, second, first, value_of(first) + 1);
    if (set.keys_u64) set.keys_u64[first] = set.keys_u64[second] = 7;
    if (set.keys_bytes) set.keys_bytes[first] = set.keys_bytes[second] = (keyless_bytes){"ada", 3};
    return set;
}

static void assert_conflict_is_named(const keyless_error *error, const records *set, uint64_t first, uint64_t second) {
    assert_string_equal(error->key, set->keys_u64 ? "7" : "\"ada\"");
    assert_mentions(error->message, error->key);
    assert_int_equal(error->places[0], first);
    assert_int_equal(error->places[1], second);
}

static void a_conflict_names_the_key_and_both_places(void **state) {
    const keyless_options *options = &case_of(state)->options;
    static const size_t conflicts[][3] = {{2, 0, 1}, {3, 0, 1}, {9000, 17, 1042}, {MANY_KEYS, 5, MANY_KEYS - 1}};
    for (size_t i = 0; i < COUNT(conflicts); i++) {
        size_t count = conflicts[i][0], first = conflicts[i][1], second = conflicts[i][2];
        records set = make_conflict(options, count, first, second);
        keyless_table *table = NULL;
        keyless_error error = {0};
        assert_failure(try_build(options, &set, &table, &error), &error, KEYLESS_ERROR_DUPLICATE);
        assert_conflict_is_named(&error, &set, first, second);

        feed input = {.set = &set, .threads = 3};
        keyless_source source = source_of(&input, true);
        error = (keyless_error){0};
        keyless_status status = keyless_build(options, &source, &(keyless_output){.table = &table}, &error);
        assert_failure(status, &error, KEYLESS_ERROR_DUPLICATE);
        assert_conflict_is_named(&error, &set, first, second);
        assert_null(table);
        free_records(&set);
    }
}

static void a_conflict_in_spent_input_says_only_what_is_known(void **state) {
    records set = make_conflict(&case_of(state)->options, 9000, 17, 1042);
    feed input = {.set = &set};
    keyless_source source = source_of(&input, false);
    keyless_table *table = NULL;
    keyless_error error = {0};
    keyless_status status =
        keyless_build(&case_of(state)->options, &source, &(keyless_output){.table = &table}, &error);
    assert_failure(status, &error, KEYLESS_ERROR_DUPLICATE);
    assert_int_equal(input.reads, 1);
    /* An integer can be recovered from its signature. */
    if (set.keys_u64 || error.key[0]) assert_string_equal(error.key, set.keys_u64 ? "7" : "\"ada\"");
    assert_true(error.places[0] == 17 || error.places[0] == KEYLESS_UNKNOWN_PLACE);
    assert_true(error.places[1] == 1042 || error.places[1] == KEYLESS_UNKNOWN_PLACE);
    free_records(&set);
}

static keyless_error failure_of(const keyless_options *options, const records *set, keyless_status expected) {
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(try_build(options, set, &table, &error), &error, expected);
    return error;
}

static void a_conflict_passes_over_repeats_that_agree(void **state) {
    records set = make_conflict(&case_of(state)->options, 100, 10, 90);
    set_record(&set, 2, 1, value_of(1));
    set.keys_u64[50] = 7;
    set.values[50] = set.values[10];
    keyless_error error = failure_of(&case_of(state)->options, &set, KEYLESS_ERROR_DUPLICATE);
    assert_conflict_is_named(&error, &set, 10, 90);
    free_records(&set);
}

static void a_long_or_unprintable_key_fits_in_one_line(void **state) {
    char key[1000] = "\"line\nbreak\\\xff";
    memset(key + strlen(key) + 1, 'x', 900);
    keyless_options options = case_of(state)->options;
    options.key_type = KEYLESS_KEY_BYTES;
    records set = make_conflict(&options, 3, 0, 2);
    set.keys_bytes[0] = set.keys_bytes[2] = (keyless_bytes){key, sizeof key};
    keyless_error error = failure_of(&options, &set, KEYLESS_ERROR_DUPLICATE);
    assert_mentions(error.key, "line");
    assert_mentions(error.message, error.key);
    assert_null(strchr(error.message, '\xff'));
    free_records(&set);
}

typedef struct placed {
    records set;
    const uint64_t *places;
} placed;

static keyless_status read_placed(void *context, keyless_builder *builder, keyless_error *error) {
    const placed *input = context;
    keyless_batch batch = batch_of(&input->set, 0, input->set.count);
    batch.places = input->places;
    return keyless_builder_add(builder, &batch, error);
}

static void places_decide_the_order_and_not_arrival(void **state) {
    keyless_options options = case_of(state)->options;
    const uint64_t places[] = {UINT64_MAX - 1, 3, UINT64_C(1) << 33};
    placed input = {make_conflict(&options, 3, 0, 2), places};
    keyless_source source = {.read = read_placed, .context = &input, .repeatable = true};
    keyless_table *table = NULL;
    keyless_error conflict = {0};
    keyless_status status = keyless_build(&options, &source, &(keyless_output){.table = &table}, &conflict);
    assert_failure(status, &conflict, KEYLESS_ERROR_DUPLICATE);
    assert_conflict_is_named(&conflict, &input.set, places[2], places[0]);

    for (int last = 0; last < 2; last++) {
        options.on_duplicate = last ? KEYLESS_DUPLICATE_LAST : KEYLESS_DUPLICATE_FIRST;
        table = build_from_source(&options, source);
        answers result = ask(table, &input.set);
        assert_int_equal(result.values[0], input.set.values[last ? 0 : 2]);
        free_answers(&result);
        keyless_free(table);
    }
    free_records(&input.set);
}

static void string_values_follow_the_rules_and_losers_are_not_stored(void **state) {
    static const keyless_bytes strings[] = {{"first", 5}, {"other", 5}, {"last", 4}};
    keyless_options options = case_of(state)->options;
    options.value_type = KEYLESS_VALUE_TEXT;
    records set = make_conflict(&options, 3, 0, 2);
    set.strings = strings;
    failure_of(&options, &set, KEYLESS_ERROR_DUPLICATE);

    for (int last = 0; last < 2; last++) {
        options.on_duplicate = last ? KEYLESS_DUPLICATE_LAST : KEYLESS_DUPLICATE_FIRST;
        const keyless_bytes kept[] = {strings[last ? 2 : 0], strings[1]};
        records merged = set;
        merged.count = 2;
        merged.strings = kept;
        keyless_table *table = build(&options, &set);
        assert_holds(table, &merged);
        assert_same_and_free(build(&options, &merged), table);
        keyless_free(table);
    }
    free_records(&set);
}

/* Builds from one key with three values under the rule `sum`. */
static keyless_status try_sum(void **state, keyless_value_type type, const uint64_t values[3], uint64_t *sum,
                              keyless_error *error) {
    keyless_options options = case_of(state)->options;
    options.value_type = type;
    options.on_duplicate = KEYLESS_DUPLICATE_SUM;
    keyless_table *table = NULL;
    keyless_status status = keyless_build_u64(&options, (uint64_t[]){7, 7, 7}, values, 3, &table, error);
    if (status == KEYLESS_OK) assert_true(keyless_get_u64(table, 7, sum));
    keyless_free(table);
    return status;
}

static void a_sum_is_exact_or_an_error_in_any_order(void **state) {
    const uint64_t minus_one = UINT64_MAX, lowest = (uint64_t)INT64_MIN;
    const struct {
        keyless_value_type type;
        bool fits;
        uint64_t values[3];
    } sums[] = {
        {KEYLESS_VALUE_UINT, true, {5, 5, 5}},
        {KEYLESS_VALUE_UINT, true, {UINT64_MAX - 2, 1, 1}},
        {KEYLESS_VALUE_UINT, false, {UINT64_MAX, 0, 1}},
        {KEYLESS_VALUE_INT, true, {minus_one, minus_one, 1}},
        {KEYLESS_VALUE_INT, true, {INT64_MAX, 1, minus_one}},
        {KEYLESS_VALUE_INT, false, {INT64_MAX, 0, 1}},
        {KEYLESS_VALUE_INT, false, {lowest, 0, minus_one}},
    };
    for (size_t i = 0; i < COUNT(sums) * 3; i++) {
        const uint64_t *values = sums[i / 3].values;
        uint64_t rotated[] = {values[i % 3], values[(i + 1) % 3], values[(i + 2) % 3]}, sum = 0;
        keyless_error error = {0};
        keyless_status status = try_sum(state, sums[i / 3].type, rotated, &sum, &error);
        if (sums[i / 3].fits) {
            REQUIRE(status == KEYLESS_OK, "sum %zu, rotated by %zu: %s", i / 3, i % 3, error.message);
            assert_int_equal(sum, values[0] + values[1] + values[2]);
        } else {
            assert_failure(status, &error, KEYLESS_ERROR_RANGE);
            assert_string_equal(error.key, "7");
        }
    }
}

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static void floats_are_summed_as_floats(void **state) {
    uint64_t values[] = {bits_of(0.5), bits_of(-2), bits_of(0.25)}, sum = 0;
    ASSERT_OK(try_sum(state, KEYLESS_VALUE_FLOAT, values, &sum, &error));
    assert_int_equal(sum, bits_of(-1.25));
}

/* Each addition rounds, so a sum in the order of arrival would vary. */
static void a_sum_of_floats_is_the_same_with_any_threads(void **state) {
    keyless_options options = case_of(state)->options;
    options.value_type = KEYLESS_VALUE_FLOAT;
    options.on_duplicate = KEYLESS_DUPLICATE_SUM;
    records set = make_records(&options, 0, 200000);
    for (size_t i = 0; i < set.count; i++) set_record(&set, i, i % 10, bits_of(1 / (double)(1 + value_of(i))));
    keyless_table *expected = build(&options, &set);
    feed input = {.set = &set, .batch_size = 100, .threads = 4};
    assert_same_and_free(build_from_source(&options, source_of(&input, false)), expected);
    keyless_free(expected);
    free_records(&set);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(a_few_repeats_give_the_table_of_the_merged_records, EVERY_CASE),
        PROMISE(repeats_among_many_keys_give_the_table_of_the_merged_records, LEADING),
        PROMISE(one_key_a_million_times_counts_once, LEADING),
        PROMISE(one_key_a_million_times_counts_once, FOR_SKEW | INT_KEYS),
        PROMISE(a_conflict_names_the_key_and_both_places, NOT_FILTERS | LEADING),
        PROMISE(a_conflict_names_the_key_and_both_places, FOR_SKEW | INT_KEYS),
        PROMISE(a_conflict_in_spent_input_says_only_what_is_known, NOT_FILTERS),
        PROMISE(a_conflict_passes_over_repeats_that_agree, MAPS | INT_KEYS),
        PROMISE(a_long_or_unprintable_key_fits_in_one_line, NOT_FILTERS | TEXT_KEYS),
        PROMISE(places_decide_the_order_and_not_arrival, MAPS),
        PROMISE(string_values_follow_the_rules_and_losers_are_not_stored, MAPS | IMMUTABLE),
        PROMISE(a_sum_is_exact_or_an_error_in_any_order, MAPS | INT_KEYS),
        PROMISE(floats_are_summed_as_floats, MAPS | INT_KEYS),
        PROMISE(a_sum_of_floats_is_the_same_with_any_threads, MAPS | LEADING),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
