/* Keys that were not in the build are present at the stated rate, and no more often when they resemble members. */
#include <math.h>

#include "support/tables.h"

static void assert_rate_for_random_keys(const keyless_options *options, size_t members, unsigned check_bits) {
    sample built = make_sample(options, members);
    records strangers = make_records(options, FIRST_STRANGER, 100000);
    assert_int_equal(keyless_describe(built.table)->check_bits, check_bits);
    assert_false_positive_rate(built.table, &strangers, check_bits);
    free_records(&strangers);
    free_sample(&built);
}

static void other_keys_are_present_at_the_stated_rate(void **state) {
    const test_case *subject = case_of(state);
    for (size_t members = 1; members <= 100000; members *= 10)
        assert_rate_for_random_keys(&subject->options, members, subject->check_bits);
}

/* Distinct keys that each differ from a member in one byte. */
static records make_near_misses(const keyless_options *options, size_t members) {
    enum { BYTES = 8, CHANGES = 127, MOST = 200000 };
    size_t possible = members * BYTES * CHANGES;
    records misses = make_records(options, 0, possible < MOST ? possible : MOST);
    size_t used = misses.count / (BYTES * 4) < members ? misses.count / (BYTES * 4) : members;
    for (size_t i = 0; i < misses.count; i++) {
        size_t byte = i % BYTES, id = i / BYTES % used;
        uint64_t change = 1 + i / BYTES / used;
        set_record(&misses, i, id, 0);
        if (misses.keys_u64) misses.keys_u64[i] ^= change << (8 * byte);
        if (misses.text) misses.text[i * MAX_TEXT_KEY + byte] ^= (char)change;
    }
    return misses;
}

static void assert_rate_for_near_misses(const test_case *subject, size_t members) {
    sample built = make_sample(&subject->options, members);
    records misses = make_near_misses(&subject->options, members);
    assert_false_positive_rate(built.table, &misses, subject->check_bits);
    free_records(&misses);
    free_sample(&built);
}

static void near_misses_are_present_at_the_stated_rate(void **state) {
    assert_rate_for_near_misses(case_of(state), 10);
    assert_rate_for_near_misses(case_of(state), 1000);
}

static void near_misses_of_ten_million_keys_are_present_at_the_stated_rate(void **state) {
    assert_rate_for_near_misses(case_of(state), TESTS_SMALL ? 1000000 : 10000000);
}

static void assert_every_rate_is_met(keyless_options options, size_t members) {
    records set = make_records(&options, 0, members), misses = make_near_misses(&options, members);
    records strangers = make_records(&options, FIRST_STRANGER, 50000);
    for (unsigned bits = 1; bits <= 64; bits += TESTS_SMALL ? 7 : 1) {
        options.fp_rate = ldexp(1, -(int)bits);
        keyless_table *table = build(&options, &set);
        assert_int_equal(keyless_describe(table)->check_bits, bits);
        assert_holds(table, &set);
        assert_false_positive_rate(table, &strangers, bits);
        assert_false_positive_rate(table, &misses, bits);
        keyless_free(table);
    }
    free_records(&set);
    free_records(&misses);
    free_records(&strangers);
}

static void every_rate_is_met_on_tiny_and_large_sets(void **state) {
    assert_every_rate_is_met(case_of(state)->options, 3);
    assert_every_rate_is_met(case_of(state)->options, 30000);
}

/* Each table is viewed in a buffer of its exact size, so that AddressSanitizer sees a read past its end. */
static void other_keys_stay_in_bounds_on_many_small_tables(void **state) {
    enum { TABLES = TESTS_SMALL ? 200 : 500, QUERIES = 200 };
    keyless_options options = case_of(state)->options;
    records strangers = make_records(&options, FIRST_STRANGER, QUERIES);
    size_t hits = 0;
    for (options.seed = 0; options.seed < TABLES; options.seed++) {
        sample built = make_sample(&options, 1 + options.seed % 100);
        uint8_t *bytes = serialize(built.table);
        keyless_table *view = NULL;
        ASSERT_OK(keyless_view(bytes, keyless_size_bytes(built.table), 0, &view, &error));
        hits += count_false_positives(view, &strangers);
        keyless_free(view);
        free(bytes);
        free_sample(&built);
    }
    assert_hits_meet_rate(&options, hits, TABLES * QUERIES, case_of(state)->check_bits);
    free_records(&strangers);
}

/* With unused cells at zero, every small table would pass the few keys whose check bits are zero. */
static void small_tables_of_one_seed_err_on_different_keys(void **state) {
    enum { TABLES = 300, QUERIES = 2000, MOST_HITS = 14 }; /* chance exceeds that once in 10^8 runs */
    keyless_options options = case_of(state)->options;
    options.fp_rate = 0x1p-8;
    records queries = make_records(&options, FIRST_STRANGER, QUERIES);
    for (size_t members = 1; members <= 100; members *= 10) {
        unsigned hits[QUERIES] = {0};
        for (size_t i = 0; i < TABLES; i++) {
            records set = make_records(&options, i * members, members);
            keyless_table *table = build(&options, &set);
            answers result = ask(table, &queries);
            for (size_t j = 0; j < QUERIES; j++) assert_in_range(hits[j] += result.found[j], 0, MOST_HITS);
            free_answers(&result);
            keyless_free(table);
            free_records(&set);
        }
    }
    free_records(&queries);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(other_keys_are_present_at_the_stated_rate, EVERY_CASE),
        PROMISE(every_rate_is_met_on_tiny_and_large_sets, LEADING),
        PROMISE(every_rate_is_met_on_tiny_and_large_sets, MUTABLE),
        PROMISE(near_misses_are_present_at_the_stated_rate, CHECKED),
        PROMISE(near_misses_of_ten_million_keys_are_present_at_the_stated_rate, CHECKED | LEADING | INT_KEYS),
#if !TESTS_SMALL
        PROMISE(near_misses_of_ten_million_keys_are_present_at_the_stated_rate, CHECKED | LEADING | TEXT_KEYS | MAPS),
        PROMISE(near_misses_of_ten_million_keys_are_present_at_the_stated_rate, FOR_SKEW | ANY_VALUES | INT_KEYS),
#endif
        PROMISE(small_tables_of_one_seed_err_on_different_keys, LEADING),
        PROMISE(small_tables_of_one_seed_err_on_different_keys, FOR_SKEW | INT_KEYS),
        PROMISE(other_keys_stay_in_bounds_on_many_small_tables, EVERY_CASE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
