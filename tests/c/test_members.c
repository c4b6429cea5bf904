/* A key that was in the build always gets the right answer, whatever the number of keys. */
#include "support/tables.h"

static void assert_size_works(const test_case *subject, size_t count) {
    sample built = make_sample(&subject->options, count);
    assert_holds(built.table, &built.set);

    uint8_t *bytes = serialize(built.table);
    keyless_table *reopened = NULL;
    ASSERT_OK(keyless_view(bytes, keyless_size_bytes(built.table), 0, &reopened, &error));
    if (count < MANY_KEYS) assert_holds(reopened, &built.set);
    assert_same_and_free(reopened, built.table);
    free(bytes);
    free_sample(&built);
}

static void assert_sizes_work(const test_case *subject, size_t first, size_t last) {
    for (size_t count = first; count <= last; count++) assert_size_works(subject, count);
}

static void every_size_up_to_300_answers(void **state) { assert_sizes_work(case_of(state), 0, 300); }

static void sizes_around_powers_of_two_answer(void **state) {
    for (size_t power = 512; power <= 1 << 16; power *= TESTS_SMALL ? 8 : 2)
        assert_sizes_work(case_of(state), power - 1, power + 1);
}

static void sizes_around_large_powers_of_two_answer(void **state) {
    for (size_t power = 1 << 17; power <= (TESTS_SMALL ? 1 << 18 : 1 << 20); power *= 2)
        assert_sizes_work(case_of(state), power - 1, power + 1);
}

static void sizes_at_the_steps_of_sizing_formulas_answer(void **state) {
    assert_sizes_work(case_of(state), 8192 - 20, 8192 + 20);
    assert_sizes_work(case_of(state), 11480, 11521);
}

static void sizes_a_tenth_apart_answer(void **state) {
    for (size_t count = 300; count < MANY_KEYS; count += TESTS_SMALL ? count : count / 10)
        assert_size_works(case_of(state), count);
}

static void ten_million_keys_answer(void **state) {
    assert_size_works(case_of(state), TESTS_SMALL ? 1500000 : 10000000);
}

static void every_seed_answers(void **state) {
    keyless_options options = case_of(state)->options;
    records set = make_records(&options, 0, 3000);
    for (uint64_t i = 0; i < (TESTS_SMALL ? 8 : 40); i++) {
        options.seed = i % 2 ? i / 2 : ~(i / 2);
        assert_builds(&options, &set);
    }
    free_records(&set);
}

static void an_mphf_takes_at_most_two_bits_per_key(void **state) {
    (void)state;
    keyless_options options = {.size = sizeof options, .kind = KEYLESS_MPHF};
    for (int is_text = 0; is_text < 2; is_text++) {
        options.key_type = is_text ? KEYLESS_KEY_TEXT : KEYLESS_KEY_INT;
        sample built = make_sample(&options, 3000000);
        assert_in_range(keyless_size_bytes(built.table) * 8, built.set.count, 2 * built.set.count);
        free_sample(&built);
    }
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(every_size_up_to_300_answers, EVERY_CASE),
        PROMISE(sizes_around_powers_of_two_answer, EVERY_CASE),
        PROMISE(sizes_around_large_powers_of_two_answer, LEADING | INT_KEYS),
        PROMISE(sizes_at_the_steps_of_sizing_formulas_answer, LEADING),
#if !TESTS_SMALL
        PROMISE(sizes_at_the_steps_of_sizing_formulas_answer, FOR_SKEW | INT_KEYS),
#endif
        PROMISE(sizes_a_tenth_apart_answer, LEADING | INT_KEYS),
        PROMISE(ten_million_keys_answer, LEADING | INT_KEYS),
        PROMISE(ten_million_keys_answer, LEADING | TEXT_KEYS | MPHFS),
        PROMISE(every_seed_answers, EVERY_CASE),
        PROMISE(an_mphf_takes_at_most_two_bits_per_key, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
