/* A map gives back every value of every column, packed at the width of its range, with the same bytes however it is
 * built. */
#include <string.h>

#include "support/cluster.h"
#include "support/frames.h"

#define TYPE(...) {.dtype = KEYLESS_DTYPE_##__VA_ARGS__}

static const frame_column every_type[] = {
    {TYPE(BOOL, .name = "flag"), 2, 3},
    {TYPE(INT8), 0, 5},
    {TYPE(INT16), 100, 0},
    {TYPE(INT32), 0, 0},
    {TYPE(INT64), 0, 2},
    {TYPE(UINT8), 1, 0},
    {TYPE(UINT64), 0, 7},
    {TYPE(FLOAT16), 0, 9},
    {TYPE(FLOAT32), 5, 9},
    {TYPE(FLOAT64), 0, 4},
    {TYPE(TEXT), 7, 3},
    {TYPE(TEXT), 0, 0},
    {TYPE(BYTES), 0, 11},
    {TYPE(DATE), 1000, 6},
    {TYPE(TIMESTAMP, .scale = 6, .time_zone = "Europe/Oslo"), 0, 0},
    {TYPE(DURATION, .scale = 9), 50, 1},
    {TYPE(DECIMAL, .scale = 2, .precision = 38), 100000, 5},
    {TYPE(DECIMAL, .precision = 38), 0, 0},
    {TYPE(UUID), 0, 5},
    {TYPE(FLOAT32, .length = 5), 0, 4},
};

typedef struct subject {
    keyless_options options;
    records set;
    frame *frame;
} subject;

static subject make_subject(keyless_key_type key_type, size_t keys, const frame_column *columns, unsigned count) {
    subject made = {.options = {.size = sizeof made.options, .kind = KEYLESS_MAP, .key_type = key_type, .tmpdir = "."}};
    made.set = make_records(&made.options, 0, keys);
    for (size_t i = 0; i < keys; i++) made.set.values[i] = i;
    made.frame = add_frame(&made.set, &made.options, columns, count);
    return made;
}

static void free_subject(subject *made) {
    free_frame(made->frame);
    free_records(&made->set);
}

static keyless_table *build_and_check(const subject *made) {
    keyless_table *table = build(&made->options, &made->set);
    assert_holds_frame(table, &made->set);
    return table;
}

static void assert_same_on_a_cluster(const subject *made, const keyless_table *expected) {
    keyless_table *table;
    ASSERT_OK(
        try_cluster(&made->options, &made->set, (cluster){.shares = 3}, &(keyless_output){.table = &table}, &error));
    assert_same_and_free(table, expected);
}

static void assert_same_in_little_memory(subject *made, const keyless_table *expected) {
    keyless_options options = made->options;
    options.memory = 16 << 20;
    options.threads = 3;
    keyless_table *table;
    const keyless_source source = source_of(&(feed){.set = &made->set, .threads = 3}, false);
    ASSERT_OK(keyless_build(&options, &source, &(keyless_output){.table = &table, .path = "table.kl"}, &error));
    assert_same_and_free(table, expected);
}

static void every_type_comes_back_among_others(void **state) {
    static const size_t sizes[] = {0, 1, 9, 300, 20000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        subject made = make_subject(case_of(state)->options.key_type, sizes[i], every_type, COUNT(every_type));
        made.options.fp_rate = case_of(state)->options.fp_rate;
        keyless_table *table = build_and_check(&made);
        assert_int_equal(keyless_describe(table)->value_type, KEYLESS_VALUE_ROW);
        assert_same_and_free(build_portable(&made.options, &made.set), table);
        assert_same_on_a_cluster(&made, table);
        records strangers = make_records(&made.options, FIRST_STRANGER, 20000);
        if (sizes[i] > 100 && case_of(state)->check_bits)
            assert_false_positive_rate(table, &strangers, case_of(state)->check_bits);
        free_records(&strangers);
        keyless_free(table);
        free_subject(&made);
    }
}

static void every_type_comes_back_alone(void **state) {
    const keyless_options *given = &case_of(state)->options;
    for (const frame_column *column = every_type; column < every_type + COUNT(every_type); column++) {
        const bool needs_slots = column->type.length || column->type.dtype >= KEYLESS_DTYPE_DECIMAL;
        if (needs_slots && given->method != KEYLESS_METHOD_SLOTS) continue;
        subject made = make_subject(given->key_type, 3000, column, 1);
        made.options.method = given->method;
        keyless_table *table = build_and_check(&made);
        assert_int_equal(keyless_value_column(table, 0).has_nulls, column->null_every > 0);
        assert_same_on_a_cluster(&made, table);
        keyless_free(table);
        free_subject(&made);
    }
}

