/* A mutable map follows a plain array of values, and a refused change changes nothing. */
#include "support/files.h"
#include "support/tables.h"

static const char path[] = "table.kl";

static void assert_get(const keyless_table *table, const records *model, size_t i) {
    uint64_t value = 0;
    assert_true(model->keys_u64
                    ? keyless_get_u64(table, model->keys_u64[i], &value)
                    : keyless_get_bytes(table, model->keys_bytes[i].data, model->keys_bytes[i].size, &value));
    assert_int_equal(value, model->values[i]);
}

/* Saves and frees the table, and opens it again, in each of six ways by turns. */
static keyless_table *reopen(keyless_table *table, unsigned turn) {
    keyless_table *next = NULL;
    unsigned flags = turn % 2 ? KEYLESS_NO_VERIFY : 0;
    uint8_t *bytes = serialize(table);
    ASSERT_OK(keyless_save(table, path, &error));
    if (turn % 3 == 0) ASSERT_OK(keyless_open(path, flags, &next, &error));
    if (turn % 3 == 1) ASSERT_OK(keyless_load(path, flags, &next, &error));
    if (turn % 3 == 2) ASSERT_OK(keyless_copy(bytes, keyless_size_bytes(table), flags, &next, &error));
    free(bytes);
    keyless_free(table);
    return next;
}

static void assert_follows_model(keyless_options options, size_t count, keyless_value_type type, unsigned bits) {
    enum { TURNS = 7, STEPS = 2000 };
    options.value_type = type;
    options.value_bits = bits;
    uint64_t lowest = type == KEYLESS_VALUE_INT ? -(UINT64_C(1) << (bits - 1)) : 0, draws = count * bits;
    records model = make_records(&options, 0, count);
    for (size_t i = 0; i < count; i++) model.values[i] = lowest + (scramble(i) >> (64 - bits));
    keyless_table *table = (bits % 2 ? build_portable : build)(&options, &model);
    for (unsigned turn = 0; turn < TURNS; turn++) {
        if (turn) table = reopen(table, turn);
        for (unsigned step = 0; step < STEPS; step++) {
            size_t i = scramble(draws++) % count;
            if (scramble(draws++) % 2) {
                model.values[i] = lowest + (scramble(draws++) >> (64 - bits));
                ASSERT_OK(try_set(table, &model, i, model.values[i], &error));
            }
            assert_get(table, &model, i);
        }
        assert_holds(table, &model);
    }
    assert_same_and_free(build(&options, &model), table); /* no trace of earlier values is left */
    keyless_free(table);
    free_records(&model);
}

static void sets_and_gets_follow_a_model_through_saves(void **state) {
    const keyless_options *options = &case_of(state)->options;
    assert_follows_model(*options, 1, KEYLESS_VALUE_UINT, 64);
    assert_follows_model(*options, 7, KEYLESS_VALUE_INT, 1);
    assert_follows_model(*options, 100, KEYLESS_VALUE_INT, 63);
    assert_follows_model(*options, 1000, KEYLESS_VALUE_FLOAT, 64);
    assert_follows_model(*options, 30000, KEYLESS_VALUE_UINT, 13);
}

static void every_key_of_a_table_with_several_parts_can_be_set(void **state) {
    sample built = make_sample(&case_of(state)->options, 2 * (size_t)MANY_KEYS);
    for (size_t i = 0; i < built.set.count; i++)
        ASSERT_OK(try_set(built.table, &built.set, i, built.set.values[i] = scramble(i), &error));
    built.table = reopen(built.table, 0);
    assert_holds(built.table, &built.set);
    free_sample(&built);
}

static void a_change_reaches_neither_the_file_nor_its_other_readers(void **state) {
    sample built = make_sample(&case_of(state)->options, 1000);
    keyless_table *writer = NULL, *reader = NULL;
    ASSERT_OK(keyless_save(built.table, path, &error));
    ASSERT_OK(keyless_open(path, 0, &writer, &error));
    ASSERT_OK(keyless_open(path, 0, &reader, &error));
    for (size_t i = 0; i < built.set.count; i++) ASSERT_OK(try_set(writer, &built.set, i, ~i, &error));
    assert_file_holds(path, built.table);
    keyless_free(reopen(writer, 0));
    assert_holds(reader, &built.set);
    keyless_free(reader);
    free_sample(&built);
}

