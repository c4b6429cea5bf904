/* Skewed values are exact, and cost about their information. `cascade` takes a few, and refuses the rest. */
#include <math.h>

#include "support/tables.h"

enum { KEYS = 1000000, FEWER_KEYS = 60000, MOST_COUNT = 1 << 20 };

static keyless_options map_by(keyless_method method, double fp_rate) {
    return (keyless_options){.size = sizeof(keyless_options),
                             .kind = KEYLESS_MAP,
                             .method = method,
                             .key_type = KEYLESS_KEY_INT,
                             .fp_rate = fp_rate};
}

/* Turns a uniform number in (0, 1) into a value. */
typedef double distribution(double uniform, double parameter);

static double two_values(double uniform, double share) { return uniform < share; }
static double geometric(double uniform, double ratio) { return 1 + floor(log(uniform) / log(ratio)); }
static double zipf(double uniform, double exponent) { return fmin(pow(uniform, 1 / (1 - exponent)), MOST_COUNT - 1); }
static double flat(double uniform, double values) { return uniform * values; }

static records draw(const keyless_options *options, size_t count, distribution *value, double parameter) {
    records set = make_records(options, 0, count);
    for (size_t i = 0; i < count; i++)
        set.values[i] = (uint64_t)value(ldexp((double)(scramble(~i) >> 12) + 0.5, -52), parameter);
    return set;
}

/* The entropy of the values, in bits per key. */
static double information(const records *set) {
    size_t *counts = allocate(MOST_COUNT, sizeof *counts);
    for (size_t i = 0; i < set->count; i++) counts[set->values[i]]++;
    double bits = 0;
    for (size_t value = 0; value < MOST_COUNT; value++) {
        double share = (double)counts[value] / (double)set->count;
        if (counts[value]) bits -= share * log2(share);
    }
    free(counts);
    return bits;
}

static void assert_near_the_bound(const records *set) {
    keyless_options options = map_by(KEYLESS_METHOD_ENTROPY, 1);
    double bits = 8 * (double)assert_builds(&options, set) / (double)set->count, bound = information(set);
    REQUIRE(bits <= 1.15 * bound + 0.02, "%.4f bits per key for %.4f of information", bits, bound);
}

static void skewed_values_cost_about_their_information(void **state) {
    (void)state;
    static const struct {
        distribution *value;
        double parameter;
    } skews[] = {{two_values, 0.5}, {two_values, 0.2}, {two_values, 0.014}, {two_values, 0.0001}, {two_values, 0},
                 {geometric, 0.5},  {geometric, 0.9},  {zipf, 2},           {zipf, 1.5}};
    keyless_options options = map_by(KEYLESS_METHOD_ENTROPY, 1);
    for (size_t i = 0; i < COUNT(skews); i++) {
        records set = draw(&options, KEYS, skews[i].value, skews[i].parameter);
        assert_near_the_bound(&set);
        free_records(&set);
    }
}

/* An mphf's numbers are all distinct, and grow with the signatures that cut a build into parts. */
static void values_that_follow_the_signatures_cost_no_more(void **state) {
    (void)state;
    keyless_options options = map_by(KEYLESS_METHOD_AUTO, 1);
    options.kind = KEYLESS_MPHF;
    sample mphf = make_sample(&options, KEYS);
    answers numbers = ask(mphf.table, &mphf.set);
    records set = mphf.set;
    set.values = numbers.values;
    assert_near_the_bound(&set);
    for (size_t i = 0; i < KEYS; i++) set.values[i] >>= 16;
    assert_near_the_bound(&set);
    for (size_t i = 0; i < KEYS; i++) set.values[i] = set.values[i] == (KEYS - 1) >> 16;
    assert_near_the_bound(&set);
    free_answers(&numbers);
    free_sample(&mphf);
}

static void skewed_values_of_every_type_return(void **state) {
    (void)state;
    records texts = make_records(&(keyless_options){.key_type = KEYLESS_KEY_TEXT}, FIRST_STRANGER, FEWER_KEYS);
    for (keyless_method method = KEYLESS_METHOD_ENTROPY; method <= KEYLESS_METHOD_CASCADE; method++) {
        keyless_options options = map_by(method, 0.5);
        for (options.value_type = KEYLESS_VALUE_UINT; options.value_type <= KEYLESS_VALUE_BYTES; options.value_type++) {
            records set = draw(&options, FEWER_KEYS, zipf, 1.5);
            for (size_t i = 0; i < set.count; i++) {
                uint64_t rank = set.values[i] & set.value_mask;
                set.values[i] = scramble(rank);
                set_record(&texts, i, rank, 0);
            }
            if (options.value_type >= KEYLESS_VALUE_TEXT) set.strings = texts.keys_bytes;
            assert_builds(&options, &set);
            free_records(&set);
        }
    }
    free_records(&texts);
}

