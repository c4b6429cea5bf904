/* A table records what its keys and values were like, and a build reports what it left out. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "support/cluster.h"

#define SHA1(digit) digit "123456789abcdef0123456789abcdef01234567"

static keyless_bytes text(const char *string) { return (keyless_bytes){string, strlen(string)}; }

static keyless_status add_batch(void *batch, keyless_builder *builder, keyless_error *error) {
    return keyless_builder_add(builder, batch, error);
}

/* A filter of the strings, which end with NULL. */
static keyless_status try_strings(keyless_options options, bool are_sequences, const char *const *strings,
                                  keyless_table **table, keyless_error *error) {
    keyless_bytes keys[8];
    keyless_batch batch = {.keys_bytes = keys, .are_sequences = are_sequences};
    for (; strings[batch.count]; batch.count++) keys[batch.count] = text(strings[batch.count]);
    options.size = sizeof options;
    if (!options.kind) options.kind = KEYLESS_FILTER;
    return keyless_build(&options, &(keyless_source){add_batch, &batch, true, 0}, &(keyless_output){.table = table},
                         error);
}

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static keyless_info describe_strings(keyless_options options, const char *const *strings) {
    keyless_table *table;
    ASSERT_OK(try_strings(options, false, strings, &table, &error));
    const keyless_info info = *keyless_describe(table);
    keyless_free(table);
    return info;
}

static void only_digests_of_one_length_fix_the_hex_digits(void **state) {
    (void)state;
    keyless_report report;
    keyless_options hex = {.key_type = KEYLESS_KEY_HEX, .report = &report};
    assert_int_equal(describe_strings(hex, STRINGS(SHA1("0"), SHA1("1"))).hex_digits, 40);
    assert_int_equal(report.stray_keys, 0);
    assert_int_equal(describe_strings(hex, STRINGS("00aa", "00bb")).hex_digits, 0);
    assert_int_equal(describe_strings(hex, STRINGS(SHA1("0"), SHA1("1"), "abcd", SHA1("2"))).hex_digits, 0);
    assert_true(report.usual_digits == 40 && report.stray_keys == 1 && report.first_stray_place == 2);
    hex.hex_digits = KEYLESS_ANY_DIGITS;
    assert_int_equal(describe_strings(hex, STRINGS(SHA1("0"))).hex_digits, 0);
    hex.hex_digits = 4;
    assert_int_equal(describe_strings(hex, STRINGS("00aa")).hex_digits, 4);
    keyless_table *table;
    keyless_error error;
    assert_failure(try_strings(hex, false, STRINGS("00aa", "00"), &table, &error), &error, KEYLESS_ERROR_KEY);
    assert_int_equal(error.places[0], 1);
    hex.skip_invalid = true;
    assert_int_equal(describe_strings(hex, STRINGS("zz", "00aa", "00", "00bb")).keys, 2);
    assert_int_equal(report.skipped, 2);
}

static void a_query_that_cannot_be_a_key_is_told_from_an_absent_one(void **state) {
    (void)state;
    keyless_table *table;
    keyless_error why;
    ASSERT_OK(try_strings((keyless_options){.kind = KEYLESS_MPHF, .key_type = KEYLESS_KEY_HEX}, false,
                          STRINGS(SHA1("0")), &table, &error));
    const keyless_bytes digests[] = {text(SHA1("f")), text("abcd"), text(SHA1("g"))};
    assert_int_equal(keyless_check_keys(table, digests, 1, &why), 1);
    assert_int_equal(keyless_check_keys(table, digests, 3, &why), 1);
    assert_mentions(why.message, "40 hex digits");
    assert_int_equal(keyless_check_keys(table, digests + 2, 1, NULL), 0);
    assert_false(keyless_contains_bytes(table, "abcd", 4)); /* although the table has no check */
    keyless_free(table);

    ASSERT_OK(try_strings((keyless_options){.key_type = KEYLESS_KEY_KMER, .kmer_length = 4}, false, STRINGS("ACGU"),
                          &table, &error));
    const keyless_bytes kmers[] = {text("acgt"), text("ACNT"), text("ACG"), text("AC-T")};
    assert_true(keyless_contains_bytes(table, "ACGT", 4));
    assert_int_equal(keyless_check_keys(table, kmers, 4, &why), 2);
    assert_int_equal(keyless_check_keys(table, kmers + 3, 1, &why), 0);
    keyless_free(table);
}

