#include "input/names.h"

#include <stdlib.h>

#include "input/chunker.h"
#include "input/rows.h"
#include "input/types.h"

enum { LONGEST_NAME = 1024 };

static bool has_name(column_list list, keyless_bytes name) {
    for (size_t i = 0; i < list.count; i++)
        if (list.columns[i].name && same_bytes(bytes_of(list.columns[i].name), name)) return true;
    return false;
}

/* A name that no table can record, or that the list has already, is left out. */
static void take_names(column_list list, const chosen_column *chosen, const keyless_bytes *fields, size_t count) {
    for (size_t i = 0; i < list.count; i++) {
        if (chosen[i].index >= count) continue;
        const keyless_bytes name = without_spaces(fields[chosen[i].index]);
        if (name.size && name.size <= LONGEST_NAME && is_text(name.data, name.size) && !has_name(list, name))
            list.columns[i].name = copy_string(name);
    }
}

static void read_names(input_options *options, const input_chunk *chunk) {
    const columns *choice = &chunk->columns;
    const char *start = chunk->header.data;
    keyless_bytes *fields = allocate(choice->needed, sizeof *fields);
    char *spare = allocate(chunk->header.size, 1);
    splitter text = splitter_start(start, start + chunk->header.size, chunk->delimiter, spare);
    const size_t count = split_row(&text, chunk->format->has_quotes, start, fields, choice->needed).count;
    take_names(options->key_types, choice->chosen, fields, count);
    if (has_value_field(options)) take_names(options->value_types, choice->chosen + choice->key_count, fields, count);
    free(spare);
    free(fields);
}

static bool apply_header(input_set *set, const input_chunk *chunk, problem *why) {
    input_options *options = &set->options;
    if (has_value_field(options) && count_value_columns(&chunk->columns) != options->value_types.count) {
        column_list_free(&options->value_types);
        options->value_types = set->stated_value_types;
        options->value_type = set->stated_value_type;
        if (!settle_value_types(options, count_value_columns(&chunk->columns), why)) return false;
    }
    read_names(options, chunk);
    return true;
}

/* A pipe's comments before its header have to be kept for the next reading, and may exceed the memory for that. */
static chunk_result find_header(chunker *self, input_chunk *chunk, problem *why) {
    for (;;) {
        const chunk_result result = chunker_next(self, chunk, why);
        if (result != CHUNK_READY || chunk->header.size) return result;
        stream *bytes = &chunk->source->stream;
        if (bytes->kept.size > self->set->options.sample_bytes && !stream_spill(bytes, why)) return CHUNK_FAILED;
    }
}

bool name_columns(input_set *set, problem *why) {
    if (set->options.table || !set->options.header || set->has_sequences) return true;
    chunker self = chunker_start(set, true, -1);
    input_chunk chunk = {0};
    const chunk_result result = find_header(&self, &chunk, why);
    const bool is_named = result == CHUNK_READY ? apply_header(set, &chunk, why) : result == CHUNK_NONE_LEFT;
    chunker_free(&self);
    chunk_free(&chunk);
    return is_named;
}
