/* What an input format provides, and the chunks that it works on. */
#ifndef KEYLESS_CLI_FORMAT_H
#define KEYLESS_CLI_FORMAT_H

#include "input/input.h"

/* Text formats fill in `keys` and `values`, and convert_records adds the numbers. Binary formats give numbers only,
 * and leave `keys` NULL. */
typedef struct records {
    size_t count;
    keyless_bytes *keys; /* as written; `data` is NULL for a blank line among queries */
    keyless_bytes *values;
    uint64_t *key_numbers;
    uint64_t *value_numbers;
    uint64_t *places;
    keyless_bytes *spans; /* each record's bytes in the chunk, with its line end; NULL unless for_copying */
} records;

/* Whole records from one input. In a text format, the last ends with a line feed, and a scanner may be used. */
typedef struct chunk {
    const input_set *set;
    input *source;
    const char *start, *end;
    keyless_bytes header; /* with its line end, if this chunk held it; empty unless for_copying */
    char delimiter;       /* between this input's columns; 0 until a row has shown it */
    uint64_t first_place;
    double stored_size;  /* about how many bytes of the stream it was decoded from */
    size_t most_records; /* the room in each array of `records` */
    records records;
    buffer bytes, arrays, fields, joined_keys; /* storage, reused from chunk to chunk */
    buffer fragments, letters, fault;          /* likewise, for fasta_parse */
} chunk;

/* What a chunk counts for against sample_bytes. A pipe's bytes are kept as they came, which may be the larger form. */
static inline uint64_t sampled_size(const chunk *piece) {
    uint64_t size = (uint64_t)(piece->end - piece->start), stored = (uint64_t)piece->stored_size;
    return size > stored ? size : stored;
}

struct format {
    const char *name;
    const char *extension; /* selects the format, or NULL */
    bool is_text;
    bool has_columns;
    bool has_quotes; /* around fields; the delimiter is then found in the input, unless it is given */
    /* The whole records at the start of `bytes`, and the number of lines (or binary records) in them. */
    keyless_bytes (*cut)(const input_options *options, keyless_bytes bytes, size_t *lines);
    /* Fills in piece->records. On failure, they are the records before the fault. */
    bool (*split)(chunk *piece, problem *why);
};

extern const format FORMAT_LINES, FORMAT_TSV, FORMAT_CSV, FORMAT_U64LE;

/* Each format in turn, and then NULL. */
const format *format_number(size_t number);

#endif
