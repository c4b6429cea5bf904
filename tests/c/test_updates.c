/* After any updates, every key that a build or an update named has its latest answer, with certainty. */
#include <string.h>
#include <xxhash.h>

#include "support/frames.h"
#include "support/updates.h"

/* ---- Against a plain model ---- */

enum { IDS = 3000, BUILT = 2000, ROUNDS = 6 };
typedef enum presence { UNNAMED, PRESENT, REMOVED } presence;

typedef struct model {
    keyless_options options;
    presence presences[IDS];
    uint64_t values[IDS];
    bool was_changed[IDS];
} model;

/* The records of the ids that are picked, and have this presence. */
static records pick_records(const model *truth, const bool *picked, presence wanted) {
    records set = make_records(&truth->options, 0, IDS);
    set.value_mask = UINT64_MAX;
    set.count = 0;
    for (size_t id = 0; id < IDS; id++)
        if ((!picked || picked[id]) && truth->presences[id] == wanted)
            set_record(&set, set.count++, id, truth->values[id]);
    return set;
}

static keyless_table *update_picked(const keyless_table *table, const model *truth, const bool *picked) {
    records added = pick_records(truth, picked, PRESENT), removed = pick_records(truth, picked, REMOVED);
    const records keys = keys_of(&removed);
    added.excluded = &keys;
    keyless_table *updated = update(table, &added);
    free_records(&added);
    free_records(&removed);
    return updated;
}

static void assert_agrees(const keyless_table *table, const model *truth, unsigned check_bits) {
    records present = pick_records(truth, NULL, PRESENT), removed = pick_records(truth, NULL, REMOVED);
    answers result = ask(table, &present);
    assert_int_equal(result.hits, present.count);
    if (present.values) assert_memory_equal(result.values, present.values, present.count * sizeof *present.values);
    assert_int_equal(count_false_positives(table, &removed), 0);
    if (check_bits >= 32) assert_int_equal(keyless_describe(table)->keys, present.count);
    if (present.values && present.keys_u64) { /* answers may take the place of their keys */
        keyless_get_many_u64(table, present.keys_u64, present.count, present.keys_u64, NULL);
        assert_memory_equal(present.keys_u64, present.values, present.count * sizeof *present.values);
    }
    free_answers(&result);
    free_records(&present);
    free_records(&removed);
}

static void updates_agree_with_a_model_and_with_one_update_of_them_all(void **state) {
    static model truth;
    truth = (model){.options = case_of(state)->options};
    for (size_t id = 0; id < BUILT; id++) {
        truth.presences[id] = PRESENT;
        truth.values[id] = id % 7;
    }
    records first = pick_records(&truth, NULL, PRESENT);
    keyless_table *base = build(&truth.options, &first), *table = update(base, &(records){0});
    assert_true(same_bytes(table, base));
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        bool picked[IDS];
        for (size_t id = 0; id < IDS; id++) {
            const uint64_t word = scramble(id + round * IDS);
            if (!(picked[id] = word % (round * round + 1) == 0)) continue;
            truth.presences[id] = word >> 62 ? PRESENT : REMOVED;
            truth.values[id] = word >> (1 + word % 61);
            truth.was_changed[id] = true;
        }
        keyless_table *next = update_picked(table, &truth, picked);
        keyless_free(table);
        assert_agrees(table = next, &truth, case_of(state)->check_bits);
    }
    assert_same_and_free(update_picked(table, &truth, truth.was_changed), table); /* which changes nothing */
    bool halves[2][IDS];
    for (size_t id = 0; id < IDS; id++)
        for (size_t half = 0; half < 2; half++) halves[half][id] = truth.was_changed[id] && id % 2 == half;
    keyless_table *whole = update_picked(base, &truth, truth.was_changed),
                  *part = update_picked(base, &truth, halves[0]);
    assert_int_equal(keyless_size_bytes(whole), keyless_size_bytes(table));
    assert_same_and_free(update_picked(part, &truth, halves[1]), whole);
    keyless_free(part);
    keyless_free(whole);
    keyless_free(table);
    keyless_free(base);
    free_records(&first);
}

