/* Equal keys are one key whatever their types, and different keys are two. A table describes its columns. */
#include <string.h>

#include "support/tables.h"

#define TYPE(...) (&(const keyless_column){.dtype = KEYLESS_DTYPE_##__VA_ARGS__})
#define ITEMS(type, ...) ((const type[]){__VA_ARGS__})
#define TEXT(literal) {literal, sizeof(literal) - 1}

static keyless_status read_batch(void *batch, keyless_builder *builder, keyless_error *error) {
    return keyless_builder_add(builder, batch, error);
}

/* A map from each key to its position. */
static keyless_status try_keys(keyless_options options, const keyless_array *keys, unsigned count, size_t n,
                               keyless_table **table, keyless_error *error) {
    keyless_column columns[KEYLESS_MOST_KEY_COLUMNS];
    for (unsigned c = 0; c < count; c++) columns[c] = *keys[c].type;
    options.size = sizeof options;
    options.kind = KEYLESS_MAP;
    options.key_columns = columns;
    options.key_column_count = count;
    keyless_batch batch = {n, .values_u64 = ITEMS(uint64_t, 0, 1, 2, 3), .key_arrays = keys};
    return keyless_build(&options, &(keyless_source){read_batch, &batch, true, n}, &(keyless_output){.table = table},
                         error);
}

static keyless_table *build_keys(const keyless_array *keys, unsigned count, size_t n) {
    keyless_table *table;
    ASSERT_OK(try_keys((keyless_options){0}, keys, count, n, &table, &error));
    return table;
}

/* `expected` has a digit for each key's position, or '-' if it is absent. */
static void assert_answers(const keyless_table *table, const keyless_array *keys, size_t count, const char *expected) {
    uint64_t values[8];
    bool found[8];
    char shown[9] = "";
    ASSERT_OK(keyless_get_many_columns(table, keys, count, strlen(expected), values, found, &error));
    for (size_t i = 0; expected[i]; i++) shown[i] = (char)(found[i] ? '0' + values[i] : '-');
    assert_string_equal(shown, expected);
}

static void assert_cannot_match(const keyless_table *table, const keyless_column *type, const char *words) {
    keyless_error error;
    assert_failure(keyless_get_many_columns(table, &(keyless_array){.type = type}, 1, 0, NULL, NULL, &error), &error,
                   KEYLESS_ERROR_ARGUMENT);
    assert_mentions(error.message, words);
}

static void numbers_match_whatever_their_width_and_scale(void **state) {
    (void)state;
    const keyless_array cents = {ITEMS(__int128, -300, 150, 100), NULL, TYPE(DECIMAL, .scale = 2, .precision = 9)};
    const keyless_array small = {ITEMS(int8_t, 1, -3, 2), NULL, TYPE(INT8, .name = "id")};
    keyless_table *table = build_keys(&small, 1, 3);
    assert_true(keyless_contains_u64(table, (uint64_t)-3));
    assert_answers(table, &(keyless_array){ITEMS(int64_t, -3, 253, 2), NULL, TYPE(INT64)}, 1, "1-2");
    assert_answers(table, &(keyless_array){ITEMS(uint8_t, 253, 1), NULL, TYPE(UINT8)}, 1, "-0");
    assert_answers(table,
                   &(keyless_array){ITEMS(__int128, ((__int128)1 << 64) + 1), NULL, TYPE(DECIMAL, .precision = 38)}, 1,
                   "-");
    assert_answers(table, &cents, 1, "1-0");
    assert_cannot_match(table, TYPE(TEXT), "key column \"id\" has type int8, which text cannot match");
    assert_cannot_match(table, TYPE(FLOAT64), "float64");
    keyless_free(table);
    table = build_keys(&cents, 1, 3);
    assert_answers(table, &small, 1, "20-");
    assert_answers(table,
                   &(keyless_array){ITEMS(__int128, 15000, 15001), NULL, TYPE(DECIMAL, .scale = 4, .precision = 9)}, 1,
                   "1-");
    keyless_free(table);
}

