/* Keys that are chosen to crowd, with the seed known, give a right table or an error that asks for another seed. */
#include <xxhash.h>

#include "support/cluster.h"
#include "support/signatures.h"

/* ---- Crowds: each gives the signature of its key number `i`, of fewer than 2^24 ---- */

/* Distinct words that share their top bits, and are random below them. */
static uint64_t with_prefix(uint64_t i, unsigned bits) {
    uint64_t below = UINT64_MAX >> bits;
    return (GOLDEN & ~below) | (scramble(i) & below & ~UINT64_C(0xffffff)) | i;
}

static signature under_prefix(uint64_t i, uint64_t low, unsigned bits) {
    return (signature){with_prefix(i, bits), low};
}

static signature at_an_end(uint64_t i, uint64_t low, unsigned is_top) { return (signature){is_top ? ~i : i, low}; }

/* Level d of `sweep` and `bbhash` has salt d, and the tail's first attempt salt 16. */
static signature at_a_level(uint64_t i, uint64_t low, unsigned level) {
    return unremix(under_prefix(i, low, 40), salt_of(level));
}

/* Two levels at once, the second by search. */
static signature at_two_levels(uint64_t i, uint64_t low, unsigned bits) {
    for (uint64_t attempt = 0;; attempt++) {
        signature found = unremix((signature){attempt << 24 | i, low}, salt_of(0));
        if (remix(found, salt_of(1)) <= UINT64_MAX >> bits) return found;
    }
}

/* A `sweep` bumps the keys of an overfull bucket, which then meet in one part of its next level. */
static signature bumped_together(uint64_t i, uint64_t low, unsigned bits) {
    for (uint64_t attempt = 0;; attempt++) {
        signature found = {scramble(i / 200) << 40 | attempt << 24 | i, low};
        if (remix(found, salt_of(1)) <= UINT64_MAX >> bits) return found;
    }
}

static signature in_an_entropy_ribbon(uint64_t i, uint64_t low, unsigned ribbon) {
    return unremix(under_prefix(i, low, 12), (ribbon + 1) * GOLDEN);
}

/* `entropy` and `auto` sample the keys for which high * MIX_1 is small. */
static signature by_the_sample(uint64_t i, uint64_t low, unsigned is_sampled) {
    uint64_t small = with_prefix(i, 16) << 16 >> 16;
    return (signature){divide_by_odd(is_sampled ? small : ~small, MIX_1), low};
}

static signature with_one_high(uint64_t i, uint64_t low, unsigned unused) {
    (void)i, (void)unused;
    return (signature){GOLDEN, low};
}

/* A hash of high ^ low sees one key. */
static signature with_equal_halves(uint64_t i, uint64_t low, unsigned unused) {
    (void)i, (void)unused;
    return (signature){low, low};
}

/* These pairs collide under every salt, so at every level. */
static signature in_twins(uint64_t i, uint64_t low, unsigned unused) {
    (void)low, (void)unused;
    return (signature){scramble(i / 2) ^ i << 63, scramble(~(i / 2)) ^ i << 63};
}

typedef struct crowd {
    const char *name;
    signature (*sign)(uint64_t i, uint64_t low, unsigned parameter); /* `low` is 0 for an integer, or else random */
    unsigned parameter;
    enum { AT_ANY_SIZE = 0, NEEDS_PARTS = 1, NEEDS_STRINGS = 2 } needs;
} crowd;

static const crowd crowds[] = {
    {"one part, bin and share", under_prefix, 2, NEEDS_PARTS},
    {"one slice or segment", under_prefix, 9, AT_ANY_SIZE},
    {"one bucket", under_prefix, 40, AT_ANY_SIZE},
    {"the first bucket", at_an_end, false, AT_ANY_SIZE},
    {"the last bucket", at_an_end, true, AT_ANY_SIZE},
    {"one place of level 0", at_a_level, 0, AT_ANY_SIZE},
    {"one place of level 1", at_a_level, 1, AT_ANY_SIZE},
    {"one bucket of the tail", at_a_level, 16, AT_ANY_SIZE},
    {"levels 0 and 1", at_two_levels, 4, AT_ANY_SIZE},
    {"one part of the bumped keys", bumped_together, 2, AT_ANY_SIZE},
    {"one segment of an entropy ribbon", in_an_entropy_ribbon, 0, AT_ANY_SIZE},
    {"the sample", by_the_sample, true, NEEDS_PARTS},
    {"all but the sample", by_the_sample, false, NEEDS_PARTS},
    {"one high half", with_one_high, 0, NEEDS_STRINGS},
    {"equal halves", with_equal_halves, 0, NEEDS_STRINGS | NEEDS_PARTS},
    {"every level", in_twins, 0, NEEDS_STRINGS},
};

