/* Screening reads agrees with a plain test of every window, and a packed k-mer with its letters. */
#include <string.h>

#include "support/tables.h"

enum { GENOME = 6000, READS = TESTS_SMALL ? 300 : 700, LONGEST_READ = 1300 };

static uint64_t draw(uint64_t *seed, uint64_t bound) { return scramble(++*seed) % bound; }

/* Random bases, with stretches in which a unit of one to six bases repeats. */
static void make_genome(char *genome, uint64_t *seed) {
    for (size_t i = 0; i < GENOME; i++) {
        const size_t unit = 1 + i / 1000;
        genome[i] = "ACGT"[draw(seed, 4)];
        if (i % 1000 > 850) genome[i] = genome[i - unit];
    }
}

/* A piece of the genome with none, some or all of its letters changed. */
static keyless_bytes make_read(const char *genome, uint64_t *seed) {
    static const uint64_t changes_in_100[] = {0, 1, 3, 10, 100};
    const size_t size = draw(seed, draw(seed, 8) ? 200 : LONGEST_READ);
    const uint64_t changes = changes_in_100[draw(seed, COUNT(changes_in_100))];
    char *read = memcpy(allocate(size + !size, 1), genome + draw(seed, GENOME - size), size);
    for (size_t i = 0; i < size; i++)
        if (draw(seed, 100) < changes) read[i] = "ACGTacgtACGTN"[draw(seed, 13)];
    return (keyless_bytes){read, size};
}

static unsigned code_of(char base) {
    static const char bases[] = "acgt";
    return (unsigned)(strchr(bases, base | 0x20) - bases);
}

static bool is_same_kmer(const char *one, const char *other, unsigned k) {
    unsigned same = 0, opposite = 0;
    while (same < k && code_of(one[same]) == code_of(other[same])) same++;
    while (opposite < k && code_of(one[opposite]) == 3 - code_of(other[k - 1 - opposite])) opposite++;
    return same == k || opposite == k;
}

/* The most distinct k-mers that any run of present windows has. */
static unsigned longest_run(const keyless_table *table, keyless_bytes read, unsigned k) {
    const char *letters = read.data;
    unsigned longest = 0, distinct = 0;
    for (size_t first = 0, at = 0; at + k <= read.size; at++) {
        if (!keyless_contains_bytes(table, letters + at, k)) {
            first = at + 1;
            distinct = 0;
            continue;
        }
        size_t twin = first;
        while (twin < at && !is_same_kmer(letters + twin, letters + at, k)) twin++;
        distinct += twin == at;
        if (distinct > longest) longest = distinct;
    }
    return longest;
}

static keyless_table *build_batch(const keyless_options *options, keyless_batch batch) {
    keyless_builder *builder;
    keyless_table *table;
    ASSERT_OK(keyless_builder_new(options, &builder, &error));
    ASSERT_OK(keyless_builder_add(builder, &batch, &error));
    ASSERT_OK(keyless_builder_finish(builder, &(keyless_output){.table = &table}, &error));
    keyless_builder_free(builder);
    return table;
}

static keyless_options kmer_options(keyless_kind kind, unsigned k, double fp_rate) {
    return (keyless_options){sizeof(keyless_options),      kind,
                             .key_type = KEYLESS_KEY_KMER, .kmer_length = k,
                             .fp_rate = fp_rate,           .counts_records = kind == KEYLESS_MAP};
}

static keyless_table *index_genome(keyless_options options, const char *genome) {
    return build_batch(&options,
                       (keyless_batch){1, .keys_bytes = &(keyless_bytes){genome, GENOME}, .are_sequences = true});
}

static void skipping_selects_the_reads_that_every_window_does(void **state) {
    (void)state;
    static const unsigned lengths[] = {5, 15, 31, 32, 33, 64}, runs[] = {1, 2, 3, 11, 32, 100, 600};
    static const double rates[] = {0.5, 0x1p-3, 0x1p-16};
    for (size_t trial = 0; trial < COUNT(lengths); trial++) {
        uint64_t seed = trial << 32;
        const unsigned k = lengths[trial];
        char genome[GENOME];
        make_genome(genome, &seed);
        keyless_table *table = index_genome(kmer_options(KEYLESS_FILTER, k, rates[trial % COUNT(rates)]), genome);
        keyless_bytes reads[READS];
        unsigned longest[READS];
        for (size_t i = 0; i < READS; i++) {
            reads[i] = make_read(genome, &seed);
            longest[i] = longest_run(table, reads[i], k);
        }
        for (size_t r = 0; r < COUNT(runs); r++) {
            bool matches[READS];
            size_t matched = 0;
            ASSERT_OK(keyless_match_reads(table, reads, READS, k - 1 + runs[r], matches, &error));
            for (size_t i = 0; i < READS; matched += matches[i++])
                REQUIRE(matches[i] == (longest[i] >= runs[r]), "k %u, run %u, read %zu", k, runs[r], i);
            assert_true(matched < READS && (matched || runs[r] > 100));
        }
        for (size_t i = 0; i < READS; i++) free((void *)reads[i].data);
        keyless_free(table);
    }
}

