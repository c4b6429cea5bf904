/* A function that BooPHF.h saved gives every key the same number once imported, or else it is refused. */
#include <string.h>
#include <unistd.h>

#include "support/files.h"
#include "support/tables.h"

static const keyless_options integers = {.kind = KEYLESS_MPHF, .key_type = KEYLESS_KEY_INT};

typedef struct reference {
    records set;
    uint8_t *bytes;
    size_t size;
    uint64_t *numbers;
} reference;

static int run_save_bbhash(void *context) {
    const char *const *settings = context;
    return execl(SAVE_BBHASH, SAVE_BBHASH, "keys", "saved", "numbers", settings[0], settings[1], (char *)NULL);
}

/* Takes over the records. `hasher` is NULL for the default one. */
static reference save_reference(records set, const char *gamma, const char *hasher) {
    reference saved = {.set = set};
    write_file("keys", set.keys_u64, set.count * sizeof *set.keys_u64);
    assert_int_equal(in_child(run_save_bbhash, (const char *[]){gamma, hasher}), 0);
    saved.numbers = read_file("numbers", &saved.size);
    assert_int_equal(saved.size, set.count * sizeof *saved.numbers);
    saved.bytes = read_file("saved", &saved.size);
    return saved;
}

static void free_reference(reference *saved) {
    free_records(&saved->set);
    free(saved->bytes);
    free(saved->numbers);
}

/* By the file's header, which counts the keys in its levels. */
static uint64_t keys_of_last_resort(const reference *saved) {
    enum { PLACED_AT = 12 };
    uint64_t placed;
    memcpy(&placed, saved->bytes + PLACED_AT, sizeof placed);
    return saved->set.count - placed;
}

static void assert_numbers_match(const keyless_table *table, const reference *saved) {
    answers result = ask(table, &saved->set);
    assert_memory_equal(result.values, saved->numbers, saved->set.count * sizeof *saved->numbers);
    free_answers(&result);
}

/* Imports the first `size` bytes from a buffer of that size, so that AddressSanitizer sees a read past its end. */
static keyless_status try_import(const reference *saved, size_t size, feed keys, keyless_table **table) {
    uint8_t *bytes = memcpy(allocate(size, 1), saved->bytes, size);
    keyless_source source = source_of(&keys, false);
    keyless_error error = {0};
    keyless_status status = keyless_import_bbhash(bytes, size, &source, table, &error);
    free(bytes);
    if (status == KEYLESS_OK) return status;
    assert_failure(status, &error, status == KEYLESS_ERROR_FORMAT ? status : KEYLESS_ERROR_ARGUMENT);
    assert_null(*table);
    return status;
}

static void assert_imports(const reference *saved) {
    keyless_table *table = NULL, *reopened = NULL;
    assert_int_equal(try_import(saved, saved->size, (feed){.set = &saved->set, .threads = 3}, &table), KEYLESS_OK);
    assert_int_equal(keyless_describe(table)->method, KEYLESS_METHOD_BBHASH);
    assert_numbers_match(table, saved);
    uint8_t *bytes = serialize(table);
    ASSERT_OK(keyless_view(bytes, keyless_size_bytes(table), 0, &reopened, &error));
    assert_numbers_match(reopened, saved);
    records strangers = make_records(&integers, FIRST_STRANGER, 1000);
    assert_int_equal(count_false_positives(reopened, &strangers), strangers.count);
    free_records(&strangers);
    keyless_free(reopened);
    keyless_free(table);
    free(bytes);
}

static void every_key_keeps_its_number(void **state) {
    (void)state;
    static const char *const gammas[] = {"1", "2", "3.7"};
    static const size_t counts[] = {1, 2, 63, 512, 20000};
    for (size_t i = 0; i < COUNT(gammas) * COUNT(counts); i++) {
        records set = make_records(&integers, 0, counts[i / COUNT(gammas)]);
        set.keys_u64[0] = i % 2 ? 0 : UINT64_MAX;
        reference saved = save_reference(set, gammas[i % COUNT(gammas)], NULL);
        assert_imports(&saved);
        free_reference(&saved);
    }
}

/* BooPHF.h sizes its levels beforehand, so at a gamma of 1 an unlucky set overfills them all. */
static void keys_of_last_resort_keep_their_numbers(void **state) {
    (void)state;
    enum { SETS = 8, KEYS = 40000 };
    uint64_t of_last_resort = 0;
    for (uint64_t i = 0; i < SETS; i++) {
        reference saved = save_reference(make_records(&integers, i * KEYS, KEYS), "1", NULL);
        of_last_resort += keys_of_last_resort(&saved);
        assert_imports(&saved);
        free_reference(&saved);
    }
    assert_true(of_last_resort > SETS);
}