static void other_keys_keep_the_bases_answers(void **state) {
    sample built = make_sample(&case_of(state)->options, 1000);
    records added = make_records(&case_of(state)->options, 1000, 5000),
            strangers = make_records(&case_of(state)->options, FIRST_STRANGER, 20000);
    for (size_t i = 0; added.values && i < added.count; i++) added.values[i] >>= 1;
    keyless_table *table = update(built.table, &added);
    assert_int_equal(count_false_positives(table, &strangers), count_false_positives(built.table, &strangers));
    keyless_free(table);
    free_records(&strangers);
    free_records(&added);
    free_sample(&built);
}

static keyless_options filter_of(void **state) {
    return (keyless_options){
        .size = sizeof(keyless_options), .kind = KEYLESS_FILTER, .key_type = case_of(state)->options.key_type};
}

static void an_undone_update_leaves_no_change_and_its_patch_no_longer_fits(void **state) {
    const keyless_options options = filter_of(state);
    for (size_t count = 0; count <= 100; count += 100) {
        sample built = make_sample(&options, count);
        records added = make_records(&options, 100, 10);
        keyless_table *table = update(built.table, &added);
        assert_int_equal(keyless_describe(table)->changes, 10);
        assert_int_equal(count_false_positives(table, &added), 10);
        keyless_table *undone = update(table, &(records){.excluded = &added}), *replayed;
        assert_int_equal(keyless_describe(undone)->changes, 0);
        assert_int_equal(keyless_describe(undone)->keys, count);
        assert_int_equal(count_false_positives(undone, &added), 0);
        const keyless_bytes patch = make_patch(built.table, &added);
        assert_int_equal(keyless_apply_patch(undone, NULL, patch, &(keyless_output){.table = &replayed}, NULL),
                         KEYLESS_ERROR_PATCH);
        keyless_table *redone = update(undone, &added);
        assert_int_equal(count_false_positives(redone, &added), 10);
        assert_int_equal(keyless_size_bytes(redone), keyless_size_bytes(table));
        assert_false(same_bytes(redone, table));
        keyless_free_patch(patch);
        keyless_free(redone);
        keyless_free(undone);
        keyless_free(table);
        free_records(&added);
        free_sample(&built);
    }
}

/* ---- Values ---- */

static void columns_take_new_values_of_any_size_and_nulls(void **state) {
    static const frame_column narrow[] = {
        {{.dtype = KEYLESS_DTYPE_INT16}, 4, 3},   {{.dtype = KEYLESS_DTYPE_TEXT}, 4, 0},
        {{.dtype = KEYLESS_DTYPE_FLOAT32}, 4, 0}, {{.dtype = KEYLESS_DTYPE_UUID}, 4, 2},
        {{.dtype = KEYLESS_DTYPE_BYTES}, 0, 0},   {{.dtype = KEYLESS_DTYPE_INT8, .length = 3}, 4, 0}};
    for (unsigned first = 0; first <= COUNT(narrow); first++) {
        const unsigned count = first < COUNT(narrow) ? 1 : COUNT(narrow);
        const frame_column *columns = narrow + first % COUNT(narrow);
        frame_column wide[COUNT(narrow)];
        for (unsigned c = 0; c < count; c++) wide[c] = (frame_column){columns[c].type, 40, 5};
        keyless_options options = {
            .size = sizeof options, .kind = KEYLESS_MAP, .key_type = case_of(state)->options.key_type};
        records old = make_records(&options, 0, first == 4 ? 70000 : 500),
                sets[] = {make_records(&options, 400, 200), make_records(&options, 600, 200)};
        frame *frames[] = {add_frame(sets, &options, wide, count), add_frame(sets + 1, &options, wide, count),
                           add_frame(&old, &options, columns, count)};
        keyless_table *base = build(&options, &old), *once = update(base, sets), *twice = update(once, sets + 1);
        old.count = 400;
        assert_holds_frame(twice, &old);
        assert_holds_frame(twice, sets);
        assert_holds_frame(twice, sets + 1);
        if (first == 1) assert_int_equal(keyless_describe(twice)->strings, 40 + 1); /* equal strings have one number */
        for (size_t i = 0; i < COUNT(frames); i++) free_frame(frames[i]);
        keyless_free(twice);
        keyless_free(once);
        keyless_free(base);
        free_records(sets + 1);
        free_records(sets);
        free_records(&old);
    }
}

