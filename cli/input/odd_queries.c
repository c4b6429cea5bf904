#include "input/odd_queries.h"

#include <stdatomic.h>

static keyless_bytes bare_text(keyless_bytes field) {
    const keyless_bytes bare = without_spaces(field);
    return is_in_quotes(bare) ? (keyless_bytes){(const char *)bare.data + 1, bare.size - 2} : bare;
}

/* Returns the first column of text that is not bare, or the number of columns. */
static size_t find_odd_column(const input_chunk *chunk, size_t index) {
    const column_list types = chunk->set->options.key_types;
    for (size_t column = 0; column < types.count; column++) {
        const keyless_bytes field = key_fields(&chunk->records, column)[index];
        if (types.columns[column].dtype == KEYLESS_DTYPE_TEXT && bare_text(field).size < field.size) return column;
    }
    return types.count;
}

static bool is_present(const input_chunk *chunk, size_t index, bool is_bare) {
    const records *found = &chunk->records;
    const input_options *options = &chunk->set->options;
    keyless_bytes fields[MOST_KEY_COLUMNS];
    keyless_array key[MOST_KEY_COLUMNS];
    for (size_t column = 0; column < found->key_count; column++) {
        const bool is_text = options->key_types.columns[column].dtype == KEYLESS_DTYPE_TEXT;
        const keyless_bytes field = key_fields(found, column)[index];
        fields[column] = is_bare ? bare_text(field) : field;
        key[column] = is_text ? (keyless_array){.items = &fields[column]} : key_item(found, column, index);
    }
    bool is_found = false;
    (void)keyless_get_many_columns(options->table, key, found->key_count, 1, &(uint64_t){0}, &is_found, NULL);
    return is_found;
}

void note_odd_queries(const input_chunk *chunk) {
    const records *found = &chunk->records;
    for (size_t i = 0; i < found->count && place_line(found->places[i]) <= SAMPLE_RECORDS; i++) {
        if (found->lacks_key[i]) continue;
        const size_t column = find_odd_column(chunk, i);
        if (column == found->key_count || is_present(chunk, i, false) || !is_present(chunk, i, true)) continue;
        const keyless_bytes field = key_fields(found, column)[i];
        if (!atomic_exchange(&chunk->source->has_noted_odd_query, true))
            complain("%s: note: %s is absent, but %s is present; spaces are never trimmed, and quotes only with "
                     "--format csv",
                     name_place(chunk->set, found->places[i]).text, keyless_quote(field).text,
                     keyless_quote(bare_text(field)).text);
        return;
    }
}
