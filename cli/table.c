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

/* Plain `hex` leaves the number of digits open, so it suits any table of hex keys. */
static bool names_key_type(const input_options *options, const keyless_info *info) {
    const unsigned digits = info->hex_digits ? info->hex_digits : KEYLESS_ANY_DIGITS;
    return options->key_type == info->key_type && options->kmer_length == info->kmer_length &&
           (options->hex_digits == 0 || options->hex_digits == digits);
}

bool adopt_table_types(input_options *options, const keyless_table *table, problem *why) {
    const keyless_info *info = keyless_describe(table);
    if (options->key_type && !names_key_type(options, info))
        return fail(why, "the table has keys of type %s; drop --key-type", name_key_type(table).text);
    options->kmer_length = info->kmer_length;
    options->hex_digits = info->hex_digits;
    options->key_type = info->key_type;
    options->table = table;
    options->types_are_fixed = true;
    if (!options->for_map) return true;
    if (options->value_type && options->value_type != info->value_type)
        return fail(why, "the table has values of type %s; drop --value-type",
                    keyless_value_type_name(info->value_type));
    options->value_type = info->value_type;
    return true;
}

phrase name_key_type(const keyless_table *table) {
    const keyless_info *info = keyless_describe(table);
    const unsigned length = info->kmer_length ? info->kmer_length : info->hex_digits;
    return phrase_of(length ? "%s:%u" : "%s", keyless_key_type_name(info->key_type), length);
}

double bits_per_key(const keyless_table *table) {
    uint64_t keys = keyless_describe(table)->keys;
    return keys ? 8.0 * (double)keyless_size_bytes(table) / (double)keys : 0;
}

phrase name_fp_rate(const keyless_table *table) {
    const unsigned check_bits = keyless_describe(table)->check_bits;
    return check_bits ? phrase_of("2^-%u", check_bits) : phrase_of("1");
}

void look_up_presence(const keyless_table *table, const records *queries, bool *found) {
    if (keyless_describe(table)->key_type == KEYLESS_KEY_INT)
        keyless_contains_many_u64(table, queries->key_numbers, queries->count, found);
    else
        keyless_contains_many_bytes(table, queries->keys, queries->count, found);
}

answers look_up(const keyless_table *table, const records *queries, buffer *storage) {
    uint64_t *values = buffer_reserve(storage, queries->count * (sizeof(uint64_t) + sizeof(bool)));
    bool *found = (bool *)(values + queries->count);
    const keyless_info *info = keyless_describe(table);
    if (info->kind == KEYLESS_FILTER) {
        look_up_presence(table, queries, found);
        for (size_t i = 0; i < queries->count; i++) values[i] = found[i];
    } else if (info->key_type == KEYLESS_KEY_INT) {
        keyless_get_many_u64(table, queries->key_numbers, queries->count, values, found);
    } else {
        keyless_get_many_bytes(table, queries->keys, queries->count, values, found);
    }
    return (answers){values, found};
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
    return (kmer_walk){{values, found}, is_kmer, sequences, info->kmer_length, .offset = SIZE_MAX, .window = SIZE_MAX};
}

keyless_bytes key_as_text(const records *queries, size_t index, char *digits) {
    return queries->keys ? queries->keys[index]
                         : bytes_between(digits, print_uint(digits, queries->key_numbers[index]));
}
