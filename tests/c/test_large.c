/* Nothing wraps around at 2^32 keys, bits or bytes.
 *
 * `test_large --keys N [PATTERN]` builds tables of N keys instead; `make test-large` runs it with more than 2^32. */
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "support/tables.h"

#define TWO_TO_32 (UINT64_C(1) << 32)

/* ---- A small table, spread over a sparse file ---- */

/* The words of the header and of the descriptors, as in docs/format.md. */
enum { SIZE = 6, ROOT, STRINGS, STRINGS_AT, HEADER_CHECKSUM = 11, HEADER_WORDS };
enum { PART_BITS, PARAMETER, DIRECTORY_AT, BODIES_AT, BODY_BYTES };

/* An offset that is cut to 32 bits lands in a hole. */
#define FAR (TWO_TO_32 + (64 << 20))

static void add_to_word(uint8_t *bytes, size_t index, uint64_t amount) {
    uint64_t word = XXH_readLE64(bytes + 8 * index) + amount;
    memcpy(bytes + 8 * index, &word, sizeof word);
}

static uint64_t word_of(const uint8_t *bytes, size_t index) { return XXH_readLE64(bytes + 8 * index); }

/* Points the directory at bodies that lie further on from the first body's place, and returns by how many bytes. */
static uint64_t move_bodies(uint8_t *file, uint8_t *root, const keyless_info *info) {
    uint8_t *directory = file + word_of(root, DIRECTORY_AT);
    uint64_t distance = FAR;
    assert_int_equal(word_of(root, PART_BITS), 0);
    if (info->method == KEYLESS_METHOD_RIBBON) {
        uint64_t group_bytes = 2 * (info->check_bits + info->value_bits), groups = FAR / group_bytes;
        for (size_t i = 0; i < word_of(root, PARAMETER); i++) add_to_word(directory + 6 * i, 0, groups << 8);
        distance = groups * group_bytes;
    } else {
        add_to_word(directory, 0, distance);
    }
    if (info->method == KEYLESS_METHOD_ENTROPY) add_to_word(root, PARAMETER, FAR);
    add_to_word(root, DIRECTORY_AT, FAR);
    add_to_word(root, BODIES_AT, FAR);
    add_to_word(root, BODY_BYTES, distance);
    return distance;
}

/* Points the descriptor at a copy of the file that starts at FAR. Returns how much further on the bodies are. */
static uint64_t move_sections(uint8_t *file, const keyless_info *info) {
    uint8_t *root = file + word_of(file, ROOT);
    switch (info->method) {
    case KEYLESS_METHOD_SWEEP:
    case KEYLESS_METHOD_SLOTS:
        add_to_word(root, 1, FAR);
        add_to_word(root, 6, FAR);
        for (size_t level = 0; level < word_of(root, 0); level++)
            for (size_t field = 2; field < 4; field++) add_to_word(root, 7 + 4 * level + field, FAR);
        return 0;
    case KEYLESS_METHOD_BBHASH:
        for (size_t field = 3; field < 8; field++) add_to_word(root, field, field == 6 ? 0 : FAR);
        return 0;
    case KEYLESS_METHOD_CASCADE:
        for (size_t bloom = 0; bloom < word_of(root, 0) * word_of(root, 1); bloom++)
            add_to_word(root, 19 + 2 * bloom, FAR);
        return 0;
    default: return move_bodies(file, root, info);
    }
}

/* It has no right checksum of its body, since reading the holes would take seconds. */
static void write_sparse_copy(const keyless_table *table, const char *path) {
    uint8_t *bytes = serialize(table);
    size_t size = keyless_size_bytes(table);
    uint64_t last_copy = FAR + move_sections(bytes, keyless_describe(table));
    add_to_word(bytes, SIZE, last_copy);
    add_to_word(bytes, ROOT, FAR);
    if (word_of(bytes, STRINGS)) add_to_word(bytes, STRINGS_AT, FAR);
    add_to_word(bytes, HEADER_CHECKSUM, XXH3_64bits(bytes, 8 * HEADER_CHECKSUM) - word_of(bytes, HEADER_CHECKSUM));

    int file = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(pwrite(file, bytes, 8 * HEADER_WORDS, 0), 8 * HEADER_WORDS);
    assert_int_equal(pwrite(file, bytes, size, FAR), size);
    assert_int_equal(pwrite(file, bytes, size, (off_t)last_copy), size);
    assert_int_equal(close(file), 0);
    free(bytes);
}

