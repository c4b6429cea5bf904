/* A build stays within options.memory, by scratch files or by reading its source again, and gives the same bytes. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "support/files.h"
#include "support/repeats.h"

/* The signatures of this many keys alone exceed the budget. */
enum { BUDGET = 24 << 20, TOO_MANY_KEYS = 3200000 };

static keyless_options small_budget(void **state) {
    keyless_options options = case_of(state)->options;
    options.memory = BUDGET;
    /* A part of `peel` has four times the keys. These budgets still cannot hold it beside all the records. */
    if (options.method == KEYLESS_METHOD_PEEL) options.memory *= options.kind == KEYLESS_MAP ? 3 : 2;
    options.tmpdir = ".";
    return options;
}

typedef struct generator {
    keyless_options options;
    size_t count;
    bool repeatable;
    bool has_one_key; /* every record is the first */
    bool dies;        /* after the last record, when scratch files are open */
} generator;

/* Gives the records of make_records without holding them. */
static keyless_status generate(void *context, keyless_builder *builder, keyless_error *error) {
    enum { BATCH = 4000 };
    const generator *input = context;
    keyless_status status = KEYLESS_OK;
    for (size_t start = 0; start < input->count && status == KEYLESS_OK; start += BATCH) {
        records some =
            make_records(&input->options, start, input->count - start < BATCH ? input->count - start : BATCH);
        for (size_t i = 0; input->has_one_key && i < some.count; i++) set_record(&some, i, 0, value_of(0));
        keyless_batch batch = batch_of(&some, 0, some.count);
        status = keyless_builder_add(builder, &batch, error);
        free_records(&some);
    }
    if (input->dies) raise(SIGKILL);
    return status;
}

static keyless_status build_file(generator *input, keyless_error *error) {
    keyless_source source = {.read = generate, .context = input, .repeatable = input->repeatable};
    return keyless_build(&input->options, &source, &(keyless_output){.path = "table.kl"}, error);
}

static long peak_resident_mib(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

enum { BUILD_FAILED = 255 };

/* Returns by how many MiB the build raised the peak resident size. */
static int build_with_few_descriptors(void *context) {
    long before = peak_resident_mib();
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}) || build_file(context, NULL)) return BUILD_FAILED;
    long growth = peak_resident_mib() - before;
    return growth < BUILD_FAILED ? (int)growth : BUILD_FAILED - 1;
}

static void ten_million_keys_build_in_64_mib(void **state) {
    generator input = {.options = case_of(state)->options, .count = 10000000};
    input.options.memory = 64 << 20;
    /* AddressSanitizer's own memory would count, so under it the build need only succeed. */
    assert_in_range(in_child(build_with_few_descriptors, &input), 0, TESTS_SMALL ? BUILD_FAILED - 1 : 64);
    assert_int_equal(count_entries("."), 1);
    keyless_table *table = NULL;
    ASSERT_OK(keyless_open("table.kl", 0, &table, &error));
    assert_int_equal(keyless_describe(table)->keys, input.count);
    keyless_free(table);
}

static void one_key_millions_of_times_stays_within_the_budget(void **state) {
    generator input = {.options = small_budget(state), .count = TOO_MANY_KEYS, .has_one_key = true};
    input.options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
    assert_in_range(in_child(build_with_few_descriptors, &input), 0,
                    TESTS_SMALL ? BUILD_FAILED - 1 : input.options.memory >> 20);
    sample expected = make_sample(&case_of(state)->options, 1);
    assert_file_holds("table.kl", expected.table);
    free_sample(&expected);
}

static keyless_options least_budget(void **state) {
    keyless_options options = case_of(state)->options;
    options.memory = (options.method == KEYLESS_METHOD_PEEL ? 32 : 16) << 20; /* for its larger parts */
    options.tmpdir = ".";
    return options;
}

static void one_key_millions_of_times_needs_no_scratch_file(void **state) {
    generator input = {.options = least_budget(state), .count = 3000000, .repeatable = true, .has_one_key = true};
    input.options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
    input.options.no_spill = true;
    ASSERT_OK(build_file(&input, &error));
    sample expected = make_sample(&case_of(state)->options, 1);
    assert_file_holds("table.kl", expected.table);
    free_sample(&expected);
}

static void a_conflict_a_million_times_is_named_with_no_scratch_file(void **state) {
    keyless_options options = least_budget(state);
    options.no_spill = true;
    records set = make_records(&options, 0, 1000000);
    for (size_t i = 0; i < set.count; i++) set_record(&set, i, 0, i % 2);
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(try_build(&options, &set, &table, &error), &error, KEYLESS_ERROR_DUPLICATE);
    assert_int_equal(strtoull(error.key, NULL, 10), set.keys_u64[0]);
    assert_int_equal(error.places[0], 0);
    assert_int_equal(error.places[1], 1);
    free_records(&set);
}

static void a_bbhash_merges_one_repeat_in_the_least_budget(void **state) {
    keyless_options options = least_budget(state);
    options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
    repeat_pattern pattern = {.keys = TOO_MANY_KEYS, .repeated = 1, .times = 2};
    assert_repeats_merge(&options, &case_of(state)->options, pattern);
}

static void scratch_files_and_rereading_give_the_same_bytes(void **state) {
    sample expected = make_sample(&case_of(state)->options, TOO_MANY_KEYS);
    generator input = {.options = small_budget(state), .count = TOO_MANY_KEYS};
    for (int no_spill = 0; no_spill < 2; no_spill++) {
        input.repeatable = input.options.no_spill = no_spill;
        input.options.tmpdir = no_spill ? "missing" : ".";
        ASSERT_OK(build_file(&input, &error));
        assert_file_holds("table.kl", expected.table);
        assert_int_equal(count_entries("."), 1);
    }
    free_sample(&expected);
}