static void the_delimiters_that_every_key_holds_are_recorded(void **state) {
    (void)state;
    const keyless_options plain = {0}, streamed = {.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_BBHASH};
    assert_string_equal(describe_strings(plain, STRINGS("a,b\tc", "\t,", "x;y,\t")).key_delimiters, "\t,");
    assert_string_equal(describe_strings(plain, STRINGS("a,b", "")).key_delimiters, "");
    assert_string_equal(describe_strings(streamed, STRINGS("a:b", "cd:")).key_delimiters, ":");
}

static void a_build_that_skips_nearly_everything_fails(void **state) {
    (void)state;
    keyless_report report;
    const keyless_options kmers = {.key_type = KEYLESS_KEY_KMER, .kmer_length = 4, .report = &report};
    keyless_table *table;
    keyless_error why;
    ASSERT_OK(try_strings(kmers, true, STRINGS("GAUUACANGG", "AC"), &table, &error));
    assert_true(keyless_describe(table)->keys == 4 && report.skipped == 3 && report.short_sequences == 1);
    keyless_free(table);
    assert_failure(try_strings(kmers, true, STRINGS("MKVLAAGICTWESPQRHDFNACGTMKVLAAGICTW"), &table, &why), &why,
                   KEYLESS_ERROR_KEY);
    assert_mentions(why.message, "protein");
    assert_failure(try_strings(kmers, true, STRINGS("ACG", "A"), &table, &why), &why, KEYLESS_ERROR_KEY);
    assert_mentions(why.message, "smaller k");
}

/* The dtype of a map of two values, or none if the build refuses them. */
static keyless_dtype dtype_of(keyless_options options, uint64_t first, uint64_t second) {
    keyless_table *table;
    options.size = sizeof options;
    options.kind = KEYLESS_MAP;
    if (keyless_build_u64(&options, (uint64_t[]){1, 2}, (uint64_t[]){first, second}, 2, &table, NULL)) return 0;
    const keyless_dtype dtype = keyless_describe(table)->value_dtype;
    keyless_free(table);
    return dtype;
}

static uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static void values_keep_a_dtype_that_holds_them(void **state) {
    (void)state;
    const keyless_options none = {0}, flag = {.value_dtype = KEYLESS_DTYPE_BOOL};
    keyless_options byte = {.value_type = KEYLESS_VALUE_INT, .value_dtype = KEYLESS_DTYPE_INT8};
    keyless_options half = {.value_type = KEYLESS_VALUE_FLOAT, .value_dtype = KEYLESS_DTYPE_FLOAT16};
    assert_int_equal(dtype_of(none, 5, INT64_MAX), KEYLESS_DTYPE_INT64);
    assert_int_equal(dtype_of(none, 5, (uint64_t)INT64_MAX + 1), KEYLESS_DTYPE_UINT64);
    assert_int_equal(dtype_of(flag, 0, 1), KEYLESS_DTYPE_BOOL);
    assert_int_equal(dtype_of(flag, 0, 2), 0);
    assert_int_equal(dtype_of(byte, (uint64_t)-128, 127), KEYLESS_DTYPE_INT8);
    assert_int_equal(dtype_of(byte, (uint64_t)-129, 0), 0);
    byte.on_duplicate = KEYLESS_DUPLICATE_SUM;
    assert_int_equal(dtype_of(byte, 1, 2), KEYLESS_DTYPE_INT64);
    assert_int_equal(dtype_of((keyless_options){.is_mutable = true, .value_dtype = KEYLESS_DTYPE_UINT8}, 1, 2),
                     KEYLESS_DTYPE_UINT64);
    assert_int_equal(dtype_of(half, bits_of(65504), bits_of(0x1p-24)), KEYLESS_DTYPE_FLOAT16);
    assert_int_equal(dtype_of(half, bits_of(INFINITY), bits_of(0x1p-25)), 0);
    assert_int_equal(dtype_of(half, bits_of(0), bits_of(2049)), 0);
    half.value_dtype = KEYLESS_DTYPE_INT8;
    assert_int_equal(dtype_of(half, 0, 0), 0);
}

