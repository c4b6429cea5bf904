/* Where results go, with every failure reported: standard output, or a file that appears only when it is whole.
 *
 * Text goes out in two steps. Any thread may encode a block of it, and one at a time then writes the encoded blocks in
 * order. Each block is a gzip member or a zstd frame of its own, so a file is compressed on all threads. */
#ifndef KEYLESS_CLI_OUTPUT_H
#define KEYLESS_CLI_OUTPUT_H

#include "support/buffer.h"
#include "support/new_file.h"
#include "support/problem.h"

typedef enum compression { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD } compression;

typedef enum output_type {
    OUTPUT_STANDARD,
    OUTPUT_DIRECT, /* a pipe or a device, which is written directly */
    OUTPUT_FILE,
} output_type;

typedef struct output_stream {
    output_type type;
    const char *path;
    int descriptor;
    compression method;
    bool has_blocks, needs_empty_block;
    new_file file; /* for OUTPUT_FILE */
    size_t bytes_since_writeback;
} output_stream;

static inline bool names_standard_output(const char *path) { return !path || strcmp(path, "-") == 0; }

/* The extension of the path chooses the compression. Close the output even on failure. */
bool output_open(output_stream *out, const char *path, problem *why);

/* If the output is compressed, points `*text` at its compressed form, which replaces the content of `storage`.
 * The text must be below 4 GiB. */
bool output_encode(const output_stream *out, keyless_bytes *text, buffer *storage, problem *why);

/* Writes at once, without the buffers of stdio. */
bool output_write(output_stream *out, keyless_bytes encoded, problem *why);

/* Does both steps, for text that is short or that no other thread waits behind. */
bool output_print(output_stream *out, keyless_bytes text, problem *why);

/* Puts a file in its place. Closing one without this discards it, and leaves any old file as it was. */
bool output_commit(output_stream *out, problem *why);
void output_close(output_stream *out);

/* If the program was started with a standard descriptor closed, keeps other files from taking its number. Using it
 * still fails. */
void reserve_standard_descriptors(void);

/* Words the error in errno, and returns false. A NULL path is standard output. */
bool cannot_write(const char *path, problem *why);

/* Writes what printf has buffered. */
bool flush_output(problem *why);

#endif