static void the_default_match_has_32_check_bits_and_others_have_limits(void **state) {
    (void)state;
    char genome[GENOME];
    make_genome(genome, &(uint64_t){0});
    static const struct {
        double rate;
        unsigned bases;
    } defaults[] = {{1, 31}, {0.5, 62}, {0x1p-3, 41}, {0x1p-16, 32}, {0x1p-32, 31}, {0x1p-40, 31}};
    keyless_error failure;
    for (size_t i = 0; i < COUNT(defaults); i++) {
        keyless_table *table = index_genome(kmer_options(KEYLESS_MAP, 31, defaults[i].rate), genome);
        const keyless_bytes reads[] = {{genome, defaults[i].bases}, {genome, defaults[i].bases - 1}};
        bool matches[2];
        assert_int_equal(keyless_default_min_match(table), defaults[i].bases);
        ASSERT_OK(keyless_match_reads(table, reads, 2, 0, matches, &error));
        assert_true(matches[0] && !matches[1]);
        assert_failure(keyless_match_reads(table, reads, 2, 30, matches, &failure), &failure, KEYLESS_ERROR_ARGUMENT);
        assert_failure(keyless_match_reads(table, reads, 2, 1001, matches, &failure), &failure, KEYLESS_ERROR_ARGUMENT);
        keyless_free(table);
    }
    const keyless_bytes word = {"ACGT", 4};
    keyless_table *words = build_batch(&(keyless_options){sizeof(keyless_options), .kind = KEYLESS_FILTER},
                                       (keyless_batch){1, .keys_bytes = &word});
    assert_failure(keyless_match_reads(words, &word, 1, 0, &(bool){0}, &failure), &failure, KEYLESS_ERROR_ARGUMENT);
    keyless_free(words);
}

/* Every second window is packed from the other strand. */
static size_t pack_windows(const char *genome, unsigned k, uint64_t *packed) {
    const size_t windows = GENOME - k + 1;
    for (size_t at = 0; at < windows; at++) {
        packed[at] = 0;
        for (unsigned i = 0; i < k; i++)
            packed[at] = packed[at] << 2 | (at % 2 ? 3 - code_of(genome[at + k - 1 - i]) : code_of(genome[at + i]));
    }
    return windows;
}

static void packed_kmers_stand_for_their_letters(void **state) {
    (void)state;
    static const unsigned lengths[] = {1, 4, 16, 31, 32};
    static uint64_t packed[GENOME], expected[GENOME], values[GENOME];
    char genome[GENOME];
    make_genome(genome, &(uint64_t){0});
    for (size_t trial = 0; trial < COUNT(lengths); trial++) {
        keyless_options options = kmer_options(KEYLESS_MAP, lengths[trial], 0);
        options.is_mutable = trial % 2;
        keyless_table *table = index_genome(options, genome);
        const size_t windows = pack_windows(genome, lengths[trial], packed);
        assert_same_and_free(build_batch(&options, (keyless_batch){windows, .keys_u64 = packed}), table);
        keyless_get_kmers(table, genome, GENOME, expected, NULL, NULL);
        uint64_t value;
        for (size_t i = 0; i < windows; i++)
            assert_true(keyless_get_u64(table, packed[i], &value) && value == expected[i]);
        keyless_get_many_u64(table, memcpy(values, packed, sizeof values), windows, values, NULL);
        assert_memory_equal(values, expected, windows * sizeof *values);
        if (options.is_mutable) {
            ASSERT_OK(keyless_set_u64(table, packed[1], 12345, &error));
            assert_true(keyless_get_bytes(table, genome + 1, lengths[trial], &value) && value == 12345);
        }
        keyless_free(table);
    }
}

static void a_number_of_too_many_bits_is_no_kmer(void **state) {
    (void)state;
    keyless_options options = kmer_options(KEYLESS_MAP, 4, 1);
    const uint64_t keys[] = {255, 256};
    keyless_table *table;
    keyless_error failure;
    assert_failure(keyless_build_u64(&options, keys, NULL, 2, &table, &failure), &failure, KEYLESS_ERROR_KEY);
    assert_int_equal(failure.places[0], 1);
    ASSERT_OK(keyless_build_u64(&options, keys, NULL, 1, &table, &error));
    bool found[2];
    keyless_contains_many_u64(table, keys, 2, found);
    assert_true(found[0] && !found[1] && !keyless_contains_u64(table, 256));
    keyless_free(table);
    options.kmer_length = 33;
    assert_failure(keyless_build_u64(&options, keys, NULL, 1, &table, &failure), &failure, KEYLESS_ERROR_ARGUMENT);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(skipping_selects_the_reads_that_every_window_does, ONCE),
        PROMISE(the_default_match_has_32_check_bits_and_others_have_limits, ONCE),
        PROMISE(packed_kmers_stand_for_their_letters, ONCE),
        PROMISE(a_number_of_too_many_bits_is_no_kmer, ONCE),
    };
    return check_promises(promises, COUNT(promises), argc, argv);
}