static void a_cluster_describes_the_keys_as_one_machine_does(void **state) {
    keyless_options options = case_of(state)->options;
    enum { KEYS = 300, DIGITS = 32 };
    static char digits[KEYS][DIGITS + 1];
    records set = make_records(&options, 0, KEYS);
    for (size_t i = 0; i < KEYS; i++) {
        snprintf(digits[i], sizeof digits[i], "%032zx", i);
        set.keys_bytes[i] = text(digits[i]);
    }
    options.key_type = KEYLESS_KEY_HEX;
    for (unsigned expected = DIGITS, turn = 0; turn < 2; turn++, expected = 0, set.keys_bytes[KEYS - 1] = text("ab")) {
        keyless_table *alone = build(&options, &set), *together;
        ASSERT_OK(try_cluster(&options, &set, (cluster){.shares = 3}, &(keyless_output){.table = &together}, &error));
        assert_int_equal(keyless_describe(together)->hex_digits, expected);
        assert_same_and_free(together, alone);
        keyless_free(alone);
    }
    free_records(&set);
}

static void options_are_read_as_users_type_them(void **state) {
    (void)state;
    keyless_options options = {.size = sizeof options};
    const char *const good[][2] = {
        {"fp-rate", "2^-16"}, {"memory", ".5G"}, {"key-type", "kmer:31"},         {"gamma", "1.25"},
        {"method", "peel"},   {"threads", "0"},  {"seed", "18446744073709551615"}};
    for (size_t i = 0; i < COUNT(good); i++) ASSERT_OK(keyless_set_option(&options, good[i][0], good[i][1], &error));
    assert_true(options.fp_rate == 0x1p-16 && options.memory == 1 << 29 && options.kmer_length == 31);
    assert_true(options.gamma == 1.25 && options.method == KEYLESS_METHOD_PEEL && options.seed == UINT64_MAX);
    const char *const bad[][2] = {
        {"fp-rate", "0"},     {"fp-rate", "0,5"},      {"fp-rate", "1e"}, {"memory", "1X"},
        {"key-type", "kmer"}, {"key-type", "hex:3"},   {"seed", "-1"},    {"seed", "18446744073709551616"},
        {"levels", "65"},     {"rank-interval", "96"}, {"colour", "red"}};
    for (size_t i = 0; i < COUNT(bad); i++) {
        keyless_error why;
        assert_failure(keyless_set_option(&options, bad[i][0], bad[i][1], &why), &why, KEYLESS_ERROR_ARGUMENT);
        assert_mentions(why.message, bad[i][0]);
    }
    assert_true(options.fp_rate == 0x1p-16 && options.kmer_length == 31); /* a refusal changes nothing */
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(only_digests_of_one_length_fix_the_hex_digits, ONCE),
        PROMISE(a_query_that_cannot_be_a_key_is_told_from_an_absent_one, ONCE),
        PROMISE(the_delimiters_that_every_key_holds_are_recorded, ONCE),
        PROMISE(a_build_that_skips_nearly_everything_fails, ONCE),
        PROMISE(values_keep_a_dtype_that_holds_them, ONCE),
        PROMISE(a_cluster_describes_the_keys_as_one_machine_does, CLUSTERED | LEADING | TEXT_KEYS),
        PROMISE(options_are_read_as_users_type_them, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
