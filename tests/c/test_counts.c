/* Counting records, count limits, the histogram, and dropping keys of two values, each against a plain model. */
#include <string.h>

#include "support/cluster.h"

enum { MOST_RECORDS = 700, FEW_KEYS = 3000 };

/* Most keys come one to four times, and a few come hundreds of times. */
static uint64_t count_of(uint64_t id) { return id % 997 == 5 ? 250 + id % 450 : 1 + scramble(id + 1) % 4; }

/* Every third key's last record has another value than its first. */
static bool is_ambiguous(uint64_t id) { return id % 3 == 0 && count_of(id) > 1; }

static records make_repeats(const keyless_options *options, size_t keys) {
    size_t total = 0;
    for (uint64_t id = 0; id < keys; id++) total += count_of(id);
    records set = make_records(options, 0, total);
    total = 0;
    for (uint64_t id = 0; id < keys; id++)
        for (uint64_t i = 1; i <= count_of(id); i++) {
            const bool differs =
                options->on_duplicate == KEYLESS_DUPLICATE_DROP && is_ambiguous(id) && i == count_of(id);
            set_record(&set, total++, id, value_of(id) ^ differs);
        }
    if (options->counts_records) {
        free(set.values);
        set.values = NULL;
    }
    return set;
}

/* The table that the records which should be kept give, with none of the options under test. */
static keyless_table *build_model(const keyless_options *options, size_t keys) {
    keyless_options plain = *options;
    plain.counts_records = false;
    plain.min_count = plain.max_count = 0;
    plain.histogram = NULL;
    plain.on_duplicate = options->counts_records ? KEYLESS_DUPLICATE_SUM : KEYLESS_DUPLICATE_ERROR;
    records set = make_records(&plain, 0, keys);
    set.count = 0;
    for (uint64_t id = 0; id < keys; id++) {
        const uint64_t count = count_of(id);
        if (count < options->min_count || (options->max_count && count > options->max_count)) continue;
        if (options->on_duplicate == KEYLESS_DUPLICATE_DROP && is_ambiguous(id)) continue;
        set_record(&set, set.count++, id, options->counts_records ? count : value_of(id));
    }
    keyless_table *table = build(&plain, &set);
    free_records(&set);
    return table;
}

typedef struct histogram {
    uint64_t keys[MOST_RECORDS], last_count;
} histogram;

static void note_bar(void *context, uint64_t count, uint64_t keys) {
    histogram *bars = context;
    REQUIRE(count > bars->last_count && count < MOST_RECORDS && keys, "a bar is empty or out of order");
    bars->keys[count] = keys;
    bars->last_count = count;
}

/* Leaves the histogram empty again. */
static void assert_histogram(histogram *bars, size_t keys) {
    histogram expected = {0};
    for (uint64_t id = 0; id < keys; id++) expected.keys[count_of(id)]++;
    assert_memory_equal(bars->keys, expected.keys, sizeof expected.keys);
    *bars = (histogram){0};
}

static void assert_follows_model(keyless_options options, size_t keys) {
    records set = make_repeats(&options, keys);
    keyless_table *expected = build_model(&options, keys);
    assert_same_and_free(build(&options, &set), expected);
    histogram bars = {0};
    options.histogram = note_bar;
    options.histogram_context = &bars;
    assert_same_and_free(build_from_source(&options, source_of(&(feed){.set = &set, .threads = 3}, false)), expected);
    assert_histogram(&bars, keys);
    keyless_free(expected);
    free_records(&set);
}

static void limits_keep_the_keys_within_them(void **state) {
    static const uint64_t limits[][2] = {{1, 0}, {2, 0}, {0, 1}, {3, 300}, {256, 0}, {MOST_RECORDS, 0}};
    keyless_options options = case_of(state)->options;
    for (size_t i = 0; i < COUNT(limits); i++) {
        options.min_count = limits[i][0];
        options.max_count = limits[i][1];
        assert_follows_model(options, FEW_KEYS);
    }
}

static void a_map_counts_its_records(void **state) {
    keyless_options options = case_of(state)->options;
    options.counts_records = true;
    options.value_bits = 0;
    assert_follows_model(options, 1);
    assert_follows_model(options, FEW_KEYS);
    options.min_count = 2;
    assert_follows_model(options, FEW_KEYS);
}

static void keys_of_two_values_are_dropped(void **state) {
    keyless_options options = case_of(state)->options;
    options.on_duplicate = KEYLESS_DUPLICATE_DROP;
    assert_follows_model(options, FEW_KEYS);
    options.max_count = 3;
    assert_follows_model(options, FEW_KEYS);
}

static keyless_options counting(keyless_key_type type) {
    return (keyless_options){sizeof(keyless_options), KEYLESS_MAP, .key_type = type, .counts_records = true};
}

static void counts_are_the_same_in_any_memory_and_on_a_cluster(void **state) {
    (void)state;
    const size_t keys = TESTS_SMALL ? MANY_KEYS / 4 : MANY_KEYS;
    for (int variant = 0; variant < 4; variant++) {
        keyless_options options = counting(variant % 2 ? KEYLESS_KEY_TEXT : KEYLESS_KEY_INT);
        options.min_count = variant < 2 ? 0 : 4;
        records set = make_repeats(&options, keys);
        keyless_table *expected = build_model(&options, keys), *table;
        assert_same_bytes_every_way(options, &set, 48 << 20, expected);
        histogram bars = {0};
        options.histogram = note_bar;
        options.histogram_context = &bars;
        const cluster layout = {4, .solving_shares = variant % 2 ? 2 : 0};
        ASSERT_OK(try_cluster(&options, &set, layout, &(keyless_output){.table = &table}, &error));
        assert_same_and_free(table, expected);
        assert_histogram(&bars, keys);
        keyless_free(expected);
        free_records(&set);
    }
}

static void assert_refused(keyless_options options, const uint64_t *values, const char *reason) {
    keyless_table *table;
    keyless_error error;
    assert_failure(keyless_build_u64(&options, &(uint64_t){7}, values, 1, &table, &error), &error,
                   KEYLESS_ERROR_ARGUMENT);
    assert_mentions(error.message, reason);
}

static void options_that_contradict_counting_are_refused(void **state) {
    (void)state;
    keyless_options options = counting(KEYLESS_KEY_INT);
    assert_refused(options, &(uint64_t){1}, "takes no values");
    options.on_duplicate = KEYLESS_DUPLICATE_LAST;
    assert_refused(options, NULL, "no other rule");
    options = counting(KEYLESS_KEY_INT);
    options.value_type = KEYLESS_VALUE_FLOAT;
    assert_refused(options, NULL, "integer values");
    options = (keyless_options){sizeof options, KEYLESS_FILTER, .min_count = 3, .max_count = 2};
    assert_refused(options, NULL, "no key could be kept");
    options.max_count = 0;
    options.has_exclusions = true;
    assert_refused(options, NULL, "exclusions");
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(limits_keep_the_keys_within_them, EVERY_CASE),
        PROMISE(a_map_counts_its_records, MAPS | ANY_VALUES),
        PROMISE(keys_of_two_values_are_dropped, MAPS),
        PROMISE(counts_are_the_same_in_any_memory_and_on_a_cluster, ONCE),
        PROMISE(options_that_contradict_counting_are_refused, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
