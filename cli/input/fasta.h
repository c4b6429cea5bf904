/* Format `fasta`, which takes FASTQ too. A record may be far longer than a chunk, so chunks hold fragments of records.
 * A fragment starts with the last K-1 letters of the one before, so each k-mer lies in exactly one. */
#ifndef KEYLESS_CLI_FASTA_H
#define KEYLESS_CLI_FASTA_H

#include "input/chunk.h"

/* In a chunk's `records`, each fragment is a record, with its letters as the key. */
typedef struct fragment {
    keyless_bytes letters;
    keyless_bytes name; /* the header's first word */
    keyless_bytes text; /* as in the input; a record's fragments add up to all of it */
    uint64_t offset;    /* of the first letter in the record's sequence */
    uint64_t number;    /* of the record, from 0, through all inputs */
    uint64_t place;     /* of the header */
    bool is_last;
} fragment;

typedef enum record_section {
    BETWEEN_RECORDS,
    IN_NAME,
    IN_DESCRIPTION,
    IN_SEQUENCE,
    IN_PLUS,
    IN_QUALITIES
} record_section;

/* What one chunk leaves for the next. It starts as zeros. */
typedef struct fasta_state {
    record_section section;
    bool is_fastq, is_inside_line, is_in_comment;
    bool has_crlf; /* the latest whole line ended with CRLF */
    char last_byte;
    uint64_t records, place, letters, qualities;
    buffer name, overlap;
} fasta_state;

void fasta_state_free(fasta_state *state);

/* Turns the chunk, which may end anywhere, into fragments, and returns the number of the next line. At the end of the
 * input, chunk->bytes is empty. A fault is left for `split` to report, after the records before it. */
uint64_t fasta_parse(fasta_state *state, input_chunk *chunk);

/* Does the same for a chunk that starts between records, up to its last line feed, and returns the place of the next
 * line. If the input ends with this chunk, it takes all of it. */
uint64_t fasta_parse_lines(input_chunk *chunk, bool is_at_end);

/* Small enough for the arrays of the shortest records, and for an answer to each letter, to stay in the cache.
 * Copying reads takes whole chunks, which screen faster and compress better. */
enum { FASTA_CHUNK_SIZE = 32 << 10 };

extern const format FORMAT_FASTA;

static inline bool holds_sequences(const input *source) { return source->format == &FORMAT_FASTA; }
static inline const fragment *fragments_of(const input_chunk *chunk) { return (const void *)chunk->fragments.data; }

/* The records that end in a chunk of any format, which has a record or a fragment at least. */
static inline size_t count_ended_records(const input_chunk *chunk) {
    const size_t count = chunk->records.count;
    return count - (holds_sequences(chunk->source) && !fragments_of(chunk)[count - 1].is_last);
}

#endif
