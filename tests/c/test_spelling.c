/* Hex keys stand for their bytes, and a k-mer for itself and its reverse complement. */
#include <ctype.h>
#include <string.h>

#include "support/tables.h"

enum { LONGEST_HEX = 8192, LONGEST_KMER = 64, SEQUENCE = 1500, READ = 300 };

/* Other keys get no answer in any test. */
static keyless_options options_for(keyless_kind kind, unsigned k) {
    return (keyless_options){.size = sizeof(keyless_options),
                             .kind = kind,
                             .key_type = k ? KEYLESS_KEY_KMER : KEYLESS_KEY_HEX,
                             .kmer_length = k,
                             .fp_rate = 0x1p-40,
                             .threads = 1};
}

static keyless_bytes text(const char *letters) { return (keyless_bytes){letters, strlen(letters)}; }

static void fill(char *letters, size_t size, const char *alphabet, uint64_t seed) {
    for (size_t i = 0; i < size; i++) letters[i] = alphabet[scramble(seed << 32 | i) % strlen(alphabet)];
}

static void swap_case(char *letters, size_t size) {
    for (size_t i = 0; i < size; i++)
        letters[i] = (char)(isupper(letters[i]) ? tolower(letters[i]) : toupper(letters[i]));
}

static void reverse_complement(const char *letters, size_t size, char *out) {
    static const char FROM[] = "ACGTacgtN", TO[] = "TGCAtgcaN";
    for (size_t i = 0; i < size; i++) out[size - 1 - i] = TO[strchr(FROM, letters[i]) - FROM];
}

static bool is_kmer_at(const char *letters, unsigned k) { return !memchr(letters, 'N', k); }

/* Bases in both cases, with N at the start, alone, in a run and at the end. */
static void make_sequence(char *letters, uint64_t seed) {
    fill(letters, SEQUENCE, "ACGTacgt", seed);
    letters[0] = letters[200] = letters[SEQUENCE - 1] = 'N';
    memset(letters + 1100, 'N', 70);
}

static keyless_status read_batch(void *batch, keyless_builder *builder, keyless_error *error) {
    return keyless_builder_add(builder, batch, error);
}

static keyless_status try_batch(const keyless_options *options, keyless_batch batch, keyless_table **table,
                                keyless_error *error) {
    const keyless_source source = {.read = read_batch, .context = &batch, .repeatable = true};
    return keyless_build(options, &source, &(keyless_output){.table = table}, error);
}

static keyless_table *build_batch(const keyless_options *options, keyless_batch batch) {
    keyless_table *table = NULL;
    ASSERT_OK(try_batch(options, batch, &table, &error));
    return table;
}

static keyless_table *filter_of(unsigned k, keyless_bytes key, bool is_sequence) {
    const keyless_options options = options_for(KEYLESS_FILTER, k);
    return build_batch(&options, (keyless_batch){.count = 1, .keys_bytes = &key, .are_sequences = is_sequence});
}

/* Asks alone and in a batch. */
static bool contains(const keyless_table *table, keyless_bytes key) {
    bool found;
    keyless_contains_many_bytes(table, &key, 1, &found);
    assert_int_equal(found, keyless_contains_bytes(table, key.data, key.size));
    return found;
}

/* `bad` fails a build at its place, and is absent even from a table with no check. */
static keyless_error assert_misspelled(unsigned k, keyless_bytes good, keyless_bytes bad) {
    keyless_options options = options_for(KEYLESS_MPHF, k);
    options.fp_rate = 1;
    const keyless_bytes keys[] = {good, bad};
    keyless_batch batch = {.count = 2, .keys_bytes = keys, .has_first_place = true, .first_place = 40};
    keyless_table *table = NULL;
    keyless_error error = {0};
    assert_failure(try_batch(&options, batch, &table, &error), &error, KEYLESS_ERROR_KEY);
    assert_int_equal(error.places[0], 41);
    assert_mentions(error.message, error.key);

    batch.count = 1;
    table = build_batch(&options, batch);
    uint64_t indexes[2];
    keyless_index_many_bytes(table, keys, 2, indexes);
    assert_int_equal(indexes[0], 0);
    assert_int_equal(indexes[1], KEYLESS_ABSENT);
    assert_int_equal(keyless_index_bytes(table, bad.data, bad.size), KEYLESS_ABSENT);
    keyless_free(table);
    return error;
}

