/* The part of the target table_inline that uses the inline reader, which cannot share a file with the library's. */
#include <keyless_inline.h>

#include "fuzz.h"
#include "inline_reader.h"

/* More than a block of the batch calls, with a ragged end. */
enum { QUERIES = 75 };

static void read_string_value(const keyless_table *table, uint64_t value) {
    const keyless_bytes string = keyless_value_bytes(table, value);
    free(duplicate(string.data, string.size));
}

static void compare_answers(const keyless_table *table, const keyless_table *from_library) {
    const keyless_info *info = keyless_describe(table);
    const bool is_int = info->key_type == KEYLESS_KEY_INT;
    char rooms[QUERIES][KEY_ROOM];
    keyless_bytes keys[QUERIES];
    uint64_t ids[QUERIES], values[QUERIES];
    bool found[QUERIES];
    for (size_t id = 0; id < QUERIES; id++) {
        ids[id] = id;
        keys[id] = spell_key(info->key_type, info->kmer_length, id, rooms[id]);
    }
    if (is_int) keyless_get_many_u64(table, ids, QUERIES, values, found);
    if (!is_int) keyless_get_many_bytes(table, keys, QUERIES, values, found);

    for (size_t id = 0; id < QUERIES; id++) {
        const keyless_bytes key = keys[id];
        uint64_t expected, value, window = KEYLESS_ABSENT;
        const bool is_expected = get_by_id(from_library, id, &expected);
        const bool is_found =
            is_int ? keyless_get_u64(table, id, &value) : keyless_get_bytes(table, key.data, key.size, &value);
        REQUIRE(is_found == is_expected && found[id] == is_expected, "key %zu", id);
        const size_t windows = keyless_get_kmers(table, key.data, key.size, &window, NULL, NULL);
        if (info->kind == KEYLESS_FILTER) continue;
        REQUIRE(value == expected && values[id] == expected && (!windows || window == expected), "key %zu", id);
        read_string_value(table, value);
    }
}

void compare_with_inline_reader(const void *bytes, size_t size, const keyless_table *from_library) {
    keyless_table table;
    keyless_error error;
    const bool is_open = keyless_view_in(&table, bytes, size, 0, &error) == KEYLESS_OK;
    REQUIRE(is_open == (from_library != NULL), "only one reader refuses the table");
    if (is_open) compare_answers(&table, from_library);
    if (!is_open) require_one_line(error.message);
}