static void repeats_far_apart_merge_through_scratch_files(void **state) {
    keyless_options options = small_budget(state);
    options.on_duplicate = KEYLESS_DUPLICATE_LAST;
    static const size_t times[] = {2, 3, 257};
    for (size_t i = 0; i < (TESTS_SMALL ? 1 : COUNT(times)); i++) {
        repeat_pattern pattern = {.keys = TOO_MANY_KEYS / 2, .repeated = 100, .times = times[i]};
        assert_repeats_merge(&options, &case_of(state)->options, pattern);
    }
    repeat_pattern one_key = {.keys = 10, .repeated = 1, .times = TOO_MANY_KEYS};
    assert_repeats_merge(&options, &case_of(state)->options, one_key);
    assert_int_equal(count_entries("."), 0);
}

static void a_killed_build_leaves_no_scratch_file(void **state) {
    generator input = {.options = small_budget(state), .count = TOO_MANY_KEYS, .dies = true};
    assert_int_equal(in_child(build_with_few_descriptors, &input), -SIGKILL);
#ifdef KEYLESS_POSIX
    /* Without unnamed files, the unfinished table stays until the next write to its path. */
    input.dies = false;
    assert_in_range(in_child(build_with_few_descriptors, &input), 0, BUILD_FAILED - 1);
    assert_int_equal(count_entries("."), 1);
#else
    assert_int_equal(count_entries("."), 0);
#endif
}

/* A limit on file size stands in for a full disk. Returns the system's error, if the message blames scratch files. */
static int build_past_size_limit(void *context) {
    keyless_error error = {0};
    signal(SIGXFSZ, SIG_IGN);
    if (setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 << 20, 2 << 20})) return BUILD_FAILED;
    return build_file(context, &error) == KEYLESS_ERROR_IO && strstr(error.message, "scratch") ? error.system_error : 0;
}

static void a_full_scratch_disk_is_an_error_that_leaves_the_old_table(void **state) {
    sample old = make_sample(&case_of(state)->options, 10);
    ASSERT_OK(keyless_save(old.table, "table.kl", &error));
    generator input = {.options = small_budget(state), .count = TOO_MANY_KEYS};
    for (int repeatable = 0; repeatable < 2; repeatable++) {
        input.repeatable = repeatable;
        assert_int_equal(in_child(build_past_size_limit, &input), EFBIG);
        assert_int_equal(count_entries("."), 1);
        assert_file_holds("table.kl", old.table);
    }
    free_sample(&old);
}

static void *build_in_memory(void *context) {
    generator *input = context;
    keyless_table *table = NULL;
    keyless_source source = {.read = generate, .context = input};
    (void)keyless_build(&input->options, &source, &(keyless_output){.table = &table}, NULL);
    return table;
}

static void two_builds_share_a_scratch_folder(void **state) {
    generator input = {.options = small_budget(state), .count = TOO_MANY_KEYS};
    pthread_t thread;
    void *other = NULL;
    assert_int_equal(pthread_create(&thread, NULL, build_in_memory, &input), 0);
    keyless_table *table = build_in_memory(&input);
    assert_int_equal(pthread_join(thread, &other), 0);
    REQUIRE(table && other, "a build failed");
    assert_same_and_free(other, table);
    assert_int_equal(count_entries("."), 0);
    keyless_free(table);
}

static void a_missing_scratch_folder_is_named(void **state) {
    generator input = {.options = small_budget(state), .count = TOO_MANY_KEYS};
    input.options.tmpdir = "missing";
    keyless_error error = {0};
    assert_failure(build_file(&input, &error), &error, KEYLESS_ERROR_IO);
    assert_int_equal(error.system_error, ENOENT);
    assert_mentions(error.message, "missing");
    assert_int_equal(count_entries("."), 0);
}

static void a_budget_too_small_to_work_is_an_error(void **state) {
    generator input = {.options = case_of(state)->options, .count = MANY_KEYS};
    input.options.memory = 1000;
    keyless_error error = {0};
    assert_failure(build_file(&input, &error), &error, KEYLESS_ERROR_MEMORY);
    assert_int_equal(count_entries("."), 0);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        /* First, while this process holds no freed memory that its child could use unseen. */
        PROMISE(ten_million_keys_build_in_64_mib, TESTS_SMALL ? ONCE : LEADING),
        PROMISE(one_key_millions_of_times_stays_within_the_budget, TESTS_SMALL ? ONCE : LEADING | INT_KEYS),
        PROMISE(one_key_millions_of_times_needs_no_scratch_file, TESTS_SMALL ? ONCE : LEADING | INT_KEYS),
        PROMISE(a_conflict_a_million_times_is_named_with_no_scratch_file, NOT_FILTERS | LEADING | INT_KEYS),
        PROMISE(a_bbhash_merges_one_repeat_in_the_least_budget, BBHASH | LEADING),
        PROMISE(scratch_files_and_rereading_give_the_same_bytes, LEADING),
        PROMISE(repeats_far_apart_merge_through_scratch_files, TESTS_SMALL ? ONCE : LEADING | INT_KEYS),
#if !TESTS_SMALL
        PROMISE(repeats_far_apart_merge_through_scratch_files, FOR_SKEW | ANY_VALUES | INT_KEYS),
#endif
        PROMISE(a_killed_build_leaves_no_scratch_file, ONCE),
        PROMISE(a_full_scratch_disk_is_an_error_that_leaves_the_old_table, LEADING | INT_KEYS),
        PROMISE(two_builds_share_a_scratch_folder, ONCE),
        PROMISE(a_missing_scratch_folder_is_named, ONCE),
        PROMISE(a_budget_too_small_to_work_is_an_error, LEADING),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
