/* A chunk is the unit of parallel work: a run of whole records from one input, and the fields found in them. */
#ifndef KEYLESS_CLI_CHUNK_H
#define KEYLESS_CLI_CHUNK_H

#include "input/input.h"

/* Text formats fill in `keys` and `values`, and convert_records adds the numbers. Binary formats give numbers only,
 * and leave `keys` NULL. */
typedef struct records {
    size_t count;
    keyless_bytes *keys; /* as written; among queries, `data` is NULL where a record has no key */
    keyless_bytes *values;
    uint64_t *key_numbers;
    uint64_t *value_numbers;
    uint64_t *places;
    bool *is_skipped;     /* among queries, whose key is not of its type; set only if the chunk has skipped any */
    keyless_bytes *spans; /* each record's bytes in the chunk, with its line end; NULL unless for_copying */
} records;

/* In a text format, the last record ends with a line feed, and a scanner may be used. */
typedef struct input_chunk {
    const input_set *set;
    input *source;
    const char *start, *end;
    keyless_bytes header; /* with its line end, if this chunk held it; empty unless for_copying */
    /* The input's layout, as it stood when the chunk was cut. */
    const format *format;
    char delimiter; /* a line feed if there are no columns, and 0 for the blank lines before the first row */
    columns columns;
    uint64_t first_place;
    double stored_size;  /* about how many bytes of the stream it was decoded from */
    size_t most_records; /* the room in each array of `records` */
    records records;
    size_t skipped; /* records without a valid key, under --skip-invalid; unless they are queries, they are not in
                       `records` */
    buffer bytes, arrays, fields, joined_keys; /* storage, reused from chunk to chunk */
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

/* Removes the records that have no key. */
void chunk_drop_skipped(input_chunk *chunk);
void chunk_free(input_chunk *chunk);

#endif