static void hex_keys_of_any_length_match_in_either_case(void **state) {
    (void)state;
    enum { SHORT = 70, KEYS = SHORT + 30 };
    char *letters = allocate(KEYS, LONGEST_HEX);
    fill(letters, (size_t)KEYS * LONGEST_HEX, "0123456789abcdefABCDEF", 1);
    keyless_bytes keys[KEYS];
    uint64_t values[KEYS], got[KEYS];
    bool found[KEYS];
    for (size_t i = 0; i < KEYS; i++) {
        keys[i] = (keyless_bytes){letters + i * LONGEST_HEX, i < SHORT ? 2 * i : LONGEST_HEX - 250 * (i - SHORT)};
        values[i] = value_of(i);
    }
    const keyless_options options = options_for(KEYLESS_MAP, 0);
    const keyless_batch batch = {.count = KEYS, .keys_bytes = keys, .values_u64 = values};
    keyless_table *table = build_batch(&options, batch);

    swap_case(letters, (size_t)KEYS * LONGEST_HEX);
    keyless_get_many_bytes(table, keys, KEYS, got, found);
    assert_memory_equal(got, values, sizeof values);
    for (size_t i = 0; i < KEYS; i++) assert_true(found[i] && contains(table, keys[i]));
    assert_same_and_free(build_batch(&options, batch), table);
    keyless_free(table);
    free(letters);
}

static void every_hex_digit_counts(void **state) {
    (void)state;
    char key[50];
    memset(key, '0', sizeof key);
    for (size_t size = 2; size <= sizeof key; size += 2) {
        keyless_table *table = filter_of(0, (keyless_bytes){key, size}, false);
        assert_false(contains(table, (keyless_bytes){key, size - 2}));
        for (size_t at = 0; at < size; key[at++] = '0')
            for (unsigned byte = 0; byte < 256; byte++) {
                key[at] = (char)byte;
                assert_int_equal(contains(table, (keyless_bytes){key, size}), byte == '0');
            }
        keyless_free(table);
    }
}

static void misspelled_hex_keys_are_named_and_absent(void **state) {
    (void)state;
    static const char *const BAD[] = {
        "a", "abc", "0x1f", "1f ", "/0", "0:", "@0", "0G", "`0", "0g", "0123456789abcdef0z", "z0123456789abcdef0"};
    for (size_t i = 0; i < COUNT(BAD); i++) {
        const keyless_error error = assert_misspelled(0, text("1f"), text(BAD[i]));
        assert_mentions(error.key, BAD[i]);
        assert_mentions(error.message, "even number of hex digits");
    }
    char longest[LONGEST_HEX + 2];
    memset(longest, 'a', sizeof longest);
    const keyless_error error =
        assert_misspelled(0, (keyless_bytes){longest, LONGEST_HEX}, (keyless_bytes){longest, sizeof longest});
    assert_mentions(error.message, "8192");
}

static void a_kmer_is_its_reverse_complement_and_no_other(void **state) {
    (void)state;
    for (unsigned k = 1; k <= LONGEST_KMER; k++) {
        char kmer[LONGEST_KMER], reverse[LONGEST_KMER], other[LONGEST_KMER];
        fill(kmer, k, "ACGT", k);
        reverse_complement(kmer, k, reverse);
        keyless_table *table = filter_of(k, (keyless_bytes){kmer, k}, false);
        assert_same_and_free(filter_of(k, (keyless_bytes){reverse, k}, false), table);
        for (unsigned change = 0; change < 4 * k; change++) {
            memcpy(other, reverse, k);
            other[change / 4] = "ACGT"[change % 4];
            const bool is_same = memcmp(other, kmer, k) == 0 || memcmp(other, reverse, k) == 0;
            swap_case(other, change % k);
            assert_int_equal(contains(table, (keyless_bytes){other, k}), is_same);
        }
        keyless_free(table);
    }
}

