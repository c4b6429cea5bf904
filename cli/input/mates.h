/* Reads a sequence file in blocks of whole records, so that they can be paired with their mates. */
#ifndef KEYLESS_CLI_MATES_H
#define KEYLESS_CLI_MATES_H

#include "input/decoder.h"
#include "input/fasta.h"

typedef struct mate_file {
    input_set *set;
    input *source;
    decoder decoder;
    read_ahead *ahead; /* through which idle threads help to decompress; or NULL */
    buffer carried;    /* what was read beyond the last block */
    uint64_t place;    /* of the first line there */
    bool is_started, is_at_end;
    bool has_failed; /* it is then at its end as well */
    problem fault;
} mate_file;

/* `cancel` is as for stream_read. Close the file even on failure. */
bool mate_file_open(mate_file *file, input_set *set, size_t input_number, size_t threads, int cancel, problem *why);
void mate_file_close(mate_file *file);

/* Fills the block with fragments that are whole records, and returns their number, which may be 0. If the set has no
 * other file, the number is even, unless the file ends there. A fault comes after the records before it. */
size_t mate_file_read(mate_file *file, input_chunk *block);

/* Decompresses a part of the file for the thread that reads it, or returns false if none is waiting. */
bool mate_file_help(const mate_file *file);

#endif