static keyless_status try_one(const keyless_table *table, uint64_t key, keyless_value_type type, uint64_t value,
                              keyless_table **updated) {
    const keyless_options options = {.size = sizeof options, .value_type = type};
    keyless_error error;
    return try_update(table, &options, &(records){1, &key, .values = &value}, &(keyless_output){.table = updated},
                      &error);
}

static void a_lone_column_widens_to_hold_new_numbers(void **state) {
    (void)state;
    const keyless_options options = {
        .size = sizeof options, .kind = KEYLESS_MAP, .key_type = KEYLESS_KEY_INT, .value_dtype = KEYLESS_DTYPE_UINT8};
    keyless_table *base = build(&options, &(records){1, (uint64_t[]){1}, .values = (uint64_t[]){5}}), *negative, *large,
                  *both;
    assert_int_equal(try_one(base, 2, KEYLESS_VALUE_INT, -300, &negative), KEYLESS_OK);
    assert_int_equal(keyless_describe(negative)->value_type, KEYLESS_VALUE_INT);
    assert_int_equal(keyless_value_column(negative, 0).dtype, KEYLESS_DTYPE_INT64);
    assert_int_equal(try_one(negative, 3, KEYLESS_VALUE_UINT, UINT64_MAX, &both), KEYLESS_ERROR_RANGE);
    assert_int_equal(try_one(negative, 2, KEYLESS_VALUE_UINT, UINT64_MAX, &large), KEYLESS_OK);
    assert_int_equal(keyless_describe(large)->value_type, KEYLESS_VALUE_UINT);
    assert_int_equal(keyless_describe(large)->value_dtype, KEYLESS_DTYPE_UINT64);
    keyless_free(large);
    keyless_free(negative);
    keyless_free(base);
}

static void a_changed_key_of_a_mutable_map_can_be_set(void **state) {
    sample built = make_sample(&case_of(state)->options, 100);
    records added = make_records(&case_of(state)->options, 99, 2),
            removed = make_records(&case_of(state)->options, 0, 1);
    const records keys = keys_of(&removed);
    added.excluded = &keys;
    keyless_table *table = update(built.table, &added);
    keyless_error error;
    assert_failure(try_set(table, &removed, 0, 7, &error), &error, KEYLESS_ERROR_ABSENT);
    for (size_t i = 0; i < added.count; i++)
        assert_int_equal(try_set(table, &added, i, added.values[i] = 7 + i, &error), KEYLESS_OK);
    keyless_table *later = update(table, &(records){0});
    answers result = ask(later, &added);
    assert_memory_equal(result.values, added.values, added.count * sizeof *added.values);
    free_answers(&result);
    keyless_free(later);
    keyless_free(table);
    free_records(&removed);
    free_records(&added);
    free_sample(&built);
}

/* ---- Refusals ---- */