static void misspelled_kmers_are_named_and_absent(void **state) {
    (void)state;
    static const char *const BAD[] = {"", "ACG", "ACGTA", "NCGT", "ACGV", "AC T"};
    for (size_t i = 0; i < COUNT(BAD); i++) {
        const keyless_error error = assert_misspelled(4, text("ACGT"), text(BAD[i]));
        assert_mentions(error.key, BAD[i]);
        assert_mentions(error.message, "4 of the letters");
    }
    char letters[LONGEST_KMER + 1];
    for (unsigned k = 1; k <= LONGEST_KMER; k++) {
        memset(letters, 'A', sizeof letters);
        letters[k] = 'N';
        assert_misspelled(k, (keyless_bytes){letters, k}, (keyless_bytes){letters + 1, k});
    }
}

static void a_repeat_in_another_spelling_is_named_with_both_places(void **state) {
    (void)state;
    static const struct {
        unsigned k;
        const char *first, *other, *repeat, *named;
    } REPEATS[] = {
        {0, "C0FFEE", "00", "c0ffEe", "\"c0ffee\""},
        {5, "TTGCC", "AAAAA", "ggcaa", "\"GGCAA\""},
        {33, "GGTTTTTTTTTTTTTTTTTTTTTTTTTTTTTTC", "CCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCCC",
         "gaaaaaaaaaaaaaaaaaaaaaaaaaaaaaacc", "\"GAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACC\""},
    };
    for (size_t i = 0; i < COUNT(REPEATS); i++) {
        const keyless_options options = options_for(KEYLESS_MPHF, REPEATS[i].k);
        const keyless_bytes keys[] = {text(REPEATS[i].first), text(REPEATS[i].other), text(REPEATS[i].repeat)};
        keyless_table *table = NULL;
        keyless_error error = {0};
        assert_failure(keyless_build_bytes(&options, keys, NULL, 3, &table, &error), &error, KEYLESS_ERROR_DUPLICATE);
        assert_string_equal(error.key, REPEATS[i].named);
        assert_int_equal(error.places[0], 0);
        assert_int_equal(error.places[1], 2);
    }
}

/* Long and short sequences, an empty one, and the reverse complement of the first, which repeats all its k-mers. */
static void sequences_build_the_table_of_their_kmers(void **state) {
    (void)state;
    static const keyless_on_duplicate RULES[] = {KEYLESS_DUPLICATE_FIRST, KEYLESS_DUPLICATE_LAST,
                                                 KEYLESS_DUPLICATE_SUM};
    char letters[SEQUENCE], reverse[SEQUENCE];
    keyless_bytes *kmers = allocate(3 * (size_t)SEQUENCE, sizeof *kmers);
    uint64_t *values = allocate(3 * (size_t)SEQUENCE, sizeof *values);
    for (unsigned k = 1; k <= LONGEST_KMER; k++) {
        make_sequence(letters, k);
        reverse_complement(letters, SEQUENCE, reverse);
        const keyless_bytes sequences[] = {
            {letters, SEQUENCE}, {letters + 1, k - 1}, {NULL, 0}, {reverse, SEQUENCE}, {letters + 1, k}};
        const uint64_t numbers[] = {1, 10, 100, 1000, 10000};
        keyless_batch singles = {.keys_bytes = kmers, .values_u64 = values};
        for (size_t i = 0; i < COUNT(sequences); i++)
            for (size_t at = 0; at + k <= sequences[i].size; at++) {
                const char *window = (const char *)sequences[i].data + at;
                kmers[singles.count] = (keyless_bytes){window, k};
                values[singles.count] = numbers[i];
                singles.count += is_kmer_at(window, k);
            }
        const keyless_batch whole = {
            .count = COUNT(sequences), .keys_bytes = sequences, .values_u64 = numbers, .are_sequences = true};
        for (size_t rule = 0; rule < COUNT(RULES); rule++) {
            keyless_options options = options_for(KEYLESS_MAP, k);
            options.on_duplicate = RULES[rule];
            keyless_table *expected = build_batch(&options, singles);
            assert_same_and_free(build_batch(&options, whole), expected);
            keyless_free(expected);
        }
    }
    free(kmers);
    free(values);
}

