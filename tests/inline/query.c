/* Answers queries with the inline reader. It is written in the common part of C11 and C++11.
 *
 * Standard input holds any number of jobs, so that one process serves them all. A job is a table file, a count, and
 * that many keys. A count has 8 bytes, and the file and each key start with their size as a count.
 *
 * Each job prints one line: "refused: " and the reason, or a word for each key. The word is "-" for an absent key, "+"
 * for one in a filter, a string value in hex after an "x", or a number. If two calls disagree, the program fails. */
#include <inttypes.h>
#include <keyless_inline.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#ifdef VIEW_ELSEWHERE
#include "view_elsewhere.h"
#define keyless_view view_elsewhere
#endif

enum { MOST_KEYS = 1 << 15, MOST_INPUT = 1 << 24, MOST_BASES = 1000 };

#define REQUIRE(condition) require(condition, #condition)

static void require(bool holds, const char *condition) {
    if (holds) return;
    fprintf(stderr, "not so: %s\n", condition);
    exit(1);
}

static keyless_bytes take_bytes(keyless_bytes *input, uint64_t size) {
    REQUIRE(size <= input->size);
    const keyless_bytes taken = {input->data, (size_t)size};
    input->data = (const char *)input->data + taken.size;
    input->size -= taken.size;
    return taken;
}

static uint64_t take_count(keyless_bytes *input) {
    uint64_t count;
    memcpy(&count, take_bytes(input, sizeof count).data, sizeof count);
    return count;
}

static keyless_bytes take_string(keyless_bytes *input) { return take_bytes(input, take_count(input)); }

static uint64_t values[MOST_KEYS], indexes[MOST_KEYS];
static bool found[MOST_KEYS], contained[MOST_KEYS];

/* Compares the single calls' answers for key `i` with the batch calls' answers. */
static void compare(const keyless_table *table, size_t i, bool is_found, uint64_t value, bool is_contained,
                    uint64_t index) {
    const keyless_kind kind = keyless_describe(table)->kind;
    REQUIRE(is_found == found[i] && is_found == is_contained && is_found == contained[i]);
    REQUIRE(is_found || value == KEYLESS_ABSENT);
    REQUIRE(kind == KEYLESS_FILTER || value == values[i]);
    REQUIRE(kind != KEYLESS_MPHF || (index == value && index == indexes[i]));
}

static void get_integers(const keyless_table *table, const keyless_bytes *strings, size_t count) {
    static uint64_t keys[MOST_KEYS];
    for (size_t i = 0; i < count; i++) {
        keyless_bytes string = strings[i];
        keys[i] = take_count(&string);
    }
    keyless_get_many_u64(table, keys, count, values, found);
    keyless_contains_many_u64(table, keys, count, contained);
    keyless_index_many_u64(table, keys, count, indexes);
    for (size_t i = 0; i < count; i++) {
        uint64_t value;
        const bool is_found = keyless_get_u64(table, keys[i], &value);
        compare(table, i, is_found, value, keyless_contains_u64(table, keys[i]), keyless_index_u64(table, keys[i]));
    }
}

static void get_strings(const keyless_table *table, const keyless_bytes *keys, size_t count) {
    keyless_get_many_bytes(table, keys, count, values, found);
    keyless_contains_many_bytes(table, keys, count, contained);
    keyless_index_many_bytes(table, keys, count, indexes);
    for (size_t i = 0; i < count; i++) {
        const keyless_bytes key = keys[i];
        uint64_t value;
        const bool is_found = keyless_get_bytes(table, key.data, key.size, &value);
        compare(table, i, is_found, value, keyless_contains_bytes(table, key.data, key.size),
                keyless_index_bytes(table, key.data, key.size));
    }
}

/* Joins the first k-mers, with an N after every other one, and compares each window with a look-up of its letters. */
static void compare_windows(const keyless_table *table, const keyless_bytes *kmers, size_t count) {
    const keyless_info *info = keyless_describe(table);
    char sequence[MOST_BASES];
    bool is_kmer[MOST_BASES];
    size_t size = 0;
    for (size_t i = 0; i < count && size + kmers[i].size < MOST_BASES; i++) {
        memcpy(sequence + size, kmers[i].data, kmers[i].size);
        size += kmers[i].size;
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the loop leaves room for this letter
        if (i % 2) sequence[size++] = 'N';
    }
    const size_t windows = keyless_get_kmers(table, sequence, size, values, found, is_kmer);
    REQUIRE(windows == (size < info->kmer_length ? 0 : size - info->kmer_length + 1));
    for (size_t i = 0; i < windows; i++) {
        uint64_t value;
        REQUIRE(found[i] == keyless_get_bytes(table, sequence + i, info->kmer_length, &value));
        REQUIRE(info->kind == KEYLESS_FILTER || value == values[i]);
        REQUIRE(is_kmer[i] == !memchr(sequence + i, 'N', info->kmer_length));
    }
}

static void print_answer(const keyless_table *table, bool is_found, uint64_t value) {
    const keyless_info *info = keyless_describe(table);
    if (!is_found || info->kind == KEYLESS_FILTER) {
        printf(is_found ? "+" : "-");
    } else if (info->value_type == KEYLESS_VALUE_TEXT || info->value_type == KEYLESS_VALUE_BYTES) {
        const keyless_bytes string = keyless_value_bytes(table, value);
        printf("x");
        for (size_t i = 0; i < string.size; i++) printf("%02x", ((const uint8_t *)string.data)[i]);
    } else {
        printf("%" PRIu64, value);
    }
    printf(" ");
}

static void run_job(keyless_bytes *input) {
    static keyless_bytes keys[MOST_KEYS];
    const keyless_bytes file = take_string(input);
    const size_t count = (size_t)take_count(input);
    REQUIRE(count <= MOST_KEYS);
    for (size_t i = 0; i < count; i++) keys[i] = take_string(input);

    keyless_table *table;
    keyless_error error;
    if (keyless_view(file.data, file.size, 0, &table, &error)) {
        REQUIRE(error.status == KEYLESS_ERROR_FORMAT && !table);
        printf("refused: %s", error.message);
        return;
    }
    const keyless_key_type key_type = keyless_describe(table)->key_type;
    if (key_type == KEYLESS_KEY_KMER) compare_windows(table, keys, count);
    (key_type == KEYLESS_KEY_INT ? get_integers : get_strings)(table, keys, count);
    for (size_t i = 0; i < count; i++) print_answer(table, found[i], values[i]);
    keyless_free(table);
}

int main(void) {
    static char buffer[MOST_INPUT];
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
#endif
    keyless_bytes input = {buffer, fread(buffer, 1, sizeof buffer, stdin)};
    REQUIRE(feof(stdin));
    while (input.size) {
        run_job(&input);
        printf("\n");
    }
    return 0;
}