static void times_match_whatever_their_unit(void **state) {
    (void)state;
    const keyless_array dates = {ITEMS(int32_t, 20822, -1), NULL, TYPE(DATE)};
    const keyless_array seconds = {ITEMS(int64_t, -86400, 1799020800, 1799020801), NULL, TYPE(TIMESTAMP)};
    keyless_table *table = build_keys(&dates, 1, 2);
    assert_answers(table, &seconds, 1, "10-");
    assert_cannot_match(table, TYPE(INT32), "has type date");
    keyless_free(table);
    table = build_keys(
        &(keyless_array){ITEMS(int64_t, 1799020801000000000), NULL, TYPE(TIMESTAMP, .scale = 9, .time_zone = "UTC")}, 1,
        1);
    const int64_t wraps_around = 1799020801 + ((int64_t)1 << 55);
    assert_answers(
        table,
        &(keyless_array){ITEMS(int64_t, 1799020801, wraps_around), NULL, TYPE(TIMESTAMP, .time_zone = "Asia/Tokyo")}, 1,
        "0-");
    assert_cannot_match(table, seconds.type, "with a time zone, which timestamp with none");
    keyless_free(table);
}

static void fields_that_hold_tabs_stay_apart(void **state) {
    (void)state;
    const keyless_array keys[] = {
        {ITEMS(keyless_bytes, TEXT("a long field\tb"), TEXT("a long field"), TEXT("a long field\xfftb"), TEXT("x")),
         NULL, TYPE(TEXT)},
        {ITEMS(keyless_bytes, TEXT("c"), TEXT("b\tc"), TEXT("c"), TEXT("y")), NULL, TYPE(TEXT)}};
    keyless_table *table = build_keys(keys, 2, 4);
    assert_answers(table, keys, 2, "0123");
    assert_true(keyless_contains_bytes(table, "x\ty", 3));
    assert_cannot_match(table, TYPE(TEXT), "2 columns, not 1");
    keyless_free(table);
}

static void keys_that_were_joined_by_tabs_answer_as_columns(void **state) {
    (void)state;
    const keyless_options options = {.size = sizeof options, .kind = KEYLESS_MAP};
    keyless_table *table;
    ASSERT_OK(keyless_build_bytes(&options, ITEMS(keyless_bytes, TEXT("a\tb\tc"), TEXT("x\ty")), ITEMS(uint64_t, 0, 1),
                                  2, &table, &error));
    const keyless_array keys[] = {{ITEMS(keyless_bytes, TEXT("x"), TEXT("a\tb"), TEXT("x")), NULL, NULL},
                                  {ITEMS(keyless_bytes, TEXT("y"), TEXT("c"), TEXT("c")), NULL, NULL}};
    assert_answers(table, keys, 2, "10-");
    keyless_free(table);
}

static void hex_and_kmers_keep_their_meaning_among_other_columns(void **state) {
    (void)state;
    keyless_array keys[] = {{ITEMS(keyless_bytes, TEXT("aB"), TEXT("09")), NULL, TYPE(HEX, .name = "tag")},
                            {ITEMS(keyless_bytes, TEXT("AAC"), TEXT("AAC")), NULL, TYPE(KMER, .length = 3)},
                            {"0123456789abcdef0123456789abcdef", NULL, TYPE(UUID)}};
    keyless_table *table = build_keys(keys, 3, 2);
    keys[0].items = ITEMS(keyless_bytes, TEXT("Ab"), TEXT("09"));
    keys[1].items = ITEMS(keyless_bytes, TEXT("gtt"), TEXT("ANC"));
    assert_answers(table, keys, 3, "0-");
    keys[0].items = ITEMS(keyless_bytes, TEXT("ab"), TEXT("0x"));
    keyless_error error;
    bool found[2];
    assert_failure(keyless_get_many_columns(table, keys, 3, 2, NULL, found, &error), &error, KEYLESS_ERROR_KEY);
    assert_mentions(error.message, "in column \"tag\"");
    assert_true(error.places[0] == 1 && found[0] && !found[1]);
    keyless_free(table);
}

static void a_null_key_is_refused_in_a_build_and_absent_in_a_query(void **state) {
    (void)state;
    const keyless_array keys[] = {{ITEMS(keyless_bytes, TEXT("ab"), {NULL, 99}, TEXT("cd")),
                                   ITEMS(bool, false, true, false), TYPE(HEX, .name = "sku")},
                                  {ITEMS(int32_t, 1, 2, 3), NULL, TYPE(INT32)}};
    for (unsigned count = 1; count <= 2; count++) {
        keyless_table *table;
        keyless_error refusal;
        assert_failure(try_keys((keyless_options){0}, keys, count, 3, &table, &refusal), &refusal, KEYLESS_ERROR_KEY);
        assert_mentions(refusal.message, "key column \"sku\" has a null");
        assert_int_equal(refusal.places[0], 1);
        ASSERT_OK(try_keys((keyless_options){.skip_invalid = true, .fp_rate = 1}, keys, count, 3, &table, &error));
        assert_answers(table, keys, count, "0-2");
        keyless_free(table);
    }
}

