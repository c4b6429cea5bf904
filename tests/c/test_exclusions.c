/* A filter calls every member present and every excluded key absent, and other keys meet its fp-rate. */
#include <math.h>

#include "support/tables.h"

#define FIRST_EXCLUDED (FIRST_STRANGER / 2)

static keyless_options excluding(keyless_key_type key_type, double fp_rate) {
    return (keyless_options){.size = sizeof(keyless_options),
                             .kind = KEYLESS_FILTER,
                             .key_type = key_type,
                             .fp_rate = fp_rate,
                             .has_exclusions = true};
}

static void assert_separates(const keyless_table *table, const records *members) {
    assert_true(keyless_describe(table)->has_exclusions);
    assert_holds(table, members);
    assert_int_equal(count_false_positives(table, members->excluded), 0);
}

static void assert_every_rate_works(keyless_key_type key_type, size_t member_count, size_t excluded_count) {
    static const int checks[] = {0, 1, 8, 32};
    keyless_options options = excluding(key_type, 1);
    records members = make_records(&options, 0, member_count),
            excluded = make_records(&options, FIRST_EXCLUDED, excluded_count);
    records strangers = make_records(&options, FIRST_STRANGER, 30000);
    members.excluded = &excluded;
    for (size_t i = 0; i < COUNT(checks); i++) {
        options.fp_rate = ldexp(1, -checks[i]);
        keyless_table *table = build(&options, &members);
        assert_separates(table, &members);
        assert_false_positive_rate(table, &strangers, checks[i]);
        keyless_free(table);
    }
    free_records(&members);
    free_records(&excluded);
    free_records(&strangers);
}

static void both_sets_are_exact_at_every_ratio_and_rate(void **state) {
    (void)state;
    static const size_t ratios[][2] = {{1000, 1}, {1, 1000}, {1, 1}, {1, 0}, {0, 1}, {1, 100}};
    for (size_t i = 0; i < COUNT(ratios); i++) {
        size_t scale = 300000 / (ratios[i][0] + ratios[i][1]); /* two parts */
        assert_every_rate_works(KEYLESS_KEY_TEXT, ratios[i][0], ratios[i][1]);
        assert_every_rate_works(KEYLESS_KEY_INT, ratios[i][0] * scale, ratios[i][1] * scale);
    }
}

static void a_key_in_both_is_named_or_follows_the_rule(void **state) {
    (void)state;
    enum { KEYS = 5000 };
    keyless_options options = excluding(KEYLESS_KEY_TEXT, 0x1p-8);
    records members = make_records(&options, 0, KEYS), excluded = make_records(&options, FIRST_EXCLUDED, KEYS);
    members.excluded = &excluded;
    members.keys_bytes[KEYS - 1] = excluded.keys_bytes[KEYS - 1] = (keyless_bytes){"ada", 3};
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(try_build(&options, &members, &table, &error), &error, KEYLESS_ERROR_DUPLICATE);
    assert_mentions(error.message, "\"ada\" is both included and excluded");
    assert_int_equal(error.places[0], KEYS - 1);
    assert_int_equal(error.places[1], 2 * KEYS - 1);

    for (int last = 0; last < 2; last++) {
        options.on_duplicate = last ? KEYLESS_DUPLICATE_LAST : KEYLESS_DUPLICATE_FIRST;
        members.count = excluded.count = KEYS;
        table = build(&options, &members);
        (last ? &members : &excluded)->count--;
        assert_separates(table, &members);
        assert_same_and_free(build(&options, &members), table);
        keyless_free(table);
    }
    free_records(&members);
    free_records(&excluded);
}

static void a_repeat_within_either_set_counts_once(void **state) {
    (void)state;
    keyless_options options = excluding(KEYLESS_KEY_INT, 1);
    records members = make_records(&options, 0, 100), excluded = make_records(&options, FIRST_EXCLUDED, 50000);
    members.excluded = &excluded;
    for (int is_excluded = 0; is_excluded < 2; is_excluded++) {
        records *set = is_excluded ? &excluded : &members;
        set->keys_u64[set->count - 1] = set->keys_u64[0];
        keyless_table *table = build(&options, &members);
        set->count--;
        assert_separates(table, &members);
        assert_same_and_free(build(&options, &members), table);
        keyless_free(table);
    }
    free_records(&members);
    free_records(&excluded);
}

static void a_large_universe_is_small_and_the_same_however_it_is_built(void **state) {
    (void)state;
    enum { UNIVERSE = 2200000, MEMBERS = UNIVERSE / 1000 * 14 };
    keyless_options options = excluding(KEYLESS_KEY_INT, 1);
    records members = make_records(&options, 0, MEMBERS),
            excluded = make_records(&options, FIRST_EXCLUDED, UNIVERSE - MEMBERS);
    members.excluded = &excluded;
    keyless_table *table = build(&options, &members);
    assert_separates(table, &members);
    assert_in_range(8 * keyless_size_bytes(table), UNIVERSE / 10, UNIVERSE / 8);
    assert_same_bytes_every_way(options, &members, 32 << 20, table);
    keyless_free(table);
    free_records(&members);
    free_records(&excluded);
}

static void excluded_keys_need_the_option(void **state) {
    (void)state;
    keyless_options options = excluding(KEYLESS_KEY_INT, 0.5);
    options.has_exclusions = false;
    records excluded = make_records(&options, 0, 1);
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(try_build(&options, &(records){.excluded = &excluded}, &table, &error), &error,
                   KEYLESS_ERROR_ARGUMENT);
    assert_mentions(error.message, "has_exclusions");
    free_records(&excluded);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(both_sets_are_exact_at_every_ratio_and_rate, ONCE),
        PROMISE(a_key_in_both_is_named_or_follows_the_rule, ONCE),
        PROMISE(a_repeat_within_either_set_counts_once, ONCE),
        PROMISE(a_large_universe_is_small_and_the_same_however_it_is_built, ONCE),
        PROMISE(excluded_keys_need_the_option, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
