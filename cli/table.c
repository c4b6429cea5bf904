#include "table.h"

#include "support/bytes.h"
#include "support/numbers.h"

/* A loaded table is on huge pages, which makes look-ups faster once it is too large for the TLB's small ones. */
static bool is_worth_loading(uint64_t table_size, uint64_t input_size) {
    enum { SMALLEST = 4 << 20, INPUT_DIVISOR = 2, MEMORY_DIVISOR = 4 };
    return table_size >= SMALLEST && input_size >= table_size / INPUT_DIVISOR &&
           table_size <= keyless_available_memory() / MEMORY_DIVISOR;
}

bool open_table_for_input(const char *path, bool verify, uint64_t input_size, keyless_table **table, problem *why) {
    const unsigned flags = verify ? 0 : KEYLESS_NO_VERIFY;
    struct stat status;
    const bool is_loaded = stat(path, &status) == 0 &&
                           (S_ISFIFO(status.st_mode) || is_worth_loading((uint64_t)status.st_size, input_size));
    return (is_loaded ? keyless_load : keyless_open)(path, flags, table, &why->library) == KEYLESS_OK ||
           fail_in_library(why);
}

bool open_table(const char *path, bool verify, keyless_table **table, problem *why) {
    return open_table_for_input(path, verify, 0, table, why);
}

double bits_per_key(const keyless_table *table) {
    uint64_t keys = keyless_describe(table)->keys;
    return keys ? 8.0 * (double)keyless_size_bytes(table) / (double)keys : 0;
}

phrase name_fp_rate(const keyless_table *table) {
    const unsigned check_bits = keyless_describe(table)->check_bits;
    return check_bits ? phrase_of("2^-%u", check_bits) : phrase_of("1");
}

static answers reserve_answers(size_t count, buffer *storage) {
    uint64_t *values = buffer_reserve(storage, count * (sizeof(uint64_t) + sizeof(bool)));
    return (answers){.values = values, .found = (bool *)(values + count)};
}

/* The arrays have the table's types, so the call can otherwise fail only for want of memory. */
static void look_up_columns(const keyless_table *table, const records *queries, answers *given) {
    const keyless_status status = keyless_get_many_columns(table, queries->key_arrays, queries->key_count,
                                                           queries->count, given->values, given->found, NULL);
    given->has_malformed = status == KEYLESS_ERROR_KEY;
    if (status != KEYLESS_OK && !given->has_malformed) end_for_want_of_memory();
}

answers look_up_presence(const keyless_table *table, const records *queries, buffer *storage) {
    answers given = reserve_answers(queries->count, storage);
    if (queries->key_arrays)
        look_up_columns(table, queries, &given);
    else if (keyless_describe(table)->key_type == KEYLESS_KEY_INT)
        keyless_contains_many_u64(table, queries->key_numbers, queries->count, given.found);
    else
        keyless_contains_many_bytes(table, queries->keys, queries->count, given.found);
    return given;
}

answers look_up(const keyless_table *table, const records *queries, buffer *storage) {
    const keyless_info *info = keyless_describe(table);
    answers given = reserve_answers(queries->count, storage);
    if (info->kind == KEYLESS_FILTER) {
        given = look_up_presence(table, queries, storage);
        for (size_t i = 0; i < queries->count; i++) given.values[i] = given.found[i];
    } else if (queries->key_arrays) {
        look_up_columns(table, queries, &given);
    } else if (info->key_type == KEYLESS_KEY_INT) {
        keyless_get_many_u64(table, queries->key_numbers, queries->count, given.values, given.found);
    } else {
        keyless_get_many_bytes(table, queries->keys, queries->count, given.values, given.found);
    }
    return given;
}

kmer_walk look_up_kmers(const keyless_table *table, const records *sequences, buffer *storage) {
    const keyless_info *info = keyless_describe(table);
    size_t room = 0, windows = 0;
    for (size_t i = 0; i < sequences->count; i++) room += sequences->keys[i].size;
    uint64_t *values = buffer_reserve(storage, room * (sizeof(uint64_t) + 2 * sizeof(bool)));
    bool *found = (bool *)(values + room), *is_kmer = found + room;
    const bool is_filter = info->kind == KEYLESS_FILTER;
    for (size_t i = 0; i < sequences->count; i++)
        windows += keyless_get_kmers(table, sequences->keys[i].data, sequences->keys[i].size,
                                     is_filter ? NULL : values + windows, found + windows, is_kmer + windows);
    for (size_t i = 0; is_filter && i < windows; i++) values[i] = found[i];
    return (kmer_walk){{values, found, false}, is_kmer,           sequences, info->kmer_length, windows,
                       .offset = SIZE_MAX,     .window = SIZE_MAX};
}

keyless_bytes key_as_text(const records *queries, size_t index, buffer *storage) {
    if (queries->keys && queries->key_count <= 1) return queries->keys[index];
    storage->size = 0;
    char *start = buffer_reserve(storage, NUMBER_ROOM);
    if (!queries->keys) return bytes_between(start, print_uint(start, queries->key_numbers[index]));
    for (size_t column = 0; column < queries->key_count && key_fields(queries, column)[index].data; column++) {
        const keyless_bytes field = key_fields(queries, column)[index];
        if (column > 0) buffer_push(storage, '\t');
        buffer_append(storage, field.data, field.size);
    }
    return bytes_in(storage);
}
