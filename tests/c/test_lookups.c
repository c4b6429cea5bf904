/* All the look-up calls agree with each other. */
#include <pthread.h>
#include <string.h>

#include "support/tables.h"

enum { MEMBERS = 20000 };

static void assert_indexes_agree(const keyless_table *table, const records *keys, const answers *expected) {
    const keyless_bytes *texts = keys->keys_bytes;
    uint64_t *indexes = allocate(keys->count, sizeof *indexes);
    if (keys->keys_u64) keyless_index_many_u64(table, keys->keys_u64, keys->count, indexes);
    if (!keys->keys_u64) keyless_index_many_bytes(table, texts, keys->count, indexes);
    for (size_t i = 0; i < keys->count; i++) {
        uint64_t index = keys->keys_u64 ? keyless_index_u64(table, keys->keys_u64[i])
                                        : keyless_index_bytes(table, texts[i].data, texts[i].size);
        REQUIRE(index == expected->values[i] && index == indexes[i], "index and get differ on key %zu", i);
    }
    free(indexes);
}

static void assert_presence_agrees(const keyless_table *table, const records *keys, const answers *expected) {
    const keyless_bytes *texts = keys->keys_bytes;
    bool *found = allocate(keys->count, sizeof *found);
    if (keys->keys_u64) keyless_contains_many_u64(table, keys->keys_u64, keys->count, found);
    if (!keys->keys_u64) keyless_contains_many_bytes(table, texts, keys->count, found);
    for (size_t i = 0; i < keys->count; i++) {
        bool present = keys->keys_u64 ? keyless_contains_u64(table, keys->keys_u64[i])
                                      : keyless_contains_bytes(table, texts[i].data, texts[i].size);
        REQUIRE(present == expected->found[i] && present == found[i], "contains and get differ on key %zu", i);
    }
    free(found);
}

static void assert_found_is_optional(const keyless_table *table, const records *keys, const answers *expected) {
    uint64_t *values = allocate(keys->count, sizeof *values);
    if (keys->keys_u64) keyless_get_many_u64(table, keys->keys_u64, keys->count, values, NULL);
    if (keys->keys_bytes) keyless_get_many_bytes(table, keys->keys_bytes, keys->count, values, NULL);
    assert_memory_equal(values, expected->values, keys->count * sizeof *values);
    free(values);
}

/* Returns how many of the keys are present. */
static size_t assert_calls_agree(const keyless_table *table, const records *keys) {
    keyless_kind kind = keyless_describe(table)->kind;
    answers expected = ask(table, keys);
    assert_presence_agrees(table, keys, &expected);
    if (kind == KEYLESS_MPHF) assert_indexes_agree(table, keys, &expected);
    if (kind != KEYLESS_FILTER) assert_found_is_optional(table, keys, &expected);
    free_answers(&expected);
    return expected.hits;
}

static void batches_of_any_length_answer_as_single_keys_do(void **state) {
    const keyless_options *options = &case_of(state)->options;
    sample built = make_sample(options, MEMBERS);
    for (size_t count = 0; count < 2 * MEMBERS; count += count < 270 ? 1 : count / 2) {
        records half_members = make_records(options, MEMBERS - count / 2, count);
        assert_in_range(assert_calls_agree(built.table, &half_members), count / 2, count);
        free_records(&half_members);
    }
    free_sample(&built);
}

/* Some keys take a slower path, which a batch may put off: here whole batches consist of one such key. */
static void a_batch_of_one_key_repeated_answers(void **state) {
    const keyless_options *options = &case_of(state)->options;
    sample built = make_sample(options, MEMBERS);
    records same = make_records(options, 0, 600);
    for (uint64_t id = 0; id < 600; id++) {
        for (size_t i = 0; i < same.count; i++) set_record(&same, i, id, 0);
        assert_int_equal(assert_calls_agree(built.table, &same), same.count);
    }
    free_records(&same);
    free_sample(&built);
}

static void answers_may_overwrite_their_keys(void **state) {
    sample built = make_sample(&case_of(state)->options, MEMBERS);
    answers expected = ask(built.table, &built.set);
    uint64_t *words = memcpy(allocate(MEMBERS, sizeof *words), built.set.keys_u64, MEMBERS * sizeof *words);
    keyless_get_many_u64(built.table, words, MEMBERS, words, NULL);
    for (size_t i = 0; i < MEMBERS; i++) REQUIRE(words[i] == expected.values[i], "key %zu gets another answer", i);
    free(words);
    free_answers(&expected);
    free_sample(&built);
}

static void an_empty_table_calls_every_key_absent(void **state) {
    sample built = make_sample(&case_of(state)->options, 0);
    records keys = make_records(&case_of(state)->options, 0, 5000);
    assert_int_equal(assert_calls_agree(built.table, &keys), 0);
    free_records(&keys);
    free_sample(&built);
}

static void a_key_of_the_wrong_sort_is_absent(void **state) {
    keyless_options options = case_of(state)->options;
    sample built = make_sample(&options, MEMBERS);
    options.key_type = options.key_type == KEYLESS_KEY_INT ? KEYLESS_KEY_TEXT : KEYLESS_KEY_INT;
    records keys = make_records(&options, 0, 5000);
    assert_int_equal(assert_calls_agree(built.table, &keys), 0);
    free_records(&keys);
    free_sample(&built);
}

static void every_cpu_path_gives_the_same_answers(void **state) {
    const keyless_options *options = &case_of(state)->options;
    records keys = make_records(options, 0, 2 * MEMBERS);
    sample built = make_sample(options, MEMBERS);
    answers expected = ask(built.table, &keys);

    sample portable = make_portable_sample(options, MEMBERS);
    answers result = ask(portable.table, &keys);
    assert_memory_equal(result.found, expected.found, keys.count * sizeof(bool));
    assert_memory_equal(result.values, expected.values, keys.count * sizeof(uint64_t));
    assert_int_equal(assert_calls_agree(portable.table, &keys), expected.hits);

    free_answers(&result);
    free_answers(&expected);
    free_sample(&portable);
    free_sample(&built);
    free_records(&keys);
}

/* Returns its argument if all the members are present. */
static void *find_members(void *context) {
    const sample *built = context;
    bool found[MEMBERS];
    keyless_contains_many_u64(built->table, built->set.keys_u64, MEMBERS, found);
    for (size_t i = 0; i < MEMBERS; i++)
        if (!found[i] || !keyless_contains_u64(built->table, built->set.keys_u64[i])) return NULL;
    return context;
}

static void many_threads_may_query_one_table(void **state) {
    sample built = make_sample(&case_of(state)->options, MEMBERS);
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, find_members, &built), 0);
    for (size_t i = 0; i < COUNT(threads); i++) {
        void *result = NULL;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
    }
    free_sample(&built);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(batches_of_any_length_answer_as_single_keys_do, EVERY_CASE),
        PROMISE(a_batch_of_one_key_repeated_answers, LEADING),
        PROMISE(answers_may_overwrite_their_keys, INT_KEYS | NOT_FILTERS),
        PROMISE(an_empty_table_calls_every_key_absent, EVERY_CASE),
        PROMISE(a_key_of_the_wrong_sort_is_absent, EVERY_CASE),
        PROMISE(every_cpu_path_gives_the_same_answers, EVERY_CASE),
        PROMISE(many_threads_may_query_one_table, CHECKED | INT_KEYS),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
