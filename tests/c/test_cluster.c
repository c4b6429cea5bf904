/* The steps of a cluster build give the bytes of a build on one machine, or a clear error. */
#include <stdio.h>
#include <string.h>

#include "support/cluster.h"

static void assert_cluster_agrees(const keyless_options *options, const records *set, const cluster *layouts,
                                  size_t count) {
    keyless_table *expected = build_from_source(options, source_of(&(feed){.set = set}, true)), *table;
    for (size_t i = 0; i < count; i++) {
        keyless_output output = {.table = &table};
        ASSERT_OK(try_cluster(options, set, layouts[i], &output, &error));
        assert_int_equal(output.records, set->count);
        assert_same_and_free(table, expected);
    }
    keyless_free(expected);
}

static const cluster few_layouts[] = {{.shares = 3}, {8, .solving_shares = 2}};
enum { LAYOUTS = TESTS_SMALL ? 1 : COUNT(few_layouts) };

static void small_tables_are_the_same_with_more_shares_than_parts(void **state) {
    static const size_t sizes[] = {0, 1, 2, 457, 16385};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        records set = make_records(&case_of(state)->options, 0, sizes[i]);
        assert_cluster_agrees(&case_of(state)->options, &set,
                              (cluster[]){{.shares = 1}, {.shares = 5}, {32, .solving_shares = 1}}, 3);
        free_records(&set);
    }
}

static void tables_of_several_parts_are_the_same(void **state) {
    const keyless_options *options = &case_of(state)->options;
    records set = make_records(options, 0, options->method == KEYLESS_METHOD_PEEL ? 1100000 : MANY_KEYS);
    assert_cluster_agrees(options, &set, few_layouts, LAYOUTS);
    free_records(&set);
}

static void shares_spill_within_their_budget(void **state) {
    keyless_options options = case_of(state)->options;
    options.memory = 24 << 20;
    records set = make_records(&options, 0, 6000000);
    assert_cluster_agrees(&options, &set, &(cluster){.shares = 2}, 1);
    options.no_spill = true;
    keyless_error error;
    assert_failure(try_cluster(&options, &set, (cluster){.shares = 2}, &(keyless_output){.path = "t.kl"}, &error),
                   &error, KEYLESS_ERROR_MEMORY);
    free_records(&set);
}

static keyless_options automatic(keyless_kind kind, double fp_rate) {
    return (keyless_options){sizeof(keyless_options), kind, .key_type = KEYLESS_KEY_TEXT, .fp_rate = fp_rate};
}

static void skewed_values_and_exclusions_get_the_same_code(void **state) {
    (void)state;
    keyless_options options = automatic(KEYLESS_MAP, 1);
    records set = make_records(&options, 0, MANY_KEYS);
    for (size_t i = 0; i < set.count; i++) set.values[i] = (uint64_t)__builtin_ctzll(scramble(i + 1)) * 1000;
    assert_cluster_agrees(&options, &set, few_layouts, LAYOUTS);
    free_records(&set);

    options = automatic(KEYLESS_FILTER, 1);
    options.has_exclusions = true;
    records others = make_records(&options, FIRST_STRANGER, 300000);
    for (size_t members = 0; members <= 5000; members += 5000) {
        set = make_records(&options, 0, members);
        set.excluded = &others;
        assert_cluster_agrees(&options, &set, few_layouts, LAYOUTS);
        free_records(&set);
    }
    free_records(&others);
}

static void repeats_and_string_values_are_merged_across_machines(void **state) {
    (void)state;
    enum { RECORDS = TESTS_SMALL ? 110000 : 400000, KEYS = RECORDS / 4 * 3 + 1, WORDS = 5000, LONG = 300000 };
    char *text = allocate(LONG, 1);
    keyless_bytes *strings = allocate(RECORDS, sizeof *strings);
    for (size_t i = 0; i < LONG; i++) text[i] = (char)('a' + scramble(i) % 26);
    for (size_t i = 0; i < RECORDS; i++)
        strings[i] = (keyless_bytes){text + (i % 16 ? 0 : scramble(i) % WORDS), i % 100000 == 1 ? LONG
                                                                                : i % 16        ? 0
                                                                                                : 9};
    for (keyless_on_duplicate rule = KEYLESS_DUPLICATE_FIRST; rule <= KEYLESS_DUPLICATE_SUM; rule++) {
        keyless_options options = automatic(KEYLESS_MAP, rule == KEYLESS_DUPLICATE_FIRST ? 1 : 0);
        records set = make_records(&options, 0, RECORDS);
        for (size_t i = 0; i < RECORDS; i++) set_record(&set, i, i % KEYS, i);
        options.on_duplicate = rule;
        if (rule != KEYLESS_DUPLICATE_SUM) {
            options.value_type = KEYLESS_VALUE_TEXT;
            set.strings = strings;
        }
        assert_cluster_agrees(&options, &set, few_layouts + rule % 2 * (COUNT(few_layouts) - LAYOUTS), LAYOUTS);
        free_records(&set);
    }
    free(strings);
    free(text);
}