static void a_key_that_is_added_and_removed_or_has_two_values_is_named(void **state) {
    (void)state;
    const keyless_bytes keys[] = {{"ada", 3}, {"alan", 4}, {"ada", 3}};
    keyless_options options = {.size = sizeof options, .kind = KEYLESS_MAP};
    records changes = {3, .keys_bytes = (keyless_bytes *)keys, .values = (uint64_t[]){1, 2, 3}};
    keyless_table *base = build(&options, &(records){.keys_bytes = changes.keys_bytes, .values = changes.values}),
                  *table;
    keyless_output output = {.table = &table};
    keyless_error error;
    assert_failure(try_update(base, NULL, &changes, &output, &error), &error, KEYLESS_ERROR_DUPLICATE);
    assert_mentions(error.message, "key \"ada\" has two values (records 0 and 2)");
    options.on_duplicate = KEYLESS_DUPLICATE_LAST;
    assert_int_equal(try_update(base, &options, &changes, &output, &error), KEYLESS_OK);
    uint64_t value;
    assert_true(keyless_get_bytes(table, "ada", 3, &value) && value == 3);
    keyless_free(table);
    changes.excluded = &(records){1, .keys_bytes = changes.keys_bytes + 1};
    assert_failure(try_update(base, &options, &changes, &output, &error), &error, KEYLESS_ERROR_DUPLICATE);
    assert_mentions(error.message, "key \"alan\" is both added and removed");
    keyless_free(base);
}

static void an_mphf_is_refused(void **state) {
    sample built = make_sample(&case_of(state)->options, 10);
    keyless_table *table;
    keyless_error error;
    assert_failure(try_update(built.table, NULL, &built.set, &(keyless_output){.table = &table}, &error), &error,
                   KEYLESS_ERROR_ARGUMENT);
    assert_mentions(error.message, "row numbers");
    free_sample(&built);
}

/* ---- Patches ---- */

static keyless_status try_patch(const keyless_table *table, keyless_bytes patch, keyless_table **patched) {
    keyless_error error;
    const keyless_status status = keyless_apply_patch(table, NULL, patch, &(keyless_output){.table = patched}, &error);
    if (status) assert_failure(status, &error, status);
    return status;
}

static void a_patch_is_small_and_fits_one_state_of_one_table(void **state) {
    const keyless_options options = filter_of(state);
    sample built = make_sample(&options, 1000), other = make_sample(&options, 1001);
    records monday = make_records(&options, 1000, 500), tuesday = make_records(&options, 1500, 500);
    keyless_table *once = update(built.table, &monday), *table;
    const keyless_bytes first = make_patch(built.table, &monday), second = make_patch(once, &tuesday);
    assert_true(first.size <= 17 * monday.count + 56);
    assert_int_equal(try_patch(other.table, first, &table), KEYLESS_ERROR_PATCH);
    assert_int_equal(try_patch(built.table, second, &table), KEYLESS_ERROR_PATCH);
    assert_int_equal(try_patch(once, first, &table), KEYLESS_ERROR_PATCH);
    assert_int_equal(try_patch(built.table, first, &table), KEYLESS_OK);
    assert_same_and_free(table, once);
    keyless_free_patch(first);
    keyless_free_patch(second);
    keyless_free(once);
    free_records(&monday);
    free_records(&tuesday);
    free_sample(&other);
    free_sample(&built);
}

/* The sample's first ten keys, with new strings if its values are strings. */
static records first_ten(const sample *built) {
    static const keyless_bytes strings[10] = {{"a new string", 12}, {"", 0}, {"another", 7}};
    records changes = built->set;
    changes.count = 10;
    changes.strings = keyless_describe(built->table)->strings ? strings : NULL;
    return changes;
}

/* With its checksum mended, a damaged patch may be taken, but it gives a table that opens. */
static void a_damaged_patch_is_refused(void **state) {
    sample built = make_full_sample(&case_of(state)->options, 20);
    const records changes = first_ten(&built);
    const keyless_bytes patch = make_patch(built.table, &changes);
    uint8_t *bytes = allocate(patch.size, 1);
    keyless_table *table;
    for (size_t i = 0; i < patch.size; i++) {
        memcpy(bytes, patch.data, patch.size);
        assert_int_equal(try_patch(built.table, (keyless_bytes){bytes, i}, &table), KEYLESS_ERROR_FORMAT);
        bytes[i] ^= 1 << i % 8;
        assert_int_equal(try_patch(built.table, (keyless_bytes){bytes, patch.size}, &table), KEYLESS_ERROR_FORMAT);
        const uint64_t checksum = XXH3_64bits(bytes, patch.size - 8);
        memcpy(bytes + patch.size - 8, &checksum, 8);
        if (try_patch(built.table, (keyless_bytes){bytes, patch.size}, &table) == KEYLESS_OK)
            count_false_positives(table, &built.set);
        keyless_free(table);
    }
    free(bytes);
    keyless_free_patch(patch);
    free_sample(&built);
}