/* Replaces the first keys of the set by the crowd's. */
static void gather_crowd(records *set, const crowd *chosen, size_t count) {
    for (size_t i = 0; i < count; i++) {
        signature wanted = chosen->sign(i, set->keys_u64 ? 0 : scramble(~i), chosen->parameter);
        if (set->keys_u64) {
            set->keys_u64[i] = integer_with_signature(wanted.high);
            continue;
        }
        forge_string(wanted, set->text + i * MAX_TEXT_KEY);
        set->keys_bytes[i].size = FORGED_STRING_BYTES;
    }
}

/* ---- Building ---- */

static keyless_options options_for(void **state) {
    keyless_options options = case_of(state)->options;
    if (options.key_type == KEYLESS_KEY_TEXT) options.key_type = KEYLESS_KEY_BYTES;
    options.tmpdir = ".";
    return options;
}

typedef enum way { FROM_ARRAYS, WITH_SCRATCH, BY_REREADING, ON_A_CLUSTER } way;

/* Returns NULL if the keys are refused as crowded. */
static keyless_table *build_or_refuse(keyless_options options, const records *set, way how, const char *name) {
    keyless_table *table = NULL;
    keyless_output output = {.table = &table};
    keyless_error error = {0};
    if (how == WITH_SCRATCH || how == BY_REREADING)
        options.memory = (options.method >= KEYLESS_METHOD_PEEL && set->count > 100000 ? 80 : 24) << 20;
    options.no_spill = how == BY_REREADING;
    feed input = {.set = set};
    keyless_source source = source_of(&input, options.no_spill);
    keyless_status status = how == FROM_ARRAYS    ? try_build(&options, set, &table, &error)
                            : how == ON_A_CLUSTER ? try_cluster(&options, set, (cluster){.shares = 4}, &output, &error)
                                                  : keyless_build(&options, &source, &output, &error);
    if (status == KEYLESS_OK) return table;
    REQUIRE(status == KEYLESS_ERROR_LIMIT, "crowding %s, way %d: %s", name, how, error.message);
    assert_failure(status, &error, KEYLESS_ERROR_LIMIT);
    assert_mentions(error.message, "another seed");
    assert_null(table);
    return NULL;
}

static void assert_right_and_free(keyless_table *table, const records *set) {
    assert_non_null(table);
    assert_holds(table, set);
    if (set->excluded) assert_int_equal(count_false_positives(table, set->excluded), 0);
    keyless_free(table);
}

/* Every way to build gives the same right table. If that takes another seed, the ways that cannot read their input
 * again refuse instead, and work with another seed; so may a cluster whose shares are lopsided. Returns whether the
 * first seed served. */
static bool builds_despite(keyless_options options, const records *set, const char *name) {
    bool is_clustered = options.method != KEYLESS_METHOD_BBHASH && options.method != KEYLESS_METHOD_CASCADE;
    keyless_options reseeded = options;
    reseeded.seed = 1;
    keyless_table *expected = build_or_refuse(options, set, FROM_ARRAYS, name);
    REQUIRE(expected, "crowding %s: arrays are refused", name);
    const bool keeps_seed = keyless_describe(expected)->seed == options.seed;
    for (way how = WITH_SCRATCH; how <= (is_clustered ? ON_A_CLUSTER : BY_REREADING); how++) {
        keyless_table *table = build_or_refuse(options, set, how, name);
        if (!table && (how == ON_A_CLUSTER || (how == WITH_SCRATCH && !keeps_seed)))
            assert_right_and_free(build_or_refuse(reseeded, set, how, name), set);
        else
            REQUIRE(table && same_bytes(table, expected), "crowding %s, way %d differs", name, how);
        keyless_free(table);
    }
    assert_right_and_free(expected, set);
    return keeps_seed;
}