static void sections_past_4_gib_answer(void **state) {
    sample built = make_full_sample(&case_of(state)->options, 20000);
    write_sparse_copy(built.table, "sparse.kl");
    keyless_table *table = NULL;
    ASSERT_OK(keyless_open("sparse.kl", KEYLESS_NO_VERIFY, &table, &error));
    assert_true(keyless_size_bytes(table) > FAR);

    answers expected = ask(built.table, &built.set), got = ask(table, &built.set);
    assert_int_equal(got.hits, built.set.count);
    assert_memory_equal(got.values, expected.values, built.set.count * sizeof *got.values);
    for (uint64_t i = 0; i < keyless_describe(table)->strings; i++) {
        keyless_bytes string = keyless_value_bytes(built.table, i), moved = keyless_value_bytes(table, i);
        assert_int_equal(moved.size, string.size);
        assert_memory_equal(moved.data, string.data, string.size);
    }
    free_answers(&expected);
    free_answers(&got);
    keyless_free(table);
    free_sample(&built);
}

/* ---- Tables of the keys 0 to count - 1, which are never all in memory ---- */

enum { BATCH = 4096 };

typedef struct counted {
    keyless_options options;
    uint64_t count;
    uint64_t (*value_of)(uint64_t key); /* for a map */
} counted;

static keyless_status count_keys(void *context, keyless_builder *builder, keyless_error *error) {
    const counted *input = context;
    uint64_t keys[BATCH], values[BATCH];
    keyless_status status = KEYLESS_OK;
    for (uint64_t first = 0; status == KEYLESS_OK && first < input->count; first += BATCH) {
        keyless_batch batch = {.count = input->count - first < BATCH ? input->count - first : BATCH,
                               .keys_u64 = keys,
                               .values_u64 = input->value_of ? values : NULL};
        for (size_t i = 0; i < BATCH; i++) keys[i] = first + i;
        for (size_t i = 0; input->value_of && i < BATCH; i++) values[i] = input->value_of(first + i);
        status = keyless_builder_add(builder, &batch, error);
    }
    return status;
}

static void build_counted(counted *input, keyless_output output) {
    input->options.size = sizeof input->options;
    input->options.key_type = KEYLESS_KEY_INT;
    keyless_source source = {.read = count_keys, .context = input, .repeatable = true, .expected = input->count};
    ASSERT_OK(keyless_build(&input->options, &source, &output, &error));
}

/* Checks every 61st key, and as many others. An mphf's numbers must differ, and reach its last hundredth. */
static void assert_sample_answers(const keyless_table *table, const counted *input) {
    enum { STRIDE = 61 };
    const keyless_info *info = keyless_describe(table);
    assert_int_equal(info->keys, input->count);
    uint8_t *taken = allocate(info->kind == KEYLESS_MPHF ? input->count / 8 + 1 : 0, 1);
    uint64_t keys[BATCH], greatest = 0, false_positives = 0, trials = 0;
    for (uint64_t next = 0; next < input->count;) {
        records some = {.keys_u64 = keys};
        for (; some.count < BATCH && next < input->count; next += STRIDE) keys[some.count++] = next;
        answers got = ask(table, &some);
        assert_int_equal(got.hits, some.count);
        for (size_t i = 0; i < some.count; i++) {
            uint64_t value = got.values[i];
            REQUIRE(!input->value_of || value == input->value_of(keys[i]), "key %" PRIu64 " is wrong", keys[i]);
            if (info->kind != KEYLESS_MPHF) continue;
            REQUIRE(value < input->count && !(taken[value / 8] >> value % 8 & 1), "number %" PRIu64 " is wrong", value);
            taken[value / 8] |= 1 << value % 8;
            if (value > greatest) greatest = value;
        }
        free_answers(&got);
        for (size_t i = 0; i < some.count; i++) keys[i] = ~keys[i];
        false_positives += count_false_positives(table, &some);
        trials += some.count;
    }
    assert_hits_meet_rate(&input->options, false_positives, trials, info->check_bits);
    if (info->kind == KEYLESS_MPHF) assert_true(greatest > input->count / 100 * 99);
    free(taken);
}

