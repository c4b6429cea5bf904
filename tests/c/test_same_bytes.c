/* The same records and options give the same bytes, however the build is run. */
#include "support/files.h"
#include "support/tables.h"

static void check_thread_counts(keyless_options options, sample *expected);

/* Checks one way to build against the plain one, with no keys, a few, one part and several. */
static void for_each_size(void **state, void (*check)(keyless_options options, sample *expected)) {
    static const size_t sizes[] = {0, 1, 3, 457, 20000, MANY_KEYS};
    keyless_options options = case_of(state)->options;
    options.threads = 1;
    /* Where tests are small, the thread counts alone take many keys with every method. */
    bool takes_many = case_of(state)->leading;
    if (TESTS_SMALL) takes_many &= options.key_type == KEYLESS_KEY_INT;
    if (TESTS_SMALL && check != check_thread_counts) takes_many &= options.method == KEYLESS_METHOD_SWEEP;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        if (sizes[i] == MANY_KEYS && !takes_many) continue;
        sample expected = make_sample(&options, sizes[i]);
        check(case_of(state)->options, &expected);
        free_sample(&expected);
    }
}

static void check_thread_counts(keyless_options options, sample *expected) {
    static const unsigned counts[] = {0, 2, 3, 32};
    for (size_t i = 0; i < COUNT(counts); i++) {
        options.threads = counts[i];
        assert_same_and_free(build(&options, &expected->set), expected->table);
    }
    /* A short array is built on one thread whatever the options say. A source of unknown length is not. */
    if (expected->set.count < MANY_KEYS)
        assert_same_and_free(
            build_from_source(&options,
                              source_of(&(feed){.set = &expected->set, .batch_size = 10, .threads = 4}, false)),
            expected->table);
}

static void any_thread_count_gives_the_same_bytes(void **state) { for_each_size(state, check_thread_counts); }

static void check_portable_path(keyless_options options, sample *expected) {
    sample portable = make_portable_sample(&options, expected->set.count);
    assert_true(same_bytes(portable.table, expected->table));
    free_sample(&portable);
}

static void every_cpu_path_gives_the_same_bytes(void **state) { for_each_size(state, check_portable_path); }

static void check_batch_splits(keyless_options options, sample *expected) {
    feed feeds[] = {{.batch_size = 1}, {.batch_size = MANY_KEYS}, {.batch_size = 333, .threads = 5}};
    for (size_t i = 0; i < COUNT(feeds); i++) {
        keyless_table *table = NULL;
        keyless_output output = {.table = &table};
        feeds[i].set = &expected->set;
        ASSERT_OK(try_stream(&options, &feeds[i], &output, &error));
        assert_int_equal(output.records, expected->set.count);
        assert_same_and_free(table, expected->table);
    }
}

static void any_split_into_batches_gives_the_same_bytes(void **state) { for_each_size(state, check_batch_splits); }

static void check_record_order(keyless_options options, sample *expected) {
    const uint64_t stride = 1000003; /* a prime above every size, so that it steps through all the ids */
    records *set = &expected->set;
    for (size_t i = 0; i < set->count; i++) {
        uint64_t id = (i + 1) * stride % set->count;
        set_record(set, i, id, value_of(id));
    }
    assert_same_and_free(build(&options, set), expected->table);
}

static void any_record_order_gives_the_same_bytes(void **state) { for_each_size(state, check_record_order); }

static void check_sources(keyless_options options, sample *expected) {
    const uint64_t hints[] = {0, 1, expected->set.count, 50 * expected->set.count};
    for (size_t i = 0; i < COUNT(hints); i++) {
        feed input = {.set = &expected->set, .threads = i < 2 ? 1 : 3};
        keyless_source source = source_of(&input, i % 2);
        source.expected = hints[i];
        assert_same_and_free(build_from_source(&options, source), expected->table);
    }
}

static void a_source_with_any_estimate_gives_the_same_bytes(void **state) { for_each_size(state, check_sources); }

static void check_file_output(keyless_options options, sample *expected) {
    ASSERT_OK(try_stream(&options, &(feed){.set = &expected->set}, &(keyless_output){.path = "table.kl"}, &error));
    assert_file_holds("table.kl", expected->table);
}

static void a_build_into_a_file_gives_the_same_bytes(void **state) { for_each_size(state, check_file_output); }

static void check_rules(keyless_options options, sample *expected) {
    for (options.on_duplicate = KEYLESS_DUPLICATE_FIRST; options.on_duplicate <= KEYLESS_DUPLICATE_LAST;
         options.on_duplicate++)
        assert_same_and_free(build(&options, &expected->set), expected->table);
}

static void a_rule_for_repeats_changes_nothing_without_them(void **state) { for_each_size(state, check_rules); }

static void string_values_give_the_same_bytes_in_any_order(void **state) {
    enum { KEYS = 30000, STRINGS = 5000 };
    keyless_options options = case_of(state)->options;
    options.value_type = KEYLESS_VALUE_TEXT;
    records texts = make_records(&(keyless_options){.key_type = KEYLESS_KEY_TEXT}, FIRST_STRANGER, KEYS);
    records set = make_records(&options, 0, KEYS);
    set.strings = texts.keys_bytes;
    for (size_t i = 0; i < KEYS; i++) set_record(&texts, i, i % STRINGS, 0);
    keyless_table *expected = build(&options, &set);

    for (size_t id = 0; id < KEYS; id++) {
        set_record(&set, KEYS - 1 - id, id, 0);
        set_record(&texts, KEYS - 1 - id, id % STRINGS, 0);
    }
    feed input = {.set = &set, .batch_size = 77, .threads = 4};
    assert_same_and_free(build_from_source(&options, source_of(&input, false)), expected);
    keyless_free(expected);
    free_records(&set);
    free_records(&texts);
}

static void another_seed_gives_other_false_positives(void **state) {
    keyless_options options = case_of(state)->options;
    options.fp_rate = 0.5;
    records strangers = make_records(&options, FIRST_STRANGER, 20000);
    answers results[2];
    for (options.seed = 0; options.seed < 2; options.seed++) {
        sample built = make_sample(&options, 1000);
        results[options.seed] = ask(built.table, &strangers);
        free_sample(&built);
    }
    size_t in_both = 0;
    for (size_t i = 0; i < strangers.count; i++) in_both += results[0].found[i] && results[1].found[i];
    assert_binomial(in_both, strangers.count, 0.25);
    free_answers(&results[0]);
    free_answers(&results[1]);
    free_records(&strangers);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(any_thread_count_gives_the_same_bytes, EVERY_CASE),
        PROMISE(every_cpu_path_gives_the_same_bytes, EVERY_CASE),
        PROMISE(any_split_into_batches_gives_the_same_bytes, EVERY_CASE),
        PROMISE(any_record_order_gives_the_same_bytes, EVERY_CASE),
        PROMISE(a_source_with_any_estimate_gives_the_same_bytes, EVERY_CASE),
        PROMISE(a_build_into_a_file_gives_the_same_bytes, EVERY_CASE),
        PROMISE(a_rule_for_repeats_changes_nothing_without_them, EVERY_CASE),
        PROMISE(string_values_give_the_same_bytes_in_any_order, MAPS | IMMUTABLE | ANY_VALUES),
        PROMISE(another_seed_gives_other_false_positives, LEADING),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