static void columns_take_the_bits_of_their_ranges(void **state) {
    (void)state;
    enum { KEYS = 400000 };
    static const frame_column columns[] = {{TYPE(INT64), 1000, 0},
                                           {TYPE(DATE), 4000, 10},
                                           {TYPE(TEXT), 5, 0},
                                           {TYPE(DECIMAL, .precision = 20), 1 << 16, 0},
                                           {TYPE(INT8, .length = 3), 0, 0}};
    static const unsigned bits[] = {10, 13, 3, 16, 24};
    subject made = make_subject(KEYLESS_KEY_INT, KEYS, columns, COUNT(columns));
    keyless_table *table = build_and_check(&made);
    for (unsigned c = 0; c < COUNT(columns); c++) assert_int_equal(keyless_value_column(table, c).bits, bits[c]);
    assert_true(keyless_size_bytes(table) * 8.0 / KEYS <= 10 + 13 + 3 + 16 + 24 + 32 + 2.1);
    assert_same_in_little_memory(&made, table);
    keyless_free(table);
    free_subject(&made);
}

/* Both counts are more than a dictionary holds in 16 MiB. */
static void any_number_of_strings_builds_in_little_memory(void **state) {
    enum { KEYS = TESTS_SMALL ? 70000 : 300000 };
    static const frame_column columns[] = {{TYPE(TEXT), 0, 0}, {TYPE(TEXT), KEYS / 2, 9}};
    for (unsigned first = 0; first < 3; first++) {
        subject made = make_subject(case_of(state)->options.key_type, KEYS, columns + first % 2, 1 + first / 2);
        keyless_table *table = build_and_check(&made);
        assert_same_in_little_memory(&made, table);
        assert_same_on_a_cluster(&made, table);
        size_t text = 0;
        for (size_t i = 0; i < KEYS; i++) text += ((const keyless_bytes *)made.frame->arrays[0].items)[i].size;
        if (first == 0) assert_true(keyless_size_bytes(table) <= text + (4 + 2) * (size_t)KEYS);
        if (first == 1) assert_true(keyless_describe(table)->strings < KEYS / 2);
        keyless_free(table);
        free_subject(&made);
    }
}

static void a_value_larger_than_the_buffers_goes_through_scratch(void **state) {
    (void)state;
    static const frame_column columns[] = {{TYPE(UINT8, .length = 40000), 0, 5}, {TYPE(TEXT), 0, 0}};
    subject made = make_subject(KEYLESS_KEY_INT, 300, columns, COUNT(columns));
    keyless_table *table = build_and_check(&made);
    assert_same_in_little_memory(&made, table);
    keyless_free(table);
    free_subject(&made);
}

/* Each key comes three times: with its row, with the same again, and for every second key with another row. */
static void repeated_keys_give_the_table_of_the_rows_that_are_kept(void **state) {
    enum { KEYS = 70000 };
    static const frame_column columns[] = {{TYPE(TEXT), 0, 0}, {TYPE(INT32), 0, 3}};
    for (unsigned count = 1; count <= COUNT(columns); count++) {
        subject distinct = make_subject(case_of(state)->options.key_type, KEYS, columns, count);
        subject all = {distinct.options, make_records(&distinct.options, 0, (size_t)3 * KEYS), NULL};
        for (size_t i = 0; i < all.set.count; i++)
            set_record(&all.set, i, i % KEYS, i / KEYS == 2 && i % 2 ? i : i % KEYS);
        all.frame = add_frame(&all.set, &all.options, columns, count);
        keyless_table *table;
        keyless_error error;
        assert_failure(try_build(&all.options, &all.set, &table, &error), &error, KEYLESS_ERROR_DUPLICATE);
        table = build_and_check(&distinct);
        all.options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
        assert_same_and_free(build(&all.options, &all.set), table);
        assert_same_in_little_memory(&all, table);
        keyless_free(table);
        all.options.on_duplicate = KEYLESS_DUPLICATE_DROP;
        table = build(&all.options, &all.set);
        assert_int_equal(keyless_describe(table)->keys, KEYS / 2);
        keyless_free(table);
        free_subject(&all);
        free_subject(&distinct);
    }
}

