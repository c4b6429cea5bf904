/* What is particular to method `bbhash`: its options, its sizes, its table of last resort and its schedules. */
#include <math.h>
#include <stdio.h>

#include "support/files.h"
#include "support/tables.h"

static void sizes_are_those_of_the_paper(void **state) {
    static const struct {
        double gamma;
        unsigned rank_interval;
        double bits_per_key;
    } sizes[] = {{1, 0, 3.06}, {0, 0, 3.71}, {5, 0, 6.87}, {1, 1024, 2.89}};
    keyless_options options = case_of(state)->options;
    records set = make_records(&options, 0, MANY_KEYS);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        options.gamma = sizes[i].gamma;
        options.rank_interval = sizes[i].rank_interval;
        double bits = 8.0 * (double)assert_builds(&options, &set) / MANY_KEYS;
        REQUIRE(fabs(bits / sizes[i].bits_per_key - 1) < 0.01, "%g bits per key, not %g", bits, sizes[i].bits_per_key);
    }
    free_records(&set);
}

static void every_rank_interval_gives_the_same_numbers(void **state) {
    keyless_options options = case_of(state)->options;
    sample usual = make_sample(&options, 40000); /* with several samples at the longest interval */
    answers expected = ask(usual.table, &usual.set);
    for (options.rank_interval = 64; options.rank_interval <= 65536; options.rank_interval *= 2) {
        keyless_table *table = build(&options, &usual.set);
        answers result = ask(table, &usual.set);
        assert_memory_equal(result.values, expected.values, usual.set.count * sizeof *result.values);
        assert_int_equal(same_bytes(table, usual.table), options.rank_interval == 512);
        free_answers(&result);
        keyless_free(table);
    }
    free_answers(&expected);
    free_sample(&usual);
}

static void any_gamma_and_level_limit_answer(void **state) {
    static const double gammas[] = {1, 1.0000001, 1.37, 10, 1000};
    static const unsigned levels[] = {1, 3, 64};
    keyless_options options = case_of(state)->options;
    for (size_t count = 1; count < 3000; count *= 7) {
        records set = make_records(&options, 0, count);
        for (size_t i = 0; i < COUNT(gammas) * COUNT(levels); i++) {
            options.gamma = gammas[i / COUNT(levels)];
            options.levels = levels[i % COUNT(levels)];
            assert_builds(&options, &set);
        }
        free_records(&set);
    }
}

static void long_strings_of_last_resort_keep_their_numbers_when_saved(void **state) {
    enum { KEYS = 5000, LENGTH = 300, REST_ENTRY_BYTES = 24 };
    records set = make_records(&case_of(state)->options, 0, KEYS);
    char *text = allocate(KEYS * LENGTH + 1, 1);
    for (size_t i = 0; i < KEYS; i++) {
        snprintf(text + i * LENGTH, LENGTH + 1, "%*zu", LENGTH, i);
        set.keys_bytes[i] = (keyless_bytes){text + i * LENGTH, LENGTH};
    }
    keyless_table *tables[2] = {build(&case_of(state)->options, &set)};
    assert_true(keyless_size_bytes(tables[0]) > KEYS / 10 * REST_ENTRY_BYTES);
    ASSERT_OK(keyless_save(tables[0], "table.kl", &error));
    ASSERT_OK(keyless_open("table.kl", 0, &tables[1], &error));
    answers results[] = {ask(tables[0], &set), ask(tables[1], &set)};
    assert_memory_equal(results[0].values, results[1].values, KEYS * sizeof(uint64_t));
    for (size_t i = 0; i < COUNT(results); i++) {
        assert_holds(tables[i], &set);
        free_answers(&results[i]);
        keyless_free(tables[i]);
    }
    free(text);
    free_records(&set);
}

/* Returns how often the source was read. */
static unsigned assert_schedule_gives(keyless_options options, const records *set, bool repeatable,
                                      const keyless_table *expected) {
    feed input = {.set = set, .threads = options.threads > 1 ? 3 : 1};
    keyless_source source = source_of(&input, repeatable);
    if (options.no_spill) options.tmpdir = "missing";
    ASSERT_OK(keyless_build(&options, &source, &(keyless_output){.path = "table.kl"}, &error));
    assert_file_holds("table.kl", expected);
    assert_int_equal(count_entries("."), 1);
    return input.reads;
}

/* The distinct keys, and then the first of them again. */
static records make_repeated(const keyless_options *options, size_t keys, size_t repeats) {
    records set = make_records(options, 0, keys + repeats);
    for (size_t i = 0; i < repeats; i++) set_record(&set, keys + i, i, 0);
    return set;
}

static void every_schedule_gives_the_same_bytes(void **state) {
    enum { KEYS = 450000 }; /* the first level leaves too many over to move them into memory */
    keyless_options options = case_of(state)->options;
    options.gamma = 1;
    options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
    sample expected = make_sample(&options, KEYS);
    options.memory = 24 << 20;
    for (size_t repeats = 0; repeats <= 1000; repeats += 1000) {
        records set = make_repeated(&options, KEYS, repeats);
        for (options.threads = 1; options.threads <= 5; options.threads += 4) {
            options.no_spill = false;
            assert_int_equal(assert_schedule_gives(options, &set, false, expected.table), 1);
            unsigned reads = assert_schedule_gives(options, &set, true, expected.table);
            options.no_spill = true;
            assert_true(assert_schedule_gives(options, &set, true, expected.table) > reads);
        }
        free_records(&set);
    }
    free_sample(&expected);
}

static void a_level_in_slices_gives_the_same_bytes(void **state) {
    enum { KEYS = 100000, READS_FOR_A_WHOLE_LEVEL = 3 };
    keyless_options options = case_of(state)->options;
    options.gamma = 777; /* marking the first level takes 19 MB */
    options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
    sample expected = make_sample(&options, KEYS);
    records repeated = make_repeated(&options, KEYS, 100);
    options.memory = 16 << 20;
    options.threads = 3;
    assert_true(assert_schedule_gives(options, &expected.set, true, expected.table) > READS_FOR_A_WHOLE_LEVEL);
    assert_schedule_gives(options, &repeated, false, expected.table);
    free_records(&repeated);
    free_sample(&expected);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(sizes_are_those_of_the_paper, BBHASH | LEADING),
        PROMISE(every_rank_interval_gives_the_same_numbers, BBHASH | INT_KEYS | CHECKED),
        PROMISE(any_gamma_and_level_limit_answer, BBHASH),
        PROMISE(long_strings_of_last_resort_keep_their_numbers_when_saved, FEW_LEVELS | TEXT_KEYS),
        PROMISE(every_schedule_gives_the_same_bytes, BBHASH | CHECKED),
        PROMISE(a_level_in_slices_gives_the_same_bytes, BBHASH | LEADING),
        PROMISE(a_level_in_slices_gives_the_same_bytes, FEW_LEVELS),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