/* ---- Files ---- */

static void a_locked_table_is_replaced_and_its_readers_go_on(void **state) {
    const keyless_options options = filter_of(state);
    sample built = make_sample(&options, 1000);
    records added = make_records(&options, 1000, 10);
    keyless_table *locked, *reader, *fresh;
    ASSERT_OK(keyless_save(built.table, "t.kl", &error));
    ASSERT_OK(keyless_open("t.kl", 0, &reader, &error));
    ASSERT_OK(keyless_open("t.kl", KEYLESS_LOCK | KEYLESS_NO_VERIFY, &locked, &error));
    ASSERT_OK(try_update(locked, NULL, &added, &(keyless_output){.path = "t.kl"}, &error));
    keyless_error stale;
    assert_failure(try_update(locked, NULL, &added, &(keyless_output){.path = "t.kl"}, &stale), &stale,
                   KEYLESS_ERROR_IO);
    ASSERT_OK(keyless_open("t.kl", 0, &fresh, &error));
    assert_int_equal(count_false_positives(fresh, &added), added.count);
    assert_holds(reader, &built.set);
    keyless_free(fresh);
    keyless_free(locked);
    keyless_free(reader);
    free_records(&added);
    free_sample(&built);
}

static void damage_to_an_updated_table_stays_in_bounds_and_gets_no_new_checksum(void **state) {
    sample built = make_full_sample(&case_of(state)->options, 30);
    records changes = first_ten(&built);
    changes.excluded = &(records){5, changes.keys_u64 ? changes.keys_u64 + 20 : NULL,
                                  .keys_bytes = changes.keys_bytes ? changes.keys_bytes + 20 : NULL};
    keyless_table *whole = update(built.table, &changes), *table, *next;
    const size_t size = keyless_size_bytes(whole);
    uint8_t *bytes = serialize(whole);
    for (size_t i = keyless_size_bytes(built.table) - 8; i < size; i++) {
        bytes[i] ^= 0x81;
        if (keyless_view(bytes, size, KEYLESS_NO_VERIFY, &table, NULL) == KEYLESS_OK) {
            count_false_positives(table, &built.set);
            keyless_error error;
            assert_int_equal(try_update(table, NULL, &(records){0}, &(keyless_output){.table = &next}, &error),
                             KEYLESS_ERROR_FORMAT);
            keyless_free(table);
        }
        bytes[i] ^= 0x81;
    }
    free(bytes);
    keyless_free(whole);
    free_sample(&built);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(updates_agree_with_a_model_and_with_one_update_of_them_all, NOT_MPHFS),
        PROMISE(other_keys_keep_the_bases_answers, NOT_MPHFS | LEADING),
        PROMISE(an_undone_update_leaves_no_change_and_its_patch_no_longer_fits, EACH_KEY_TYPE),
        PROMISE(columns_take_new_values_of_any_size_and_nulls, EACH_KEY_TYPE),
        PROMISE(a_lone_column_widens_to_hold_new_numbers, ONCE),
        PROMISE(a_changed_key_of_a_mutable_map_can_be_set, MUTABLE),
        PROMISE(a_key_that_is_added_and_removed_or_has_two_values_is_named, ONCE),
        PROMISE(an_mphf_is_refused, ONCE),
        PROMISE(a_patch_is_small_and_fits_one_state_of_one_table, EACH_KEY_TYPE),
        PROMISE(a_damaged_patch_is_refused, NOT_MPHFS | LEADING),
        PROMISE(a_locked_table_is_replaced_and_its_readers_go_on, ONCE),
        PROMISE(damage_to_an_updated_table_stays_in_bounds_and_gets_no_new_checksum, NOT_MPHFS | LEADING),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