static void a_key_repeated_on_two_machines_is_named_with_its_places(void **state) {
    const keyless_options *options = &case_of(state)->options;
    records set = make_records(options, 0, 5000);
    set_record(&set, 4321, 7, value_of(7) ^ 1);
    keyless_table *table;
    keyless_error alone, error;
    assert_int_equal(try_build(options, &set, &table, &alone), KEYLESS_ERROR_DUPLICATE);
    assert_failure(try_cluster(options, &set, (cluster){.shares = 3}, &(keyless_output){.table = &table}, &error),
                   &error, KEYLESS_ERROR_DUPLICATE);
    assert_string_equal(error.message, alone.message);
    assert_mentions(error.message, "records 7 and 4321");
    free_records(&set);
}

static void two_values_at_one_place_are_a_conflict(void **state) {
    (void)state;
    const keyless_options options = {sizeof options, KEYLESS_MAP, .key_type = KEYLESS_KEY_INT,
                                     .on_duplicate = KEYLESS_DUPLICATE_LAST};
    const keyless_batch batch = {2, (uint64_t[]){7, 7}, .values_u64 = (uint64_t[]){1, 2}, .places = (uint64_t[]){5, 5}};
    keyless_builder *builder;
    ASSERT_OK(keyless_builder_new(&options, &builder, &error));
    ASSERT_OK(keyless_builder_add(builder, &batch, &error));
    keyless_error error;
    assert_failure(keyless_builder_finish(builder, &(keyless_output){.path = "t.kl"}, &error), &error,
                   KEYLESS_ERROR_DUPLICATE);
    assert_mentions(error.message, "key 7 has two values; they tie");
    keyless_builder_free(builder);
}

static void a_tie_at_a_place_that_loses_is_no_conflict(void **state) {
    (void)state;
    const keyless_options options = {sizeof options, KEYLESS_MAP, .key_type = KEYLESS_KEY_INT,
                                     .on_duplicate = KEYLESS_DUPLICATE_LAST};
    const uint64_t values[] = {1, 2, 3, 1, 2}, places[] = {5, 5, 6, 5, 5};
    for (size_t first = 0; first < 3; first++) {
        const keyless_batch batch = {3, (uint64_t[]){7, 7, 7}, .values_u64 = values + first, .places = places + first};
        keyless_builder *builder;
        keyless_table *table;
        uint64_t value;
        ASSERT_OK(keyless_builder_new(&options, &builder, &error));
        ASSERT_OK(keyless_builder_add(builder, &batch, &error));
        ASSERT_OK(keyless_builder_finish(builder, &(keyless_output){.table = &table}, &error));
        assert_true(keyless_get_u64(table, 7, &value));
        assert_int_equal(value, 3);
        keyless_free(table);
        keyless_builder_free(builder);
    }
}

static keyless_status add_to_share(void *share, uint32_t index, keyless_bytes parcel, keyless_error *error) {
    (void)index;
    return keyless_share_add(share, parcel, error);
}

static void many_threads_route_to_many_shares_within_the_budget(void **state) {
    keyless_options options = case_of(state)->options;
    records set = make_records(&options, 0, MANY_KEYS);
    keyless_share *share;
    ASSERT_OK(keyless_share_new(&options, 0, 1, 0, &share, &error));
    options.threads = 8;
    options.memory = 64 << 20;
    feed input = {&set, .batch_size = MANY_KEYS};
    const keyless_source source = source_of(&input, false);
    ASSERT_OK(keyless_route(&options, &source, 100000, add_to_share, share, &error));
    keyless_share_free(share);
    free_records(&set);
}

