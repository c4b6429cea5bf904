/* A program on the inline reader, which is measured and never run. Its arguments stand for a table and a key that the
 * compiler cannot know, and every answer is used, so that no call is optimised away. */
#include <keyless_inline.h>

#include <string.h>

static volatile uint64_t answer;

static void look_up_one(const keyless_table *table, uint64_t integer, keyless_bytes string) {
    uint64_t value;
    answer = keyless_index_u64(table, integer);
    answer = keyless_index_bytes(table, string.data, string.size);
    answer = keyless_contains_u64(table, integer);
    answer = keyless_contains_bytes(table, string.data, string.size);
    answer = keyless_get_u64(table, integer, &value);
    answer = value;
    answer = keyless_get_bytes(table, string.data, string.size, &value);
    answer = value;
    const keyless_bytes text = keyless_value_bytes(table, value);
    answer = (uintptr_t)text.data + text.size;
}

#ifndef BENCH_SINGLE_ONLY
static void look_up_many(const keyless_table *table, char **arrays, size_t n) {
    const uint64_t *integers = (void *)arrays[0];
    const keyless_bytes *strings = (void *)arrays[1];
    uint64_t *values = (void *)arrays[2];
    bool *found = (void *)arrays[3];
    keyless_index_many_u64(table, integers, n, values);
    keyless_index_many_bytes(table, strings, n, values);
    keyless_contains_many_u64(table, integers, n, found);
    keyless_contains_many_bytes(table, strings, n, found);
    keyless_get_many_u64(table, integers, n, values, found);
    keyless_get_many_bytes(table, strings, n, values, found);
    answer = keyless_get_kmers(table, arrays[4], n, values, found, (void *)arrays[5]);
}
#endif

int main(int argc, char **argv) {
    keyless_table *table;
    keyless_error error;
    if (keyless_view(argv[1], strlen(argv[1]), 0, &table, &error)) return (int)strlen(error.message);
    answer = keyless_describe(table)->keys;
    look_up_one(table, (uint64_t)argc, (keyless_bytes){argv[2], strlen(argv[2])});
#ifndef BENCH_SINGLE_ONLY
    look_up_many(table, argv + 3, (size_t)argc);
#endif
    keyless_free(table);
    return 0;
}