static void skewed_maps_meet_their_rate(void **state) {
    (void)state;
    static const int checks[] = {0, 1, 2, 8, 17, 64};
    for (keyless_method method = KEYLESS_METHOD_ENTROPY; method <= KEYLESS_METHOD_CASCADE; method++) {
        keyless_options options = map_by(method, 1);
        records set = draw(&options, FEWER_KEYS, two_values, 0.014);
        records strangers = make_records(&options, FIRST_STRANGER, FEWER_KEYS);
        for (size_t i = 0; i < COUNT(checks); i++) {
            options.fp_rate = ldexp(1, -checks[i]);
            keyless_table *table = build(&options, &set);
            assert_holds(table, &set);
            assert_false_positive_rate(table, &strangers, checks[i]);
            keyless_free(table);
        }
        free_records(&strangers);
        free_records(&set);
    }
}

static keyless_method pick_for(distribution *value, double parameter, double fp_rate) {
    keyless_options options = map_by(KEYLESS_METHOD_AUTO, fp_rate);
    records set = draw(&options, FEWER_KEYS, value, parameter);
    keyless_table *table = build(&options, &set);
    assert_holds(table, &set);
    keyless_method method = keyless_describe(table)->method;
    keyless_free(table);
    free_records(&set);
    return method;
}

static void auto_picks_entropy_only_where_it_saves_much(void **state) {
    (void)state;
    assert_int_equal(pick_for(two_values, 0.014, 1), KEYLESS_METHOD_ENTROPY);
    assert_int_equal(pick_for(zipf, 2, 0x1p-8), KEYLESS_METHOD_ENTROPY);
    assert_int_equal(pick_for(two_values, 0.014, 0x1p-8), KEYLESS_METHOD_RIBBON);
    assert_int_equal(pick_for(two_values, 0.5, 1), KEYLESS_METHOD_RIBBON);
    assert_int_equal(pick_for(flat, 256, 1), KEYLESS_METHOD_RIBBON);
    assert_int_equal(pick_for(flat, 0x1p30, 1), KEYLESS_METHOD_SLOTS);
}

/* No ribbon holds most keys of the common value, so solving alone would not notice that one repeats. */
static void repeats_of_a_common_value_count_once(void **state) {
    (void)state;
    static const keyless_method methods[] = {KEYLESS_METHOD_AUTO, KEYLESS_METHOD_ENTROPY, KEYLESS_METHOD_CASCADE};
    for (size_t i = 0; i < 2 * COUNT(methods); i++) {
        keyless_options options = map_by(methods[i / 2], 1);
        records set = draw(&options, i % 2 ? 3 * FEWER_KEYS : FEWER_KEYS + 1, two_values, 0.001), distinct = set;
        distinct.count = FEWER_KEYS;
        for (size_t at = 0; at < set.count; at++)
            if (at == 0 || at >= distinct.count) set_record(&set, at, 0, 0);
        keyless_table *table = build(&options, &set);
        assert_holds(table, &distinct);
        assert_same_and_free(build(&options, &distinct), table);
        keyless_free(table);
        free_records(&set);
    }
}

static void assert_bytes_are_fixed(keyless_options options, size_t count, double ratio, uint64_t memory) {
    records set = draw(&options, count, geometric, ratio);
    keyless_table *table = build(&options, &set);
    assert_int_equal(keyless_describe(table)->method, options.method ? options.method : KEYLESS_METHOD_ENTROPY);
    assert_same_bytes_every_way(options, &set, memory, table);
    keyless_free(table);
    free_records(&set);
}

static void every_way_to_build_gives_the_same_bytes(void **state) {
    (void)state;
    assert_bytes_are_fixed(map_by(KEYLESS_METHOD_AUTO, 0.5), 2200000, 0.3, 32 << 20);
    assert_bytes_are_fixed(map_by(KEYLESS_METHOD_CASCADE, 0.5), 300000, 0.1, 16 << 20);
}

static void assert_cascade_refuses(const keyless_options *options, const records *set, keyless_status expected) {
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(try_build(options, set, &table, &error), &error, expected);
    assert_mentions(error.message, "method entropy");
    assert_null(table);
}

static void cascade_refuses_a_17th_value_and_keys_past_the_budget(void **state) {
    (void)state;
    keyless_options options = map_by(KEYLESS_METHOD_CASCADE, 0.5);
    records set = make_records(&options, 0, KEYS), few = set;
    few.count = 1000;
    assert_builds(&options, &few);
    few.values[500] = 16;
    assert_cascade_refuses(&options, &few, KEYLESS_ERROR_ARGUMENT);
    few.values[500] = 0;
    options.memory = 16 << 20;
    assert_cascade_refuses(&options, &set, KEYLESS_ERROR_MEMORY);
    free_records(&set);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(skewed_values_cost_about_their_information, ONCE),
        PROMISE(values_that_follow_the_signatures_cost_no_more, ONCE),
        PROMISE(skewed_values_of_every_type_return, ONCE),
        PROMISE(skewed_maps_meet_their_rate, ONCE),
        PROMISE(auto_picks_entropy_only_where_it_saves_much, ONCE),
        PROMISE(repeats_of_a_common_value_count_once, ONCE),
        PROMISE(every_way_to_build_gives_the_same_bytes, ONCE),
        PROMISE(cascade_refuses_a_17th_value_and_keys_past_the_budget, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