static keyless_status try_two_numbers(const uint64_t *numbers, const bool *is_null, keyless_options options,
                                      keyless_table **table) {
    frame made = {1, {TYPE(UINT64)}, {{numbers, is_null, NULL}}, {NULL}};
    options.size = sizeof options;
    options.kind = KEYLESS_MAP;
    options.key_type = KEYLESS_KEY_INT;
    options.value_columns = made.types;
    options.value_column_count = 1;
    const records set = {.count = 2, .keys_u64 = (uint64_t[]){1, 2}, .frame = &made};
    keyless_error error;
    const keyless_status status = try_build(&options, &set, table, &error);
    if (status == KEYLESS_OK) assert_holds_frame(*table, &set);
    return status;
}

static void no_value_is_taken_for_a_null(void **state) {
    (void)state;
    static const uint64_t lookalike[] = {0x7ff5a1c3e96d2b47, 5}, greatest[] = {UINT64_MAX, 5};
    static const bool second[] = {false, true};
    keyless_table *table;
    assert_int_equal(try_two_numbers(lookalike, NULL, (keyless_options){0}, &table), KEYLESS_OK);
    keyless_free(table);
    assert_int_equal(try_two_numbers(greatest, second, (keyless_options){0}, &table), KEYLESS_OK);
    assert_int_equal(keyless_describe(table)->value_bits, 1);
    keyless_free(table);
    assert_int_equal(try_two_numbers(lookalike, second, (keyless_options){0}, &table), KEYLESS_ERROR_RANGE);
    assert_int_equal(try_two_numbers(greatest, second, (keyless_options){.is_mutable = true}, &table),
                     KEYLESS_ERROR_RANGE);
}

static void read_everything(const keyless_table *table, const records *set, const uint8_t *bytes, size_t size) {
    const keyless_info *info = keyless_describe(table);
    answers result = ask(table, set);
    for (unsigned c = 0; c < info->value_columns; c++) {
        const keyless_column column = keyless_value_column(table, c);
        keyless_bytes *items = allocate(set->count, keyless_item_size(&column));
        keyless_read_column(table, c, result.values, NULL, set->count, items, NULL);
        const bool has_strings = column.dtype == KEYLESS_DTYPE_TEXT || column.dtype == KEYLESS_DTYPE_BYTES;
        for (size_t i = 0; has_strings && i < set->count; i++) {
            const uintptr_t offset = (uintptr_t)items[i].data - (uintptr_t)bytes;
            REQUIRE(items[i].size == 0 || (offset <= size && items[i].size <= size - offset), "string out of bounds");
        }
        REQUIRE(!strchr(column.name, '\xff') && !strchr(column.time_zone, '\xff'), "a name is not UTF-8");
        free(items);
    }
    for (unsigned i = 0; i < info->metadata; i++) assert_null(strchr(keyless_metadata(table, i).text, '\xff'));
    free_answers(&result);
}

static void damaged_columns_stay_in_bounds(void **state) {
    (void)state;
    subject made = make_subject(KEYLESS_KEY_INT, 20, every_type, COUNT(every_type));
    made.options.metadata = &(keyless_pair){"as_of", "2027-01-04"};
    made.options.metadata_count = 1;
    keyless_table *whole = build_and_check(&made), *table;
    const size_t size = keyless_size_bytes(whole);
    uint8_t *bytes = serialize(whole);
    size_t opened = 0;
    for (size_t i = 0; i < 2 * size; i++) {
        const uint8_t original = bytes[i / 2];
        bytes[i / 2] = i % 2 ? 0xff : original + 1;
        if (keyless_view(bytes, size, KEYLESS_NO_VERIFY, &table, NULL) == KEYLESS_OK) {
            read_everything(table, &made.set, bytes, size);
            keyless_free(table);
            opened++;
        }
        bytes[i / 2] = original;
    }
    assert_in_range(opened, 1, 2 * size - 1);
    free(bytes);
    keyless_free(whole);
    free_subject(&made);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(every_type_comes_back_among_others, MAPS | IMMUTABLE | SLOTS),
        PROMISE(every_type_comes_back_alone, MAPS | IMMUTABLE | ANY_VALUES | LEADING),
        PROMISE(every_type_comes_back_alone, FOR_SKEW | ANY_VALUES | INT_KEYS),
        PROMISE(columns_take_the_bits_of_their_ranges, ONCE),
        PROMISE(any_number_of_strings_builds_in_little_memory, TESTS_SMALL ? ONCE : EACH_KEY_TYPE),
        PROMISE(a_value_larger_than_the_buffers_goes_through_scratch, ONCE),
        PROMISE(repeated_keys_give_the_table_of_the_rows_that_are_kept, TESTS_SMALL ? ONCE : EACH_KEY_TYPE),
        PROMISE(no_value_is_taken_for_a_null, ONCE),
        PROMISE(damaged_columns_stay_in_bounds, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
