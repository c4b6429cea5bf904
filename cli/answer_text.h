/* Prints a table's answers: a map's value columns, an mphf's number, or a filter's 1 or 0. */
#ifndef KEYLESS_CLI_ANSWER_TEXT_H
#define KEYLESS_CLI_ANSWER_TEXT_H

#include "fields.h"
#include "support/cells.h"
#include "table.h"

typedef struct answer_style {
    field_style fields;
    keyless_bytes missing; /* what an absent key prints in a column; a string that equals it is quoted */
    bool quotes_numbers;   /* and so is any other value that does */
    bool is_json;
} answer_style;

typedef struct printed_column {
    keyless_column type;
    cell_printer *print; /* NULL for strings */
    size_t item_size, room;
    size_t offset; /* of its items in a block */
    bool is_plain; /* its cells never need quotes */
} printed_column;

/* All threads share one. */
typedef struct answer_printer {
    const keyless_table *table;
    answer_style style;
    printed_column *columns;
    size_t count;
    size_t block_length, block_size; /* in answers, and in bytes */
    bool has_names;                  /* for all the columns */
} answer_printer;

answer_printer answer_printer_new(const keyless_table *table, answer_style style);
void answer_printer_free(answer_printer *printer);

/* Reads the columns of a block of answers at a time, so that their cache misses overlap. Set the first three fields,
 * zero the rest, and free it. */
typedef struct answer_reader {
    const answer_printer *printer;
    answers given;
    size_t count;
    size_t start, end; /* of the block */
    buffer block, scratch;
} answer_reader;

void answer_reader_free(answer_reader *reader);

/* Goes on to other answers, with the same buffers. */
static inline void restart_reader(answer_reader *reader, answers given, size_t count) {
    reader->given = given;
    reader->count = count;
    reader->start = reader->end = 0;
}

/* Reads the block that starts with this answer. */
void read_block(answer_reader *reader, size_t index);

/* Makes the block hold this answer. The answers must be taken in order. */
static inline void seek_answer(answer_reader *reader, size_t index) {
    if (__builtin_expect(index >= reader->end, 0)) read_block(reader, index);
}

/* Returns an item of an answer in the block, or NULL for a null. Its column's flags follow the items. */
static inline const void *item_of(const answer_reader *reader, const printed_column *column, size_t index) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): seek_answer has read a block
    const char *items = reader->block.data + column->offset;
    const bool *is_null = (const bool *)(items + reader->printer->block_length * column->item_size);
    const size_t at = index - reader->start;
    return column->type.has_nulls && is_null[at] ? NULL : items + at * column->item_size;
}

/* Appends the columns of a key that has an answer, with delimiters between them. A null is an empty cell. */
void append_answer(answer_reader *reader, size_t index, buffer *out);

#endif
