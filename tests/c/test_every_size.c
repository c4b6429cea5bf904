/* No build fails at any size up to 20,000. These are all the solvers that can: `slots` uses that of `sweep`. */
#include "support/tables.h"

/* Each size has its own seed, so that the builds are independent trials. */
static void assert_no_build_fails(keyless_kind kind, keyless_method method) {
    enum { MOST = 20000, CHECKED_EVERY = 50 };
    keyless_options options = {.size = sizeof options, .kind = kind, .method = method, .key_type = KEYLESS_KEY_INT};
    records set = make_records(&options, 0, MOST);
    for (set.count = 0; set.count <= MOST; set.count += TESTS_SMALL ? 97 : 1) {
        options.seed = set.count;
        keyless_table *table = build(&options, &set);
        assert_int_equal(keyless_describe(table)->keys, set.count);
        if (set.count % CHECKED_EVERY == 0) assert_holds(table, &set);
        keyless_free(table);
    }
    free_records(&set);
}

static void sweep_never_fails(void **state) {
    (void)state;
    assert_no_build_fails(KEYLESS_MPHF, KEYLESS_METHOD_SWEEP);
}

static void ribbon_never_fails(void **state) {
    (void)state;
    assert_no_build_fails(KEYLESS_FILTER, KEYLESS_METHOD_RIBBON);
}

static void peel_never_fails(void **state) {
    (void)state;
    assert_no_build_fails(KEYLESS_FILTER, KEYLESS_METHOD_PEEL);
}

static void split_never_fails(void **state) {
    (void)state;
    assert_no_build_fails(KEYLESS_MPHF, KEYLESS_METHOD_SPLIT);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(sweep_never_fails, ONCE),
        PROMISE(ribbon_never_fails, ONCE),
        PROMISE(peel_never_fails, ONCE),
        PROMISE(split_never_fails, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
