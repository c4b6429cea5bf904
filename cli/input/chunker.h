/* Cuts the inputs, one after another, into chunks of whole records that can be split independently. */
#ifndef KEYLESS_CLI_CHUNKER_H
#define KEYLESS_CLI_CHUNKER_H

#include "input/decoder.h"
#include "input/fasta.h"

enum { CHUNK_SIZE = READ_STEP }; /* a chunk and the arrays made from it stay in the L2 cache */

typedef struct chunker {
    input_set *set;
    bool keep;           /* what is read from pipes will be read again */
    int cancel;          /* see stream_read */
    read_ahead *ahead;   /* may be set before the first chunk, for other threads to help with decompressing */
    size_t input_number; /* may be raised between inputs, to skip some */
    bool is_reading;     /* that input has been started */
    decoder decoder;
    bool is_at_start, is_at_end, has_layout;
    bool has_crlf; /* the latest whole record ended with CRLF */
    char declared_delimiter;
    /* A pipe of queries is judged by its first record. If that has one column, its head is kept to be judged again. */
    bool keeps_head;
    buffer head;
    uint64_t head_place;
    uint64_t line;
    buffer carried; /* what was read beyond the last chunk */
    fasta_state fasta;
} chunker;

typedef enum chunk_result { CHUNK_READY, CHUNK_NONE_LEFT, CHUNK_FAILED } chunk_result;

chunker chunker_start(input_set *set, bool keep, int cancel);

/* Returns as soon as one record is whole, so that a pipe is answered line by line. A chunk may be empty. */
chunk_result chunker_next(chunker *self, input_chunk *chunk, problem *why);
void chunker_free(chunker *self);

#endif
