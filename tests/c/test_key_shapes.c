/* Keys with a pattern give the size and the false-positive rate of random keys. */
#include <stdio.h>
#include <string.h>

#include "support/tables.h"

enum { KEYS = 40000 };

static size_t size_for_random_keys(const test_case *subject, size_t count) {
    sample built = make_sample(&subject->options, count);
    size_t size = keyless_size_bytes(built.table);
    free_sample(&built);
    return size;
}

/* The first half of the keys are members, and the second half carry on their pattern. */
static void assert_behave_as_random(const test_case *subject, const records *keys) {
    records members = *keys, strangers = *keys;
    members.count = strangers.count = keys->count / 2;
    if (keys->keys_u64) strangers.keys_u64 += members.count;
    if (keys->keys_bytes) strangers.keys_bytes += members.count;

    keyless_table *table = build(&subject->options, &members);
    assert_holds(table, &members);
    assert_false_positive_rate(table, &strangers, subject->check_bits);
    /* Random sets of one size differ by up to a tenth of a bit per key, and by the padding of a few sections. The
     * other methods add up to 4% when they try again. */
    size_t most = size_for_random_keys(subject, members.count) + members.count / 80 + 256;
    if (subject->options.method >= KEYLESS_METHOD_RIBBON) most += most / 25;
    assert_in_range(keyless_size_bytes(table), 1, most);
    keyless_free(table);
}

static void assert_step_behaves_as_random(const test_case *subject, uint64_t step) {
    uint64_t last = UINT64_MAX / step;
    records keys = make_records(&subject->options, 0, last < 2 * KEYS ? last + 1 : 2 * KEYS);
    for (size_t i = 0; i < keys.count; i++) keys.keys_u64[i] = i * step;
    assert_behave_as_random(subject, &keys);
    free_records(&keys);
}

static void integers_in_any_step_behave_as_random(void **state) {
    for (unsigned shift = 0; shift < 64; shift++) assert_step_behaves_as_random(case_of(state), UINT64_C(1) << shift);
    assert_step_behaves_as_random(case_of(state), 100);
    assert_step_behaves_as_random(case_of(state), (UINT64_C(1) << 32) + 1);
}

static void the_extreme_integers_are_ordinary_keys(void **state) {
    static const uint64_t extremes[] = {0, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN, 1, UINT64_MAX - 1};
    for (size_t count = 1; count < KEYS; count *= 3) {
        records set = make_records(&case_of(state)->options, 0, count);
        for (size_t i = 0; i < count && i < COUNT(extremes); i++) set.keys_u64[i] = extremes[i];
        assert_builds(&case_of(state)->options, &set);
        free_records(&set);
    }
}

static void the_integer_whose_signature_is_zero_is_an_ordinary_key(void **state) {
    records set = make_records(&case_of(state)->options, 0, 3);
    set.keys_u64[1] = UINT64_C(6662693381915638224);
    assert_builds(&case_of(state)->options, &set);
    free_records(&set);
}

static void long_strings_with_one_prefix_behave_as_random(void **state) {
    enum { LENGTH = 300 };
    records keys = make_records(&case_of(state)->options, 0, 2 * KEYS);
    char *text = allocate(keys.count * LENGTH + 1, 1);
    for (size_t i = 0; i < keys.count; i++) {
        snprintf(text + i * LENGTH, LENGTH + 1, "%*zu", LENGTH, i);
        keys.keys_bytes[i] = (keyless_bytes){text + i * LENGTH, LENGTH};
    }
    assert_behave_as_random(case_of(state), &keys);
    free(text);
    free_records(&keys);
}

static void byte_keys_that_differ_only_in_length_are_distinct(void **state) {
    enum { LENGTHS = 2100 };
    keyless_options options = case_of(state)->options;
    options.key_type = KEYLESS_KEY_BYTES;
    char *zeros = allocate(LENGTHS, 1);
    records set = make_records(&options, 0, LENGTHS);
    for (size_t size = 0; size < LENGTHS; size++)
        set.keys_bytes[size] = (keyless_bytes){size ? zeros + LENGTHS - size : NULL, size};
    assert_builds(&options, &set);
    free_records(&set);
    free(zeros);
}

static void text_keys_are_compared_byte_for_byte(void **state) {
    static const char *const texts[] = {"", " ", "ada", "Ada", "ada ", " ada", "ada\r", "\xc3\xa9", "e\xcc\x81"};
    records set = make_records(&case_of(state)->options, 0, COUNT(texts));
    for (size_t i = 0; i < set.count; i++) set.keys_bytes[i] = (keyless_bytes){texts[i], strlen(texts[i])};
    assert_builds(&case_of(state)->options, &set);
    free_records(&set);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(integers_in_any_step_behave_as_random, LEADING | INT_KEYS),
#if !TESTS_SMALL
        PROMISE(integers_in_any_step_behave_as_random, FOR_SKEW | INT_KEYS),
#endif
        PROMISE(the_extreme_integers_are_ordinary_keys, INT_KEYS),
        PROMISE(the_integer_whose_signature_is_zero_is_an_ordinary_key, INT_KEYS),
        PROMISE(long_strings_with_one_prefix_behave_as_random, TEXT_KEYS),
        PROMISE(byte_keys_that_differ_only_in_length_are_distinct, TEXT_KEYS),
        PROMISE(text_keys_are_compared_byte_for_byte, TEXT_KEYS),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