static void assert_keys_refused(const reference *saved, const records *keys) {
    keyless_table *table = NULL;
    assert_int_equal(try_import(saved, saved->size, (feed){.set = keys}, &table), KEYLESS_ERROR_ARGUMENT);
}

static void other_keys_than_those_of_the_build_are_refused(void **state) {
    (void)state;
    enum { KEYS = 5000 };
    reference saved = save_reference(make_records(&integers, 0, KEYS), "2", NULL);
    static const struct {
        size_t count;
        uint64_t last_id;
    } inputs[] = {{KEYS - 1, KEYS - 2}, {KEYS + 1, KEYS}, {KEYS + 1, 0}, {KEYS, 0}, {KEYS, FIRST_STRANGER}};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        records keys = make_records(&integers, 0, inputs[i].count);
        set_record(&keys, keys.count - 1, inputs[i].last_id, 0);
        assert_keys_refused(&saved, &keys);
        free_records(&keys);
    }
    assert_keys_refused(&saved, &(records){0});
    records strings = make_records(&(keyless_options){.key_type = KEYLESS_KEY_TEXT}, 0, KEYS);
    assert_keys_refused(&saved, &strings);
    free_records(&strings);
    free_reference(&saved);
}

static void another_hasher_is_refused(void **state) {
    (void)state;
    for (size_t count = 30; count <= 3000; count *= 10) {
        reference saved = save_reference(make_records(&integers, 0, count), "2", "other-hasher");
        assert_keys_refused(&saved, &saved.set);
        free_reference(&saved);
    }
}

/* A gamma below 1 gives a small file keys of last resort. */
static reference save_with_every_section(void) {
    reference saved = save_reference(make_records(&integers, 0, 400), "0.1", NULL);
    assert_in_range(keys_of_last_resort(&saved), 2, saved.set.count - 2);
    return saved;
}

static void a_file_of_any_other_length_is_refused(void **state) {
    (void)state;
    reference saved = save_with_every_section();
    keyless_table *table = NULL;
    for (size_t size = 0; size <= saved.size + 1; size++)
        if (size != saved.size)
            assert_int_equal(try_import(&saved, size, (feed){.set = &saved.set}, &table), KEYLESS_ERROR_FORMAT);
    free_reference(&saved);
}

static void a_changed_byte_is_refused_or_harmless(void **state) {
    (void)state;
    static const uint8_t flips[] = {0x01, 0xff};
    reference saved = save_with_every_section();
    size_t accepted = 0;
    for (size_t i = 0; i < saved.size * COUNT(flips); i++) {
        keyless_table *table = NULL;
        saved.bytes[i / COUNT(flips)] ^= flips[i % COUNT(flips)];
        accepted += try_import(&saved, saved.size, (feed){.set = &saved.set}, &table) == KEYLESS_OK;
        saved.bytes[i / COUNT(flips)] ^= flips[i % COUNT(flips)];
        if (table) assert_numbers_match(table, &saved);
        keyless_free(table);
    }
    assert_true(accepted > 0); /* nothing depends on gamma */
    free_reference(&saved);
}

/* A key that hits no bit must not pass for the one whose number it would fall back on. */
static void a_changed_byte_that_leaves_a_key_no_bit_is_refused(void **state) {
    (void)state;
    enum { FIRST_LEVEL_AT = 44 };
    for (uint64_t id = 0; id < 8; id++) {
        reference saved = save_reference(make_records(&integers, id, 1), "2", NULL);
        uint64_t word;
        memcpy(&word, saved.bytes + FIRST_LEVEL_AT, sizeof word);
        assert_int_equal(__builtin_popcountll(word), 1);
        uint8_t *byte = saved.bytes + FIRST_LEVEL_AT + __builtin_ctzll(word) / 8;
        *byte = *byte == 1 ? 2 : 1;
        assert_keys_refused(&saved, &saved.set);
        free_reference(&saved);
    }
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(every_key_keeps_its_number, ONCE),
        PROMISE(keys_of_last_resort_keep_their_numbers, ONCE),
        PROMISE(other_keys_than_those_of_the_build_are_refused, ONCE),
        PROMISE(another_hasher_is_refused, ONCE),
        PROMISE(a_file_of_any_other_length_is_refused, ONCE),
        PROMISE(a_changed_byte_is_refused_or_harmless, ONCE),
        PROMISE(a_changed_byte_that_leaves_a_key_no_bit_is_refused, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
