/* Options have their stated defaults, and ones that make no sense are refused. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "support/tables.h"

static void assert_options_refused(keyless_options options) {
    keyless_builder *builder = NULL;
    keyless_error error = {0};
    assert_failure(keyless_builder_new(&options, &builder, &error), &error, KEYLESS_ERROR_ARGUMENT);
    assert_int_equal(keyless_builder_new(&options, &builder, NULL), KEYLESS_ERROR_ARGUMENT);
    assert_null(builder);
}

#define OPTIONS(...) ((keyless_options){.size = sizeof(keyless_options), __VA_ARGS__})
#define BBHASH_OPTIONS(...) OPTIONS(.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_BBHASH, __VA_ARGS__)

static void options_that_make_no_sense_are_refused(void **state) {
    (void)state;
    const keyless_options refused[] = {
        {.kind = KEYLESS_MAP},
        OPTIONS(.kind = 0),
        OPTIONS(.kind = 99),
        OPTIONS(.kind = KEYLESS_MAP, .method = 99),
        OPTIONS(.kind = KEYLESS_MAP, .key_type = 99),
        OPTIONS(.kind = KEYLESS_MAP, .value_type = 99),
        OPTIONS(.kind = KEYLESS_MAP, .on_duplicate = 99),
        OPTIONS(.kind = KEYLESS_MAP, .method = KEYLESS_METHOD_SWEEP),
        OPTIONS(.kind = KEYLESS_FILTER, .method = KEYLESS_METHOD_SWEEP),
        OPTIONS(.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_SLOTS),
        OPTIONS(.kind = KEYLESS_FILTER, .fp_rate = 1),
        OPTIONS(.kind = KEYLESS_MPHF, .value_type = KEYLESS_VALUE_UINT),
        OPTIONS(.kind = KEYLESS_FILTER, .value_type = KEYLESS_VALUE_TEXT),
        OPTIONS(.kind = KEYLESS_MPHF, .on_duplicate = KEYLESS_DUPLICATE_SUM),
        OPTIONS(.kind = KEYLESS_MAP, .value_type = KEYLESS_VALUE_TEXT, .on_duplicate = KEYLESS_DUPLICATE_SUM),
        OPTIONS(.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_RIBBON),
        OPTIONS(.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_PEEL),
        OPTIONS(.kind = KEYLESS_MPHF, .is_mutable = true),
        OPTIONS(.kind = KEYLESS_FILTER, .is_mutable = true),
        OPTIONS(.kind = KEYLESS_MAP, .is_mutable = true, .method = KEYLESS_METHOD_RIBBON),
        OPTIONS(.kind = KEYLESS_MAP, .is_mutable = true, .fp_rate = 1),
        OPTIONS(.kind = KEYLESS_MAP, .is_mutable = true, .value_type = KEYLESS_VALUE_TEXT),
        OPTIONS(.kind = KEYLESS_MAP, .is_mutable = true, .value_bits = 65),
        OPTIONS(.kind = KEYLESS_MAP, .is_mutable = true, .value_type = KEYLESS_VALUE_FLOAT, .value_bits = 32),
        OPTIONS(.kind = KEYLESS_MAP, .value_bits = 8),
        OPTIONS(.kind = KEYLESS_MAP, .method = KEYLESS_METHOD_BBHASH),
        OPTIONS(.kind = KEYLESS_FILTER, .method = KEYLESS_METHOD_BBHASH),
        OPTIONS(.kind = KEYLESS_MPHF, .gamma = 2),
        OPTIONS(.kind = KEYLESS_MPHF, .rank_interval = 512),
        OPTIONS(.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_SWEEP, .levels = 25),
        OPTIONS(.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_ENTROPY),
        OPTIONS(.kind = KEYLESS_MAP, .is_mutable = true, .method = KEYLESS_METHOD_ENTROPY),
        OPTIONS(.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_CASCADE),
        OPTIONS(.kind = KEYLESS_FILTER, .method = KEYLESS_METHOD_CASCADE),
        OPTIONS(.kind = KEYLESS_MAP, .is_mutable = true, .method = KEYLESS_METHOD_CASCADE),
        OPTIONS(.kind = KEYLESS_MAP, .has_exclusions = true),
        OPTIONS(.kind = KEYLESS_MPHF, .has_exclusions = true),
        OPTIONS(.kind = KEYLESS_FILTER, .has_exclusions = true, .method = KEYLESS_METHOD_RIBBON),
        BBHASH_OPTIONS(.gamma = 0.999),
        BBHASH_OPTIONS(.gamma = -2),
        BBHASH_OPTIONS(.gamma = 1000.5),
        BBHASH_OPTIONS(.gamma = INFINITY),
        BBHASH_OPTIONS(.gamma = NAN),
        BBHASH_OPTIONS(.rank_interval = 32),
        BBHASH_OPTIONS(.rank_interval = 768),
        BBHASH_OPTIONS(.rank_interval = 1 << 17),
        BBHASH_OPTIONS(.levels = 65),
    };
    for (size_t i = 0; i < COUNT(refused); i++) assert_options_refused(refused[i]);
}

static void a_rate_outside_its_range_is_refused(void **state) {
    static const double rates[] = {-0.5, 0x1p-65, 1.001, INFINITY, NAN};
    keyless_options options = case_of(state)->options;
    for (size_t i = 0; i < COUNT(rates); i++) {
        options.fp_rate = rates[i];
        assert_options_refused(options);
    }
}

static void a_rate_is_rounded_down_to_a_power_of_two(void **state) {
    const struct {
        double rate;
        int bits;
    } roundings[] = {
        {0.999, 1}, {0.5, 1}, {0.001, 10}, {1e-6, 20}, {nextafter(0x1p-16, 1), 16}, {nextafter(0x1p-16, 0), 17}};
    keyless_options options = case_of(state)->options;
    for (size_t i = 0; i < COUNT(roundings); i++) {
        options.fp_rate = roundings[i].rate;
        sample built = make_sample(&options, 10);
        assert_int_equal(keyless_describe(built.table)->check_bits, roundings[i].bits);
        assert_true(keyless_describe(built.table)->fp_rate == ldexp(1, -roundings[i].bits));
        free_sample(&built);
    }
}

static void a_table_describes_itself(void **state) {
    keyless_options options = case_of(state)->options;
    options.seed = UINT64_MAX - 41;
    sample built = make_sample(&options, 1234);
    const keyless_info *info = keyless_describe(built.table);
    assert_int_equal(info->kind, options.kind);
    assert_int_equal(info->method, options.method);
    assert_int_equal(info->key_type, options.key_type);
    assert_int_equal(info->value_type, options.kind == KEYLESS_MAP ? KEYLESS_VALUE_UINT : KEYLESS_VALUE_DEFAULT);
    assert_int_equal(info->check_bits, case_of(state)->check_bits);
    assert_int_equal(info->keys, 1234);
    assert_int_equal(info->strings, 0);
    assert_int_equal(info->seed, options.seed);
    assert_int_equal(info->is_mutable, options.is_mutable);
    free_sample(&built);
}

static void a_kind_is_all_that_options_need(void **state) {
    const keyless_options *full = &case_of(state)->options;
    records set = make_records(full, 0, 1000);
    keyless_table *table = build(&OPTIONS(.kind = full->kind), &set);
    assert_holds(table, &set);
    assert_int_not_equal(keyless_describe(table)->method, KEYLESS_METHOD_AUTO);
    assert_int_equal(keyless_describe(table)->key_type, full->key_type);
    keyless_free(table);
    free_records(&set);
}

static void constants_have_the_names_of_the_command_line(void **state) {
    (void)state;
    assert_string_equal(keyless_kind_name(KEYLESS_MPHF), "mphf");
    assert_string_equal(keyless_method_name(KEYLESS_METHOD_AUTO), "auto");
    assert_string_equal(keyless_key_type_name(KEYLESS_KEY_BYTES), "bytes");
    assert_string_equal(keyless_value_type_name(KEYLESS_VALUE_FLOAT), "float");
    assert_string_equal(keyless_on_duplicate_name(KEYLESS_DUPLICATE_SUM), "sum");
    assert_null(keyless_kind_name(KEYLESS_MPHF + 1));
    assert_null(keyless_method_name(99));
    assert_null(keyless_key_type_name(99));
    assert_null(keyless_value_type_name(KEYLESS_VALUE_ROW + 1));
    assert_null(keyless_on_duplicate_name(KEYLESS_DUPLICATE_DROP + 1));
    assert_string_equal(keyless_version(), KEYLESS_VERSION);
}

static void every_choice_in_the_help_is_taken(void **state) {
    (void)state;
    const char *const names[] = {"method", "on-duplicate", "key-type", "value-type"};
    keyless_option_help help;
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_true(keyless_describe_option(names[i], &help));
        assert_non_null(strchr(help.choices, '|'));
        for (char *choice = strtok(help.choices, "|"); choice; choice = strtok(NULL, "|")) {
            char *placeholder = strpbrk(choice, "KN");
            if (placeholder) *placeholder = '8';
            assert_int_equal(keyless_set_option(&OPTIONS(.kind = KEYLESS_MAP), names[i], choice, NULL), KEYLESS_OK);
        }
    }
    assert_true(keyless_describe_option("gamma", &help));
    assert_string_equal(help.text, "bbhash: a level's bits per key, 1 to 1000 (default 2)");
    assert_string_equal(help.choices, "");
    assert_false(keyless_describe_option("colour", &help));
}

static void typed_options_keep_to_their_limits(void **state) {
    (void)state;
    const char *const last_and_next[][3] = {{"fp-rate", "2^-64", "2^-65"},
                                            {"fp-rate", "1", "1.01"},
                                            {"gamma", "1", "0"},
                                            {"gamma", "1000", "1000.1"},
                                            {"value-bits", "1", "0"},
                                            {"value-bits", "64", "4294967297"},
                                            {"rank-interval", "64", "32"},
                                            {"threads", "4096", "4097"},
                                            {"key-type", "kmer:1", "kmer:0"},
                                            {"key-type", "kmer:64", "kmer:65"},
                                            {"key-type", "hex:2", "hex:0"},
                                            {"key-type", "hex:8192", "hex:8194"},
                                            {"key-type", "hex:any", "hex:4294967295"},
                                            {"memory", "1", "0"}};
    for (size_t i = 0; i < COUNT(last_and_next); i++) {
        const char *const *row = last_and_next[i];
        keyless_options options = OPTIONS(.kind = KEYLESS_MAP);
        assert_int_equal(keyless_set_option(&options, row[0], row[1], NULL), KEYLESS_OK);
        assert_int_equal(keyless_set_option(&options, row[0], row[2], NULL), KEYLESS_ERROR_ARGUMENT);
    }
}

static void the_value_type_follows_from_what_was_seen(void **state) {
    (void)state;
    enum { PARSED_FRACTION = KEYLESS_SAW_PARSED | KEYLESS_SAW_TEXT | KEYLESS_SAW_FLOAT };
    const struct {
        unsigned seen;
        keyless_value_type read_only, when_mutable;
    } rules[] = {
        {0, KEYLESS_VALUE_UINT, KEYLESS_VALUE_INT},
        {KEYLESS_SAW_UNSIGNED, KEYLESS_VALUE_UINT, KEYLESS_VALUE_UINT},
        {KEYLESS_SAW_NEGATIVE, KEYLESS_VALUE_INT, KEYLESS_VALUE_INT},
        {KEYLESS_SAW_NEGATIVE | KEYLESS_SAW_FLOAT, KEYLESS_VALUE_FLOAT, KEYLESS_VALUE_FLOAT},
        {KEYLESS_SAW_TEXT, KEYLESS_VALUE_TEXT, KEYLESS_VALUE_TEXT},
        {KEYLESS_SAW_BYTES, KEYLESS_VALUE_BYTES, KEYLESS_VALUE_BYTES},
        {KEYLESS_SAW_PARSED, KEYLESS_VALUE_UINT, KEYLESS_VALUE_UINT},
        {PARSED_FRACTION, KEYLESS_VALUE_TEXT, KEYLESS_VALUE_FLOAT},
    };
    for (size_t i = 0; i < COUNT(rules); i++) {
        for (int is_mutable = 0; is_mutable < 2; is_mutable++) {
            keyless_options options = OPTIONS(.is_mutable = is_mutable);
            keyless_infer_value_type(&options, rules[i].seen, KEYLESS_DTYPE_DEFAULT);
            assert_int_equal(options.value_type, is_mutable ? rules[i].when_mutable : rules[i].read_only);
        }
    }
}

static void available_resources_are_within_the_machine(void **state) {
    (void)state;
    assert_in_range(keyless_available_threads(), 1, sysconf(_SC_NPROCESSORS_CONF));
    assert_in_range(keyless_available_memory(), 1 << 20, (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(options_that_make_no_sense_are_refused, ONCE),
        PROMISE(a_rate_outside_its_range_is_refused, LEADING),
        PROMISE(a_rate_is_rounded_down_to_a_power_of_two, LEADING),
        PROMISE(a_table_describes_itself, EVERY_CASE),
        PROMISE(a_kind_is_all_that_options_need, EVERY_CASE),
        PROMISE(constants_have_the_names_of_the_command_line, ONCE),
        PROMISE(every_choice_in_the_help_is_taken, ONCE),
        PROMISE(typed_options_keep_to_their_limits, ONCE),
        PROMISE(the_value_type_follows_from_what_was_seen, ONCE),
        PROMISE(available_resources_are_within_the_machine, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
