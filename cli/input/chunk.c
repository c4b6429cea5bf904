#include "input/chunk.h"

#include "support/cells.h"

const char EMPTY_STRING[64] = "";

/* A row has a byte for each of its columns, so a chunk of blank lines needs little room, however many are chosen. */
static size_t find_room(const input_chunk *chunk) {
    if (chunk->set->options.for_queries || !chunk->format->has_columns || !chunk->columns.needed)
        return chunk->most_records;
    const size_t most_rows = (size_t)(chunk->end - chunk->start) / chunk->columns.needed + 1;
    return most_rows < chunk->most_records ? most_rows : chunk->most_records;
}

void chunk_clear_records(input_chunk *chunk) {
    const input_options *options = &chunk->set->options;
    const size_t room = find_room(chunk), key_count = options->key_types.count;
    const size_t chosen_values = chunk->format->has_columns ? count_value_columns(&chunk->columns) : 0;
    const size_t string_arrays = 1 + key_count + (chosen_values ? chosen_values : 1);
    keyless_bytes *strings = buffer_reserve(
        &chunk->arrays, room * (string_arrays * sizeof(keyless_bytes) + 3 * sizeof(uint64_t) + sizeof(bool)));
    uint64_t *numbers = (uint64_t *)(strings + string_arrays * room);
    chunk->skipped = chunk->width = 0;
    chunk->records = (records){
        .room = room,
        .key_count = key_count,
        .keys = strings + room,
        .values = strings + (1 + key_count) * room,
        .key_numbers = numbers,
        .value_numbers = numbers + room,
        .places = numbers + 2 * room,
        .lacks_key = (bool *)(numbers + 3 * room),
        .spans = options->for_copying ? strings : NULL,
    };
}

static size_t aligned(size_t size) { return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t); }

static size_t room_for_items(const keyless_column *type, size_t count) {
    return holds_strings(type) ? 0 : aligned(count * keyless_item_size(type));
}

keyless_array *reserve_arrays(buffer *storage, column_list types, const keyless_bytes *fields, const records *found) {
    const size_t null_room = aligned(found->count * sizeof(bool));
    size_t size = types.count * (sizeof(keyless_array) + null_room);
    for (size_t i = 0; i < types.count; i++) size += room_for_items(&types.columns[i], found->count);
    keyless_array *arrays = buffer_reserve(storage, size);
    const char *next = (const char *)(arrays + types.count);
    for (size_t i = 0; i < types.count; i++) {
        arrays[i] = (keyless_array){.items = next + null_room, .is_null = (const bool *)next};
        if (holds_strings(&types.columns[i])) arrays[i].items = fields + i * found->room;
        next += null_room + room_for_items(&types.columns[i], found->count);
    }
    return arrays;
}

/* Returns the number of items that are kept. */
static inline size_t drop_items(const records *found, const void *items, size_t size) {
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (found->keys[i].data) memmove((char *)items + kept++ * size, (const char *)items + i * size, size);
    return kept;
}

static void drop_from_arrays(const records *found, const keyless_array *arrays, column_list types) {
    for (size_t i = 0; arrays && i < types.count; i++) {
        const keyless_column *type = &types.columns[i];
        if (!holds_strings(type)) drop_items(found, arrays[i].items, keyless_item_size(type));
    }
}

/* The key's first column tells which records stay, so it goes last. */
void chunk_drop_skipped(input_chunk *chunk) {
    const input_options *options = &chunk->set->options;
    const records *found = &chunk->records;
    drop_from_arrays(found, found->key_arrays, options->key_types);
    drop_from_arrays(found, found->value_arrays, options->value_types);
    for (size_t i = 0; has_value_field(options) && i < options->value_types.count; i++) {
        drop_items(found, value_fields(found, i), sizeof *found->values);
        if (found->value_arrays && found->value_arrays[i].is_null)
            drop_items(found, found->value_arrays[i].is_null, sizeof(bool));
    }
    if (options->row_numbers) drop_items(found, found->value_numbers, sizeof *found->value_numbers);
    if (options->key_type == KEYLESS_KEY_INT) drop_items(found, found->key_numbers, sizeof *found->key_numbers);
    drop_items(found, found->places, sizeof *found->places);
    for (size_t i = 1; i < found->key_count; i++) drop_items(found, key_fields(found, i), sizeof *found->keys);
    chunk->records.count = drop_items(found, found->keys, sizeof *found->keys);
    memset(found->lacks_key, 0, found->count * sizeof *found->lacks_key);
}

void chunk_free(input_chunk *chunk) {
    buffer_free(&chunk->bytes);
    buffer_free(&chunk->arrays);
    buffer_free(&chunk->fields);
    buffer_free(&chunk->joined_keys);
    buffer_free(&chunk->key_items);
    buffer_free(&chunk->value_items);
    buffer_free(&chunk->fragments);
    buffer_free(&chunk->letters);
    buffer_free(&chunk->fault);
}