static void the_plan_of_an_empty_table_refuses_records_and_late_surveys(void **state) {
    const keyless_options *options = &case_of(state)->options;
    keyless_share *share;
    keyless_assembler *assembler;
    keyless_bytes survey, plan;
    ASSERT_OK(keyless_share_new(options, 0, 1, 0, &share, &error));
    ASSERT_OK(keyless_share_survey(share, &survey, &error));
    ASSERT_OK(keyless_assembler_new(options, &assembler, &error));
    ASSERT_OK(keyless_assembler_add(assembler, survey, &error));
    ASSERT_OK(keyless_assembler_plan(assembler, &plan, &(uint64_t){0}, &error));

    keyless_share *filled;
    records set = make_records(options, 0, 10);
    feed input = {.set = &set};
    const keyless_source source = source_of(&input, false);
    ASSERT_OK(keyless_share_new(options, 0, 1, 0, &filled, &error));
    ASSERT_OK(keyless_route(options, &source, 1, add_to_share, filled, &error));
    keyless_error error;
    assert_failure(keyless_share_solve(filled, plan, &error), &error, KEYLESS_ERROR_IO);

    assert_failure(keyless_assembler_add(assembler, survey, &error), &error, KEYLESS_ERROR_ARGUMENT);
    assert_failure(keyless_assembler_plan(assembler, &plan, &(uint64_t){0}, &error), &error, KEYLESS_ERROR_ARGUMENT);
    assert_int_equal(plan.size, 0);
    keyless_assembler_free(assembler);
    keyless_share_free(filled);
    keyless_share_free(share);
    free_records(&set);
}

static void a_message_that_is_damaged_lost_or_repeated_fails_the_build(void **state) {
    const keyless_options *options = &case_of(state)->options;
    records set = make_records(options, 0, 20000);
    for (cluster_fault fault = DAMAGED_PARCEL; fault <= PIECE_REPEATED; fault++) {
        keyless_error error;
        assert_failure(try_cluster(options, &set, (cluster){4, 2, fault}, &(keyless_output){.path = "t.kl"}, &error),
                       &error,
                       fault == DAMAGED_PARCEL               ? KEYLESS_ERROR_FORMAT
                       : fault == PARCEL_LOST_BEFORE_SOLVING ? KEYLESS_ERROR_IO
                                                             : KEYLESS_ERROR_ARGUMENT);
        assert_null(fopen("t.kl", "r"));
    }
    free_records(&set);
}

static void methods_for_one_machine_and_other_options_are_refused(void **state) {
    keyless_options options = case_of(state)->options;
    keyless_share *share;
    keyless_assembler *assembler;
    keyless_bytes survey;
    ASSERT_OK(keyless_share_new(&options, 0, 1, 0, &share, &error));
    ASSERT_OK(keyless_share_survey(share, &survey, &error));
    options.seed++;
    ASSERT_OK(keyless_assembler_new(&options, &assembler, &error));
    keyless_error error;
    assert_failure(keyless_assembler_add(assembler, survey, &error), &error, KEYLESS_ERROR_FORMAT);
    keyless_assembler_free(assembler);
    keyless_share_free(share);
    assert_failure(keyless_share_new(&options, 2, 2, 0, &share, &error), &error, KEYLESS_ERROR_ARGUMENT);
    options.method = KEYLESS_METHOD_BBHASH;
    assert_failure(keyless_assembler_new(&options, &assembler, &error), &error, KEYLESS_ERROR_ARGUMENT);
    assert_mentions(error.message, "one machine");
}

int main(int argc, char **argv) {
    const promise promises[] = {
        PROMISE(small_tables_are_the_same_with_more_shares_than_parts, CLUSTERED | (TESTS_SMALL ? LEADING : 0)),
        PROMISE(tables_of_several_parts_are_the_same, CLUSTERED | LEADING),
        PROMISE(shares_spill_within_their_budget, ONCE),
        PROMISE(skewed_values_and_exclusions_get_the_same_code, ONCE),
        PROMISE(repeats_and_string_values_are_merged_across_machines, ONCE),
        PROMISE(a_key_repeated_on_two_machines_is_named_with_its_places, CLUSTERED | NOT_FILTERS),
        PROMISE(two_values_at_one_place_are_a_conflict, ONCE),
        PROMISE(a_tie_at_a_place_that_loses_is_no_conflict, ONCE),
        PROMISE(many_threads_route_to_many_shares_within_the_budget, ONCE),
        PROMISE(the_plan_of_an_empty_table_refuses_records_and_late_surveys, ONCE),
        PROMISE(a_message_that_is_damaged_lost_or_repeated_fails_the_build, CLUSTERED | LEADING),
        PROMISE(methods_for_one_machine_and_other_options_are_refused, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