static void a_table_gives_back_its_columns_and_metadata(void **state) {
    (void)state;
    const keyless_pair pairs[] = {{"source", "caf\xc3\xa9\n"}, {"as_of", ""}};
    const keyless_array key = {ITEMS(int64_t, 5), NULL, TYPE(TIMESTAMP, .name = "at", .scale = 3, .time_zone = "UTC")};
    keyless_table *table;
    ASSERT_OK(try_keys((keyless_options){.metadata = pairs, .metadata_count = 2}, &key, 1, 1, &table, &error));
    const keyless_column column = keyless_key_column(table, 0);
    assert_string_equal(column.name, "at");
    assert_string_equal(keyless_column_type(&column).text, "timestamp[ms, UTC]");
    assert_int_equal(keyless_describe(table)->metadata, 2);
    assert_string_equal(keyless_metadata(table, 0).name, "as_of");
    assert_string_equal(keyless_metadata(table, 1).text, pairs[0].text);
    keyless_free(table);
}

static void impossible_columns_and_metadata_are_refused(void **state) {
    (void)state;
    const keyless_column *const types[] = {TYPE(FLOAT64),
                                           TYPE(DURATION),
                                           TYPE(INT8, .length = 2),
                                           TYPE(TEXT, .name = "\xff"),
                                           TYPE(DECIMAL),
                                           TYPE(TIMESTAMP, .scale = 2),
                                           TYPE(DATE, .time_zone = "UTC"),
                                           TYPE(KMER)};
    const keyless_pair pairs[] = {{"a", "1"}, {"a", "2"}, {"", "3"}, {"b", "\xc3"}};
    keyless_table *table;
    keyless_error error;
    for (size_t i = 0; i < COUNT(types); i++)
        assert_failure(try_keys((keyless_options){0}, &(keyless_array){.type = types[i]}, 1, 0, &table, &error), &error,
                       KEYLESS_ERROR_ARGUMENT);
    for (unsigned i = 1; i < COUNT(pairs); i++) {
        const keyless_options options = {.metadata = pairs + i - (i == 1), .metadata_count = 1 + (i == 1)};
        assert_failure(try_keys(options, NULL, 0, 0, &table, &error), &error, KEYLESS_ERROR_ARGUMENT);
    }
}

static void a_key_of_columns_can_be_set(void **state) {
    (void)state;
    keyless_array key[] = {{ITEMS(int32_t, 7, 8), NULL, TYPE(DATE)}, {ITEMS(int8_t, 1, 1), NULL, TYPE(INT8)}};
    keyless_table *table;
    keyless_error error;
    assert_int_equal(try_keys((keyless_options){.is_mutable = true}, key, 2, 2, &table, &error), KEYLESS_OK);
    assert_int_equal(keyless_set_columns(table, key, 2, 5, &error), KEYLESS_OK);
    assert_failure(keyless_set_columns(table, key, 1, 6, &error), &error, KEYLESS_ERROR_ARGUMENT);
    key[1].is_null = ITEMS(bool, true);
    assert_failure(keyless_set_columns(table, key, 2, 6, &error), &error, KEYLESS_ERROR_ABSENT);
    key[1].is_null = NULL;
    assert_answers(table, key, 2, "51");
    keyless_free(table);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(numbers_match_whatever_their_width_and_scale, ONCE),
        PROMISE(times_match_whatever_their_unit, ONCE),
        PROMISE(fields_that_hold_tabs_stay_apart, ONCE),
        PROMISE(keys_that_were_joined_by_tabs_answer_as_columns, ONCE),
        PROMISE(hex_and_kmers_keep_their_meaning_among_other_columns, ONCE),
        PROMISE(a_null_key_is_refused_in_a_build_and_absent_in_a_query, ONCE),
        PROMISE(a_key_of_columns_can_be_set, ONCE),
        PROMISE(a_table_gives_back_its_columns_and_metadata, ONCE),
        PROMISE(impossible_columns_and_metadata_are_refused, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
