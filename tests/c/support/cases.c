#include "cases.h"

#include <stdio.h>
#include <stdlib.h>

#include "files.h"

enum { BOTH_KEYS = INT_KEYS | TEXT_KEYS };

/* Each row runs with the key types among its traits. A new method adds its rows here. */
static const struct row {
    keyless_kind kind;
    keyless_method method;
    double fp_rate;
    unsigned check_bits;
    unsigned traits;
} rows[] = {
    {KEYLESS_MPHF, KEYLESS_METHOD_SWEEP, 0, 0, LEADING | BOTH_KEYS},
    {KEYLESS_MPHF, KEYLESS_METHOD_SWEEP, 0x1p-7, 7, BOTH_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_SLOTS, 0.05, 5, LEADING | BOTH_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_SLOTS, 0, 32, BOTH_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_SLOTS, 1, 0, BOTH_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_SLOTS, 0x1p-64, 64, BOTH_KEYS},
    {KEYLESS_FILTER, KEYLESS_METHOD_SLOTS, 0x1p-8, 8, BOTH_KEYS},
    {KEYLESS_FILTER, KEYLESS_METHOD_SLOTS, 0, 32, INT_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_SLOTS, 0, 32, MUTABLE | BOTH_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_RIBBON, 0.05, 5, LEADING | INT_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_RIBBON, 0, 32, TEXT_KEYS},
    {KEYLESS_FILTER, KEYLESS_METHOD_RIBBON, 0x1p-8, 8, LEADING | TEXT_KEYS},
    {KEYLESS_FILTER, KEYLESS_METHOD_RIBBON, 0.5, 1, INT_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_PEEL, 0.05, 5, LEADING | TEXT_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_PEEL, 0, 32, INT_KEYS},
    {KEYLESS_FILTER, KEYLESS_METHOD_PEEL, 0x1p-8, 8, LEADING | INT_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_PEEL, 0.05, 5, MUTABLE | INT_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_PEEL, 0, 32, MUTABLE | TEXT_KEYS},
    {KEYLESS_MPHF, KEYLESS_METHOD_BBHASH, 0, 0, LEADING | INT_KEYS},
    {KEYLESS_MPHF, KEYLESS_METHOD_BBHASH, 0x1p-7, 7, BOTH_KEYS},
    {KEYLESS_MPHF, KEYLESS_METHOD_BBHASH, 0, 0, FEW_LEVELS | TEXT_KEYS},
    {KEYLESS_MPHF, KEYLESS_METHOD_SPLIT, 0, 0, LEADING | INT_KEYS},
    {KEYLESS_MPHF, KEYLESS_METHOD_SPLIT, 0x1p-7, 7, BOTH_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_ENTROPY, 0.05, 5, INT_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_ENTROPY, 0, 32, TEXT_KEYS},
    {KEYLESS_MAP, KEYLESS_METHOD_CASCADE, 0.05, 5, BOTH_KEYS},
};

static const keyless_key_type key_types[] = {KEYLESS_KEY_INT, KEYLESS_KEY_TEXT};

enum { CASE_COUNT = COUNT(rows) * COUNT(key_types) };

typedef struct instance {
    test_case subject;
    char name[160];
} instance;

/* Fills in the case with this number, and returns its traits, or 0 if its row lacks that key type. */
static unsigned make_case(size_t number, test_case *subject) {
    const struct row *row = &rows[number / COUNT(key_types)];
    keyless_key_type key_type = key_types[number % COUNT(key_types)];
    unsigned other_keys = key_type == KEYLESS_KEY_INT ? TEXT_KEYS : INT_KEYS, traits = row->traits & ~other_keys;
    if (!(traits & BOTH_KEYS)) return 0;
    subject->options = (keyless_options){.size = sizeof(keyless_options),
                                         .kind = row->kind,
                                         .method = row->method,
                                         .key_type = key_type,
                                         .fp_rate = row->fp_rate,
                                         .is_mutable = traits & MUTABLE,
                                         .levels = traits & FEW_LEVELS ? 2 : 0};
    subject->check_bits = row->check_bits;
    subject->leading = row->traits & LEADING;

    if (!(traits & MUTABLE)) traits |= IMMUTABLE;
    if (row->method != KEYLESS_METHOD_BBHASH && row->method != KEYLESS_METHOD_CASCADE) traits |= CLUSTERED;
    if (row->kind == KEYLESS_MAP) traits |= MAPS;
    traits |= row->kind == KEYLESS_MPHF ? MPHFS : NOT_MPHFS;
    if (row->kind != KEYLESS_FILTER) traits |= NOT_FILTERS;
    if (row->check_bits > 0) traits |= CHECKED;
    if (row->method == KEYLESS_METHOD_BBHASH) traits |= BBHASH;
    if (row->method != KEYLESS_METHOD_CASCADE) traits |= ANY_VALUES;
    if (row->method == KEYLESS_METHOD_ENTROPY || row->method == KEYLESS_METHOD_CASCADE) traits |= FOR_SKEW;
    if (row->method == KEYLESS_METHOD_SLOTS) traits |= SLOTS;
    if (row == rows) traits |= EACH_KEY_TYPE;
    if (number == 0) traits |= ONCE;
    return traits;
}

const test_case *case_of(void **state) { return *state; }

static int set_up(void **state) {
    (void)state;
    return enter_new_folder();
}

static int tear_down(void **state) {
    (void)state;
    return remove_current_folder();
}

int check_promises(const promise *promises, size_t count, int argc, char **argv) {
    instance *instances = calloc(count * CASE_COUNT, sizeof *instances);
    struct CMUnitTest *tests = calloc(count * CASE_COUNT, sizeof *tests);
    if (!instances || !tests) abort();

    size_t total = 0;
    for (const promise *next = promises; next < promises + count; next++) {
        size_t before = total;
        unsigned methods_seen = 0;
        for (size_t number = 0; number < CASE_COUNT; number++) {
            instance *run = &instances[total];
            unsigned traits = make_case(number, &run->subject);
            if (!traits || next->traits & ~traits) continue;
            const keyless_options *options = &run->subject.options;
            if (TESTS_SMALL && next->traits & LEADING && methods_seen >> options->method & 1) continue;
            methods_seen |= 1U << options->method;
            snprintf(run->name, sizeof run->name, "%s[%s-%s-%s-%u%s]", next->name, keyless_kind_name(options->kind),
                     keyless_method_name(options->method), keyless_key_type_name(options->key_type),
                     run->subject.check_bits,
                     options->is_mutable ? "-mutable"
                     : options->levels   ? "-few-levels"
                                         : "");
            tests[total++] = (struct CMUnitTest){run->name, next->check, set_up, tear_down, &run->subject};
        }
        if (total == before) {
            fprintf(stderr, "no case has the traits of %s\n", next->name);
            abort();
        }
    }

    if (argc > 1) cmocka_set_test_filter(argv[1]);
    int failures = _cmocka_run_group_tests(argv[0], tests, total, NULL, NULL);
    free(tests);
    free(instances);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