static void assert_more_than_2_to_32_bits_answer(counted input) {
    if (TESTS_SMALL) skip();
    keyless_table *table = NULL;
    build_counted(&input, (keyless_output){.table = &table});
    assert_true(keyless_size_bytes(table) > TWO_TO_32 / 8);
    assert_sample_answers(table, &input);
    keyless_free(table);
}

/* The other methods count bits within a part only. */
static void slots_of_more_than_2_to_32_bits_answer(void **state) {
    (void)state;
    keyless_options options = {.kind = KEYLESS_MAP, .method = KEYLESS_METHOD_SLOTS, .fp_rate = 0x1p-63};
    assert_more_than_2_to_32_bits_answer((counted){options, TWO_TO_32 / 125, scramble});
}

static void a_bbhash_level_of_more_than_2_to_32_bits_answers(void **state) {
    (void)state;
    keyless_options options = {.kind = KEYLESS_MPHF, .method = KEYLESS_METHOD_BBHASH, .gamma = 1000};
    assert_more_than_2_to_32_bits_answer((counted){options, TWO_TO_32 / 980, NULL});
}

/* ---- With --keys. Each table goes to a file, and a filter takes over a byte per key. ---- */

static uint64_t given_keys;

static void assert_file_answers(keyless_kind kind, keyless_method method, uint64_t (*value_of_key)(uint64_t)) {
    counted input = {{.kind = kind, .method = method, .no_spill = true}, given_keys, value_of_key};
    input.options.memory = given_keys / 2 * 3 + (128 << 20);
    if (kind == KEYLESS_MAP) input.options.fp_rate = 1;
    build_counted(&input, (keyless_output){.path = "table.kl"});
    keyless_table *table = NULL;
    ASSERT_OK(keyless_open("table.kl", 0, &table, &error));
    if (kind == KEYLESS_FILTER) assert_true(keyless_size_bytes(table) > given_keys);
    assert_sample_answers(table, &input);
    keyless_free(table);
}

static uint64_t rarely_one(uint64_t key) { return key % 64 == 0; }

static void large_sweep_answers(void **state) {
    (void)state;
    assert_file_answers(KEYLESS_MPHF, KEYLESS_METHOD_SWEEP, NULL);
}

static void large_slots_answer(void **state) {
    (void)state;
    assert_file_answers(KEYLESS_FILTER, KEYLESS_METHOD_SLOTS, NULL);
}

static void large_ribbon_answers(void **state) {
    (void)state;
    assert_file_answers(KEYLESS_FILTER, KEYLESS_METHOD_RIBBON, NULL);
}

static void large_peel_answers(void **state) {
    (void)state;
    assert_file_answers(KEYLESS_FILTER, KEYLESS_METHOD_PEEL, NULL);
}

static void large_bbhash_answers(void **state) {
    (void)state;
    assert_file_answers(KEYLESS_MPHF, KEYLESS_METHOD_BBHASH, NULL);
}

static void large_split_answers(void **state) {
    (void)state;
    assert_file_answers(KEYLESS_MPHF, KEYLESS_METHOD_SPLIT, NULL);
}

static void large_entropy_answers(void **state) {
    (void)state;
    assert_file_answers(KEYLESS_MAP, KEYLESS_METHOD_ENTROPY, rarely_one);
}

int main(int argc, char **argv) {
    static const promise promises[] = {
        PROMISE(sections_past_4_gib_answer, EVERY_CASE),
        PROMISE(slots_of_more_than_2_to_32_bits_answer, ONCE),
        PROMISE(a_bbhash_level_of_more_than_2_to_32_bits_answers, ONCE),
    };
    static const promise with_given_keys[] = {
        PROMISE(large_sweep_answers, ONCE), PROMISE(large_slots_answer, ONCE),   PROMISE(large_ribbon_answers, ONCE),
        PROMISE(large_peel_answers, ONCE),  PROMISE(large_bbhash_answers, ONCE), PROMISE(large_entropy_answers, ONCE),
        PROMISE(large_split_answers, ONCE),
    };
    if (argc < 3 || strcmp(argv[1], "--keys") != 0) return check_promises(promises, COUNT(promises), argc, argv);
    given_keys = strtoull(argv[2], NULL, 10);
    return check_promises(with_given_keys, COUNT(with_given_keys), argc - 2, argv + 2);
}