static void assert_set_refused(keyless_table *table, const records *keys, size_t i, uint64_t value,
                               keyless_status expected) {
    uint8_t *before = serialize(table);
    keyless_error error = {0};
    assert_failure(try_set(table, keys, i, value, &error), &error, expected);
    assert_int_equal(try_set(table, keys, i, value, NULL), expected);
    uint8_t *after = serialize(table);
    assert_memory_equal(before, after, keyless_size_bytes(table));
    free(before);
    free(after);
}

static void an_absent_key_is_refused(void **state) {
    const keyless_options *options = &case_of(state)->options;
    keyless_options other = {.key_type = options->key_type == KEYLESS_KEY_INT ? KEYLESS_KEY_TEXT : KEYLESS_KEY_INT};
    records strangers = make_records(options, FIRST_STRANGER, 200), wrong_sort = make_records(&other, 0, 200);
    for (size_t count = 0; count < 1000; count = 20 * count + 1) {
        sample built = make_sample(options, count);
        answers result = ask(built.table, &strangers);
        assert_true(result.hits < strangers.count / 4);
        for (size_t i = 0; i < strangers.count; i++) {
            if (!result.found[i]) assert_set_refused(built.table, &strangers, i, 1, KEYLESS_ERROR_ABSENT);
            assert_set_refused(built.table, &wrong_sort, i, 1, KEYLESS_ERROR_ABSENT);
        }
        free_answers(&result);
        free_sample(&built);
    }
    free_records(&strangers);
    free_records(&wrong_sort);
}

static void assert_range_is_kept(keyless_options options, uint64_t lowest) {
    uint64_t highest = lowest + (UINT64_MAX >> (64 - options.value_bits));
    const uint64_t misfits[] = {lowest - 1, highest + 1};
    records set = make_records(&options, 0, 2);
    set.values[0] = lowest;
    set.values[1] = highest;
    keyless_table *table = build(&options, &set);
    assert_holds(table, &set);
    for (size_t i = 0; i < COUNT(misfits); i++) {
        assert_set_refused(table, &set, 0, misfits[i], KEYLESS_ERROR_RANGE);
        set.values[1] = misfits[i];
        keyless_table *unbuilt = NULL;
        keyless_error error = {0};
        assert_failure(try_build(&options, &set, &unbuilt, &error), &error, KEYLESS_ERROR_RANGE);
        assert_int_equal(error.places[0], 1);
    }
    keyless_free(table);
    free_records(&set);
}

static void a_value_that_does_not_fit_is_refused(void **state) {
    keyless_options options = case_of(state)->options;
    for (options.value_bits = 1; options.value_bits < 64; options.value_bits++) {
        options.value_type = KEYLESS_VALUE_UINT;
        assert_range_is_kept(options, 0);
        options.value_type = KEYLESS_VALUE_INT;
        assert_range_is_kept(options, -(UINT64_C(1) << (options.value_bits - 1)));
    }
}

static void a_view_and_a_damaged_table_are_refused(void **state) {
    sample built = make_sample(&case_of(state)->options, 100);
    size_t size = keyless_size_bytes(built.table);
    uint8_t *bytes = serialize(built.table);
    keyless_table *view = NULL, *damaged = NULL;
    ASSERT_OK(keyless_view(bytes, size, 0, &view, &error));
    assert_set_refused(view, &built.set, 0, 1, KEYLESS_ERROR_ARGUMENT);
    keyless_free(view);

    bytes[size - 1] ^= 1;
    ASSERT_OK(keyless_copy(bytes, size, KEYLESS_NO_VERIFY, &damaged, &error));
    assert_set_refused(damaged, &built.set, 0, 1, KEYLESS_ERROR_FORMAT);
    keyless_free(damaged);
    free(bytes);
    free_sample(&built);
}

static void a_table_that_is_not_mutable_is_refused(void **state) {
    sample built = make_sample(&case_of(state)->options, 100);
    assert_set_refused(built.table, &built.set, 0, value_of(1), KEYLESS_ERROR_ARGUMENT);
    free_sample(&built);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(sets_and_gets_follow_a_model_through_saves, MUTABLE),
        PROMISE(every_key_of_a_table_with_several_parts_can_be_set, MUTABLE | INT_KEYS),
        PROMISE(a_change_reaches_neither_the_file_nor_its_other_readers, MUTABLE),
        PROMISE(an_absent_key_is_refused, MUTABLE),
        PROMISE(a_value_that_does_not_fit_is_refused, MUTABLE),
        PROMISE(a_view_and_a_damaged_table_are_refused, MUTABLE),
        PROMISE(a_table_that_is_not_mutable_is_refused, IMMUTABLE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
