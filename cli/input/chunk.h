/* A chunk is the unit of parallel work: a run of whole records from one input, and the fields found in them. */
#ifndef KEYLESS_CLI_CHUNK_H
#define KEYLESS_CLI_CHUNK_H

#include "input/input.h"

/* Text formats fill in `keys` and `values`, and convert_records adds the numbers and the arrays. Binary formats give
 * numbers only, and leave `keys` NULL. */
typedef struct records {
    size_t count;
    size_t room;         /* for records in each array. The fields of one column lie this far before those of the next */
    size_t key_count;    /* columns */
    keyless_bytes *keys; /* as written; among queries, the first column's `data` is NULL where a record has no key */
    keyless_bytes *values;
    const keyless_array *key_arrays;   /* NULL unless has_key_arrays */
    const keyless_array *value_arrays; /* NULL unless the values are fields */
    uint64_t *key_numbers;
    uint64_t *value_numbers;
    uint64_t *places;
    bool *lacks_key; /* with queries or key arrays: a cell of its key is empty, or was skipped as not of its type */
    keyless_bytes *spans; /* each record's bytes in the chunk, with its line end; NULL unless for_copying */
} records;

/* A key's field points here if it is the empty string, which CSV writes as "". Like a chunk, it has room after it. */
extern const char EMPTY_STRING[64];

static inline bool is_empty_cell(keyless_bytes key_field) {
    return key_field.size == 0 && key_field.data != EMPTY_STRING;
}

static inline keyless_bytes *key_fields(const records *found, size_t column) {
    return found->keys + column * found->room;
}

static inline keyless_bytes *value_fields(const records *found, size_t column) {
    return found->values + column * found->room;
}

/* Returns one item of a key array that is for a table, as an array of its own. */
static inline keyless_array key_item(const records *found, size_t column, size_t index) {
    const keyless_array *all = &found->key_arrays[column];
    return (keyless_array){(const char *)all->items + index * keyless_item_size(all->type), NULL, all->type};
}

/* In a text format, the last record ends with a line feed, and a scanner may be used. */
typedef struct input_chunk {
    const input_set *set;
    input *source;
    const char *start, *end;
    keyless_bytes header; /* with its line end, if this chunk held it; empty unless for_copying or sampled */
    /* The input's layout, as it stood when the chunk was cut. */
    const format *format;
    char delimiter; /* a line feed if there are no columns, and 0 for the blank lines before the first row */
    columns columns;
    uint64_t first_place;
    double stored_size;  /* about how many bytes of the stream it was decoded from */
    size_t most_records; /* its lines, or its binary records */
    size_t width;        /* the number of columns, if every row has the same; or else 0 */
    records records;
    size_t skipped; /* records without a valid key, under --skip-invalid; unless they are queries, they are not in
                       `records` */
    buffer bytes, arrays, fields, joined_keys; /* storage, reused from chunk to chunk */
    buffer key_items, value_items;             /* likewise, for reserve_arrays */
    buffer fragments, letters, fault;          /* likewise, for fasta_parse */
} input_chunk;

/* Returns the bytes that a chunk adds to a sample. A pipe's bytes are kept as they came, which may be the larger form.
 */
static inline uint64_t sampled_size(const input_chunk *chunk) {
    uint64_t size = (uint64_t)(chunk->end - chunk->start), stored = (uint64_t)chunk->stored_size;
    return size > stored ? size : stored;
}

extern const format FORMAT_U64LE;

static inline size_t binary_record_size(const input_options *options) {
    return (has_value_field(options) ? 2 : 1) * sizeof(uint64_t);
}

/* Points chunk->records at empty arrays with room for all of its records. */
void chunk_clear_records(input_chunk *chunk);

/* Whether splitting the chunk gives a field for each column of a compound key. Otherwise it gives one for all. */
static inline bool has_key_fields(const input_chunk *chunk) {
    const size_t count = chunk->set->options.key_types.count;
    return count > 1 && chunk->format->has_columns && chunk->columns.key_count == count;
}

/* Returns an array for each of the types, with room for the records' items and nulls. The items of strings are their
 * fields. */
keyless_array *reserve_arrays(buffer *storage, column_list types, const keyless_bytes *fields, const records *found);

/* Removes the records that have no key. */
void chunk_drop_skipped(input_chunk *chunk);
void chunk_free(input_chunk *chunk);

#endif
