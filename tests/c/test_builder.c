/* The contracts of the streaming builder, of sources and of the progress callback. */
#include <pthread.h>

#include "support/files.h"
#include "support/tables.h"

static keyless_builder *new_builder(const keyless_options *options) {
    keyless_builder *builder = NULL;
    ASSERT_OK(keyless_builder_new(options, &builder, &error));
    return builder;
}

static void the_builder_keeps_no_pointer_into_a_batch(void **state) {
    keyless_options options = case_of(state)->options;
    if (options.kind == KEYLESS_MAP) options.value_type = KEYLESS_VALUE_TEXT;
    records texts = make_records(&(keyless_options){.key_type = KEYLESS_KEY_TEXT}, 0, 500);
    records set = make_records(&options, 0, texts.count);
    if (options.kind == KEYLESS_MAP) set.strings = texts.keys_bytes;
    keyless_table *expected = build(&options, &set), *table = NULL;

    keyless_builder *builder = new_builder(&options);
    ASSERT_OK(keyless_builder_add(builder, &(keyless_batch){0}, &error));
    for (uint64_t id = 0; id < set.count; id++) {
        set_record(&set, 0, id, 0);
        set_record(&texts, 0, id, 0);
        keyless_batch batch = batch_of(&set, 0, 1);
        ASSERT_OK(keyless_builder_add(builder, &batch, &error));
    }
    free_records(&set);
    free_records(&texts);
    ASSERT_OK(keyless_builder_finish(builder, &(keyless_output){.table = &table}, &error));
    keyless_builder_free(builder);
    assert_same_and_free(table, expected);
    keyless_free(expected);
}

static void assert_batch_spoils_builder(const keyless_options *options, keyless_batch bad, keyless_batch good) {
    keyless_builder *builder = new_builder(options);
    keyless_table *table = NULL;
    keyless_error first = {0}, later = {0}, last = {0};
    assert_failure(keyless_builder_add(builder, &bad, &first), &first, KEYLESS_ERROR_ARGUMENT);
    assert_failure(keyless_builder_add(builder, &good, &later), &later, KEYLESS_ERROR_ARGUMENT);
    assert_failure(keyless_builder_finish(builder, &(keyless_output){.table = &table}, &last), &last, first.status);
    assert_string_equal(later.message, first.message);
    assert_string_equal(last.message, first.message);
    assert_null(table);
    keyless_builder_free(builder);
}

static void a_batch_that_does_not_suit_fails_every_later_call(void **state) {
    const keyless_options *options = &case_of(state)->options;
    records set = make_records(options, 0, 1);
    const keyless_batch good = batch_of(&set, 0, 1);
    keyless_batch bad = good;
    bad.keys_u64 = good.keys_u64 ? NULL : &(const uint64_t){7};
    bad.keys_bytes = good.keys_bytes ? NULL : &(const keyless_bytes){"ada", 3};
    assert_batch_spoils_builder(options, bad, good);
    if (options->kind == KEYLESS_MAP) {
        bad = good;
        bad.values_u64 = NULL;
        assert_batch_spoils_builder(options, bad, good);
        bad.values_bytes = &(const keyless_bytes){"36", 2};
        assert_batch_spoils_builder(options, bad, good);
    }
    free_records(&set);
}

static void a_builder_finishes_once(void **state) {
    keyless_builder *builder = new_builder(&case_of(state)->options);
    keyless_table *table = NULL, *second = NULL;
    ASSERT_OK(keyless_builder_finish(builder, &(keyless_output){.table = &table}, &error));

    records set = make_records(&case_of(state)->options, 0, 1);
    keyless_batch batch = batch_of(&set, 0, 1);
    keyless_error error = {0};
    keyless_status status = keyless_builder_finish(builder, &(keyless_output){.table = &second}, &error);
    assert_failure(status, &error, KEYLESS_ERROR_ARGUMENT);
    assert_failure(keyless_builder_add(builder, &batch, &error), &error, KEYLESS_ERROR_ARGUMENT);
    keyless_builder_free(builder);
    keyless_free(table);
    free_records(&set);
}