static void each_window_answers_as_a_single_key(void **state) {
    (void)state;
    char letters[SEQUENCE];
    uint64_t values[SEQUENCE];
    bool found[SEQUENCE], is_kmer[SEQUENCE], found_alone[SEQUENCE];
    for (unsigned k = 1; k <= LONGEST_KMER; k++) {
        make_sequence(letters, k);
        keyless_options options = options_for(KEYLESS_MPHF, k);
        options.on_duplicate = KEYLESS_DUPLICATE_FIRST;
        const keyless_bytes start = {letters, READ};
        keyless_table *table =
            build_batch(&options, (keyless_batch){.count = 1, .keys_bytes = &start, .are_sequences = true});
        const size_t windows = SEQUENCE - k + 1;
        assert_int_equal(keyless_get_kmers(table, letters, SEQUENCE, values, found, is_kmer), windows);
        for (size_t at = 0; at < windows; at++) {
            const uint64_t index = keyless_index_bytes(table, letters + at, k);
            assert_int_equal(is_kmer[at], is_kmer_at(letters + at, k));
            assert_int_equal(found[at], index != KEYLESS_ABSENT);
            if (found[at]) assert_int_equal(values[at], index);
            if (at + k <= READ || !is_kmer[at]) assert_int_equal(found[at], is_kmer[at]);
        }
        assert_int_equal(keyless_get_kmers(table, letters, SEQUENCE, NULL, found_alone, NULL), windows);
        assert_memory_equal(found_alone, found, windows);
        assert_int_equal(keyless_get_kmers(table, letters, k, NULL, NULL, NULL), 1);
        assert_int_equal(keyless_get_kmers(table, letters, k - 1, values, found, is_kmer), 0);
        keyless_free(table);
    }
}

static void lengths_and_sequences_are_only_for_kmers(void **state) {
    (void)state;
    const keyless_bytes key = text("ACAC");
    keyless_options wrong[] = {options_for(KEYLESS_FILTER, 4), options_for(KEYLESS_FILTER, LONGEST_KMER + 1),
                               options_for(KEYLESS_FILTER, 0), options_for(KEYLESS_FILTER, 0)};
    wrong[0].kmer_length = 0;
    wrong[2].kmer_length = 4;
    const keyless_batch batch = {.count = 1, .keys_bytes = &key, .are_sequences = true};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        keyless_table *table = NULL;
        keyless_error error = {0};
        assert_failure(try_batch(&wrong[i], batch, &table, &error), &error, KEYLESS_ERROR_ARGUMENT);
        assert_mentions(error.message, i < 2 ? "K from 1 to 64" : i == 2 ? "k-mer length" : "sequences");
    }
    keyless_table *hex = filter_of(0, key, false);
    assert_int_equal(keyless_get_kmers(hex, key.data, key.size, NULL, NULL, NULL), 0);
    keyless_free(hex);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(hex_keys_of_any_length_match_in_either_case, ONCE),
        PROMISE(every_hex_digit_counts, ONCE),
        PROMISE(misspelled_hex_keys_are_named_and_absent, ONCE),
        PROMISE(a_kmer_is_its_reverse_complement_and_no_other, ONCE),
        PROMISE(misspelled_kmers_are_named_and_absent, ONCE),
        PROMISE(a_repeat_in_another_spelling_is_named_with_both_places, ONCE),
        PROMISE(sequences_build_the_table_of_their_kmers, ONCE),
        PROMISE(each_window_answers_as_a_single_key, ONCE),
        PROMISE(lengths_and_sequences_are_only_for_kmers, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
