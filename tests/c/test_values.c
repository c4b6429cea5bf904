/* A map returns every value of every type exactly. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "support/tables.h"

enum { KEYS = 2000 };

/* Builds a map that cycles through the values, checks it, and returns the bits that it spends on each. */
static unsigned assert_numbers_return(void **state, keyless_value_type type, const uint64_t *values, size_t count) {
    keyless_options options = case_of(state)->options;
    options.value_type = type;
    records set = make_records(&options, 0, KEYS);
    for (size_t i = 0; i < KEYS; i++) set.values[i] = values[i % count];
    keyless_table *table = build(&options, &set);
    assert_holds(table, &set);
    assert_int_equal(keyless_describe(table)->value_type, type);
    unsigned bits = keyless_describe(table)->value_bits;
    keyless_free(table);
    free_records(&set);
    return bits;
}

/* Numbers from `lowest` on that need all of `bits` bits. */
static void assert_width_returns(void **state, keyless_value_type type, uint64_t lowest, unsigned bits) {
    uint64_t values[KEYS] = {lowest, lowest + (UINT64_MAX >> (64 - bits))};
    for (size_t i = 2; i < KEYS; i++) values[i] = lowest + (scramble(i) >> (64 - bits));
    assert_int_equal(assert_numbers_return(state, type, values, KEYS), bits);
}

static void unsigned_values_of_every_width_return(void **state) {
    for (unsigned bits = 1; bits <= 64; bits++) assert_width_returns(state, KEYLESS_VALUE_UINT, 0, bits);
}

static void signed_values_of_every_width_return(void **state) {
    for (unsigned bits = 1; bits <= 64; bits++)
        assert_width_returns(state, KEYLESS_VALUE_INT, -(UINT64_C(1) << (bits - 1)), bits);
}

static void one_value_for_all_keys_returns(void **state) {
    static const uint64_t values[] = {0, 1, INT64_MAX, (uint64_t)INT64_MIN, KEYLESS_ABSENT};
    for (keyless_value_type type = KEYLESS_VALUE_UINT; type <= KEYLESS_VALUE_FLOAT; type++)
        for (size_t i = 0; i < COUNT(values); i++) assert_numbers_return(state, type, &values[i], 1);
}

static void floats_return_bit_for_bit(void **state) {
    static const double numbers[] = {0.0, -0.0, 0.1, -1.5, DBL_MAX, DBL_TRUE_MIN, INFINITY, -INFINITY, NAN};
    uint64_t values[KEYS];
    for (size_t i = 0; i < KEYS; i++) values[i] = scramble(i);
    memcpy(values, numbers, sizeof numbers);
    assert_numbers_return(state, KEYLESS_VALUE_FLOAT, values, KEYS);
}

/* A map that cycles through the distinct strings, checked. */
static keyless_table *build_with_strings(void **state, keyless_value_type type, const keyless_bytes *distinct,
                                         size_t count, size_t keys) {
    keyless_options options = case_of(state)->options;
    options.value_type = type;
    keyless_bytes *strings = allocate(keys, sizeof *strings);
    for (size_t i = 0; i < keys; i++) strings[i] = distinct[i % count];
    records set = make_records(&options, 0, keys);
    set.strings = strings;
    keyless_table *table = build(&options, &set);
    assert_holds(table, &set);
    assert_int_equal(keyless_describe(table)->value_type, type);
    assert_int_equal(keyless_describe(table)->strings, count < keys ? count : keys);
    free_records(&set);
    free(strings);
    return table;
}

static const keyless_bytes words[] = {{NULL, 0}, {"a", 1}, {"a ", 2}, {"line\nbreak", 10}, {"na\xc3\xafve", 6}};

static void text_values_return(void **state) {
    for (size_t count = 1; count <= COUNT(words); count++)
        for (size_t keys = 0; keys < KEYS; keys = 3 * keys + 1)
            keyless_free(build_with_strings(state, KEYLESS_VALUE_TEXT, words, count, keys));
}

static void byte_values_of_any_length_return(void **state) {
    enum { LONGEST = 3 << 20, LENGTHS = 300 };
    uint8_t *bytes = allocate(LONGEST, 1);
    for (size_t i = LENGTHS / 2; i < LONGEST; i++) bytes[i] = (uint8_t)scramble(i);
    keyless_bytes strings[LENGTHS] = {{bytes, LONGEST}};
    for (size_t i = 1; i < LENGTHS; i++) strings[i] = (keyless_bytes){bytes, i - 1};
    keyless_free(build_with_strings(state, KEYLESS_VALUE_BYTES, strings, LENGTHS, LENGTHS));
    free(bytes);
}

static void a_different_string_for_each_key_returns(void **state) {
    records texts = make_records(&(keyless_options){.key_type = KEYLESS_KEY_TEXT}, FIRST_STRANGER, MANY_KEYS / 2);
    keyless_free(build_with_strings(state, KEYLESS_VALUE_TEXT, texts.keys_bytes, texts.count, texts.count));
    free_records(&texts);
}

static void equal_strings_are_stored_once(void **state) {
    static const char zeros[1001];
    const keyless_bytes long_strings[] = {{zeros, 1000}, {zeros, 1001}};
    keyless_table *with_long = build_with_strings(state, KEYLESS_VALUE_BYTES, long_strings, 2, KEYS);
    keyless_table *with_short = build_with_strings(state, KEYLESS_VALUE_BYTES, words, 2, KEYS);
    assert_in_range(keyless_size_bytes(with_long) - keyless_size_bytes(with_short), 1800, 2200);
    keyless_free(with_long);
    keyless_free(with_short);
}

static void a_number_that_names_no_string_gives_an_empty_one(void **state) {
    keyless_table *table = build_with_strings(state, KEYLESS_VALUE_TEXT, words + 1, 3, KEYS);
    assert_int_equal(keyless_value_bytes(table, 3).size, 0);
    assert_int_equal(keyless_value_bytes(table, KEYLESS_ABSENT).size, 0);
    keyless_free(table);

    sample numbers = make_sample(&case_of(state)->options, 10);
    assert_int_equal(keyless_value_bytes(numbers.table, 0).size, 0);
    free_sample(&numbers);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(unsigned_values_of_every_width_return, MAPS | IMMUTABLE | ANY_VALUES),
        PROMISE(signed_values_of_every_width_return, MAPS | IMMUTABLE | ANY_VALUES),
        PROMISE(one_value_for_all_keys_returns, MAPS),
        PROMISE(floats_return_bit_for_bit, MAPS | ANY_VALUES),
        PROMISE(text_values_return, MAPS | IMMUTABLE),
        PROMISE(byte_values_of_any_length_return, MAPS | IMMUTABLE | ANY_VALUES),
        PROMISE(a_different_string_for_each_key_returns, MAPS | LEADING),
        PROMISE(equal_strings_are_stored_once, MAPS | IMMUTABLE),
        PROMISE(a_number_that_names_no_string_gives_an_empty_one, MAPS | IMMUTABLE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