/* Tries each crowd that has all these needs and suits the keys. Returns how many needed another seed. */
static size_t try_crowds(keyless_options options, size_t keys, size_t crowded, unsigned needs) {
    size_t refused = 0;
    records set = make_records(&options, 0, keys);
    for (const crowd *each = crowds; each < crowds + COUNT(crowds); each++) {
        if (needs & ~each->needs || (each->needs & NEEDS_STRINGS && set.keys_u64)) continue;
        gather_crowd(&set, each, crowded);
        records members = set, excluded = make_records(&options, FIRST_STRANGER, keys / 8);
        if (options.has_exclusions) members.excluded = &excluded;
        refused += !builds_despite(options, &members, each->name);
        free_records(&excluded);
    }
    free_records(&set);
    return refused;
}

static void a_small_table_survives_any_crowd(void **state) {
    try_crowds(options_for(state), 2, 2, AT_ANY_SIZE);
    try_crowds(options_for(state), 300, 30, AT_ANY_SIZE);
    try_crowds(options_for(state), 300, 300, AT_ANY_SIZE);
}

/* Enough for a level of `sweep` before its tail. */
enum { KEYS = 17000 };

static void a_crowd_among_random_keys_is_survived(void **state) {
    try_crowds(options_for(state), KEYS, 100, AT_ANY_SIZE);
    if (!TESTS_SMALL) try_crowds(options_for(state), KEYS, KEYS / 8, AT_ANY_SIZE);
}

/* Some change of seed proves that the crowds still match the hashes. `bbhash` has a table of last resort. */
static void a_crowd_of_all_the_keys_is_survived(void **state) {
    keyless_options options = options_for(state);
    size_t refused = try_crowds(options, KEYS, KEYS, AT_ANY_SIZE);
    if (options.method == KEYLESS_METHOD_BBHASH)
        assert_int_equal(refused, 0);
    else if (options.method != KEYLESS_METHOD_CASCADE || options.key_type != KEYLESS_KEY_INT)
        assert_true(refused > 0);
}

static void a_crowd_in_one_of_several_parts_is_survived(void **state) {
    keyless_options options = options_for(state);
    size_t keys = options.method == KEYLESS_METHOD_PEEL && options.kind == KEYLESS_FILTER ? 1100000 : 290000;
    try_crowds(options, keys, keys, NEEDS_PARTS);
}

static void a_filter_with_exclusions_survives_any_crowd(void **state) {
    keyless_options options = options_for(state);
    options.kind = KEYLESS_FILTER;
    options.method = KEYLESS_METHOD_AUTO;
    options.has_exclusions = true;
    options.fp_rate = 0x1p-4;
    assert_true(try_crowds(options, KEYS, KEYS, AT_ANY_SIZE) > 0);
}

/* ---- The builder's own hash tables. If a crowd made these quadratic, they would run out of time. ---- */

static void a_crowd_does_not_slow_the_merging_of_repeats(void **state) {
    enum { DISTINCT = 1000000 };
    keyless_options options = options_for(state);
    options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
    records set = make_records(&options, 0, DISTINCT + 1);
    gather_crowd(&set, &(crowd){.sign = with_equal_halves}, DISTINCT);
    set.keys_bytes[DISTINCT] = set.keys_bytes[0];
    keyless_table *table = build(&options, &set);
    set.count = DISTINCT;
    assert_right_and_free(table, &set);
    free_records(&set);
}