static void an_output_is_a_table_or_a_file_or_both(void **state) {
    records set = make_records(&case_of(state)->options, 0, 10);
    keyless_error why = {0};
    keyless_status status = try_stream(&case_of(state)->options, &(feed){.set = &set}, &(keyless_output){0}, &why);
    assert_failure(status, &why, KEYLESS_ERROR_ARGUMENT);
    assert_int_equal(count_entries("."), 0);
    keyless_table *table = NULL;
    keyless_output both = {.table = &table, .path = "table.kl"};
    ASSERT_OK(try_stream(&case_of(state)->options, &(feed){.set = &set}, &both, &error));
    assert_holds(table, &set);
    assert_file_holds("table.kl", table);
    keyless_free(table);
    free_records(&set);
}

static void success_leaves_the_error_untouched(void **state) {
    keyless_options options = case_of(state)->options;
    options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
    records set = make_records(&options, 0, 1000);
    set_record(&set, 999, 0, 1);
    keyless_table *table = NULL;
    keyless_error error = {.status = KEYLESS_ERROR_LIMIT, .message = "as it was"};
    assert_int_equal(try_build(&options, &set, &table, &error), KEYLESS_OK);
    assert_int_equal(error.status, KEYLESS_ERROR_LIMIT);
    assert_string_equal(error.message, "as it was");
    keyless_free(table);
    free_records(&set);
}

static keyless_status read_then_fail(void *context, keyless_builder *builder, keyless_error *error) {
    assert_int_equal(read_feed(context, builder, error), KEYLESS_OK);
    *error = (keyless_error){.status = KEYLESS_ERROR_IO, .message = "the tape broke"};
    return error->status;
}

static void the_failure_of_a_source_reaches_the_caller(void **state) {
    const keyless_options *options = &case_of(state)->options;
    records set = make_records(options, 0, 5000);
    keyless_source source = {.read = read_then_fail, .context = &(feed){.set = &set}};
    keyless_output output = {.path = "table.kl"};
    keyless_error error = {0};
    assert_failure(keyless_build(options, &source, &output, &error), &error, KEYLESS_ERROR_IO);
    assert_string_equal(error.message, "the tape broke");
    assert_int_equal(keyless_build(options, &source, &output, NULL), KEYLESS_ERROR_IO);
    assert_int_equal(count_entries("."), 0);
    free_records(&set);
}

typedef struct watcher {
    pthread_t caller;
    unsigned calls, faults;
} watcher;

static bool watch(void *context, const char *phase, uint64_t done, uint64_t total) {
    watcher *seen = context;
    seen->calls++;
    seen->faults += !pthread_equal(pthread_self(), seen->caller) || !phase[0] || (total > 0 && done > total);
    return true;
}

static void progress_is_reported_on_the_calling_thread(void **state) {
    watcher seen = {.caller = pthread_self()};
    keyless_options options = case_of(state)->options;
    options.threads = 4;
    options.progress = watch;
    options.progress_context = &seen;
    records set = make_records(&options, 0, MANY_KEYS);
    keyless_free(build_from_source(&options, source_of(&(feed){.set = &set, .threads = 4}, false)));
    assert_true(seen.calls > 0);
    assert_int_equal(seen.faults, 0);
    free_records(&set);
}

static int build_many_keys(void *context) {
    const keyless_options *options = context;
    records set = make_records(options, 0, MANY_KEYS);
    keyless_table *table = NULL;
    keyless_status status = try_build(options, &set, &table, NULL);
    keyless_free(table);
    free_records(&set);
    return (int)status;
}

static void a_threaded_build_works_after_a_fork(void **state) {
    keyless_options options = case_of(state)->options;
    options.threads = 4;
    assert_int_equal(build_many_keys(&options), KEYLESS_OK);
    assert_int_equal(in_child(build_many_keys, &options), KEYLESS_OK);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(the_builder_keeps_no_pointer_into_a_batch, IMMUTABLE | ANY_VALUES),
        PROMISE(a_batch_that_does_not_suit_fails_every_later_call, LEADING),
        PROMISE(a_builder_finishes_once, LEADING),
        PROMISE(an_output_is_a_table_or_a_file_or_both, ONCE),
        PROMISE(success_leaves_the_error_untouched, LEADING),
        PROMISE(the_failure_of_a_source_reaches_the_caller, LEADING),
        PROMISE(progress_is_reported_on_the_calling_thread, LEADING),
        PROMISE(a_threaded_build_works_after_a_fork, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
