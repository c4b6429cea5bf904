/* The bytes of a stream, decompressed if they start as gzip or zstd does. Members and frames may follow one another. */
#ifndef KEYLESS_CLI_UNPACKER_H
#define KEYLESS_CLI_UNPACKER_H

#include "input/byte_queue.h"
#include "input/stream.h"

enum {
    LARGEST_WINDOW_BITS = 31,   /* the most that zstd writes */
    UNPACKER_BYTES = 768 << 10, /* its memory, apart from zstd's window */
};

typedef struct read_ahead read_ahead;

/* Set the first five fields and zero the rest. */
typedef struct unpacker {
    stream *stream;
    int cancel;           /* see stream_read */
    unsigned window_bits; /* of the largest zstd window to accept */
    bool is_plain;        /* if set at first, the bytes are not looked at */
    read_ahead *ahead;    /* an empty queue, through which other threads help with a file; or NULL */
    bool is_at_end;
    byte_queue packed;
    const struct codec *codec; /* of the latest member; NULL before the first */
    bool is_in_member, may_hold_output, awaits_bgzip_end;
    struct gzip_state *gzip;
    struct ZSTD_DCtx_s *zstd;
    size_t zstd_wants;
    uint64_t bytes_in, bytes_out;
    char fault[256]; /* what is wrong with the data, without its place; or empty */
} unpacker;

/* Appends up to READ_STEP bytes, and waits only if it has none. It appends none at the end, or once it has given all
 * that precedes a `fault`. It fails only if the stream does. */
bool unpacker_read(unpacker *from, buffer *out, problem *why);
void unpacker_free(unpacker *from);

/* These two serve an unpacker that has no stream, and is zeroed at first. It is loaded with whole members, and appends
 * all their text to an empty buffer. That fails if they are faulty or cut, or if the text is longer than `limit`. */
void unpacker_load(unpacker *from, keyless_bytes members, unsigned window_bits);
bool unpack_members(unpacker *from, buffer *out, size_t limit);

/* Whether the stream is a file that starts with a zstd frame. */
bool starts_as_zstd(const stream *bytes);

/* Whether the stream is a compressed file, or a pipe, which cannot be looked at beforehand. */
bool may_be_packed(const stream *bytes);

/* As has_extension, but it looks under a final .gz, .bgz or .zst. */
bool has_inner_extension(const char *path, const char *extension);

#endif