static void string_values_may_crowd(void **state) {
    enum { STRINGS = TESTS_SMALL ? 10000 : 100000 };
    keyless_options options = {.size = sizeof options,
                               .kind = KEYLESS_MAP,
                               .key_type = case_of(state)->options.key_type,
                               .value_type = KEYLESS_VALUE_BYTES};
    records set = make_records(&options, 0, STRINGS);
    records strings = make_records(&(keyless_options){.key_type = KEYLESS_KEY_BYTES}, 0, STRINGS);
    set.strings = strings.keys_bytes;
    for (const crowd *each = crowds; each < crowds + COUNT(crowds); each++) {
        if (!(each->needs & NEEDS_STRINGS) && each->sign != at_an_end) continue;
        gather_crowd(&strings, each, STRINGS);
        keyless_table *table = build(&options, &set);
        assert_holds(table, &set);
        assert_same_and_free(build_or_refuse(options, &set, ON_A_CLUSTER, each->name), table);
        keyless_free(table);
    }
    free_records(&strings);
    free_records(&set);
}

static void strings_with_one_signature_are_one_key_until_the_seed_changes(void **state) {
    keyless_options options = options_for(state);
    records set = make_records(&options, 0, 2);
    XXH128_hash_t first = XXH3_128bits(set.keys_bytes[0].data, set.keys_bytes[0].size);
    forge_string((signature){first.high64, first.low64}, set.text + MAX_TEXT_KEY);
    set.keys_bytes[1].size = FORGED_STRING_BYTES;
    if (set.values) set.values[1] = set.values[0] ^ 1;
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(try_build(&options, &set, &table, &error), &error, KEYLESS_ERROR_DUPLICATE);
    options.seed = 1; /* XXH3 itself keeps many such pairs together under a seed so close to 0 */
    assert_builds(&options, &set);
    free_records(&set);
}

static void keys_picked_by_another_tables_numbers_build(void **state) {
    const keyless_options *options = &case_of(state)->options;
    const keyless_options numbering = {.size = sizeof numbering, .kind = KEYLESS_MPHF, .key_type = options->key_type};
    sample all = make_sample(&numbering, 2 * MANY_KEYS);
    answers numbers = ask(all.table, &all.set);
    records shard = make_records(options, 0, MANY_KEYS);
    for (size_t id = 0; id < all.set.count; id++)
        if (numbers.values[id] < MANY_KEYS) set_record(&shard, numbers.values[id], id, value_of(id));
    keyless_table *table = build(options, &shard);
    assert_holds(table, &shard);

    feed input = {.set = &shard, .threads = 2};
    assert_same_and_free(build_from_source(options, source_of(&input, true)), table);
    if (keyless_describe(table)->seed) { /* a stream cannot be read again under that seed */
        keyless_table *streamed;
        keyless_error error;
        assert_failure(try_stream(options, &input, &(keyless_output){.table = &streamed}, &error), &error,
                       KEYLESS_ERROR_LIMIT);
        assert_mentions(error.message, "another table's numbers");
    }
    keyless_free(table);
    free_records(&shard);
    free_answers(&numbers);
    free_sample(&all);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(a_small_table_survives_any_crowd, TESTS_SMALL ? LEADING : EVERY_CASE),
        PROMISE(a_crowd_among_random_keys_is_survived, TESTS_SMALL ? ONCE : LEADING),
        PROMISE(a_crowd_among_random_keys_is_survived, FOR_SKEW | TEXT_KEYS),
        PROMISE(a_crowd_of_all_the_keys_is_survived, LEADING),
        PROMISE(a_crowd_of_all_the_keys_is_survived, FOR_SKEW | TEXT_KEYS),
        PROMISE(a_crowd_in_one_of_several_parts_is_survived, TESTS_SMALL ? ONCE : LEADING | INT_KEYS),
        PROMISE(a_crowd_in_one_of_several_parts_is_survived, FOR_SKEW | ANY_VALUES | INT_KEYS),
        PROMISE(a_filter_with_exclusions_survives_any_crowd, ONCE),
        PROMISE(a_crowd_does_not_slow_the_merging_of_repeats, MPHFS | LEADING | TEXT_KEYS),
        PROMISE(keys_picked_by_another_tables_numbers_build, TESTS_SMALL ? ONCE : LEADING),
        PROMISE(string_values_may_crowd, ONCE),
        PROMISE(strings_with_one_signature_are_one_key_until_the_seed_changes, NOT_FILTERS | TEXT_KEYS),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
