/* The bytes of one input. Only the stream being read holds a descriptor, so any number of files may be named. */
#ifndef KEYLESS_CLI_STREAM_H
#define KEYLESS_CLI_STREAM_H

#include <stdio.h>
#include <sys/stat.h>

#include "support/buffer.h"
#include "support/problem.h"

typedef struct stream {
    const char *name; /* the path, or "standard input" */
    bool is_standard_input;
    struct stat status;
    int descriptor; /* -1 when closed */
    off_t origin;   /* where standard input stood at first */
    uint64_t left;  /* the most bytes that this reading may still give */
    bool was_started;
    /* A pipe is read once. What is read while `keep` is set comes again after the next stream_start. */
    bool keep;
    bool is_spent;
    FILE *spilled; /* the kept bytes before those in `kept`, or NULL */
    size_t spilled_size;
    buffer kept;
    size_t replayed; /* of both */
} stream;

bool stream_init(stream *bytes, const char *path, problem *why);
void stream_free(stream *bytes);

static inline bool stream_is_repeatable(const stream *bytes) { return S_ISREG(bytes->status.st_mode); }

/* Reads the first bytes of a repeatable stream, apart from any reading. Returns how many: none if it cannot. */
size_t stream_peek(const stream *bytes, char *out, size_t most);

/* Begin and end one reading. A file that changed since its last reading is an error. */
bool stream_start(stream *bytes, bool keep, problem *why);
void stream_stop(stream *bytes);

/* Moves the kept bytes from memory to a scratch file. */
bool stream_spill(stream *bytes, problem *why);

/* Limits the reading of a file, just after its start, to the bytes from `begin` up to `end`. */
bool stream_narrow(stream *bytes, uint64_t begin, uint64_t end, problem *why);

/* Appends up to `most` bytes, and none only at the end. It waits for the first byte alone, and fails rather than wait
 * once the descriptor `cancel` is readable. It fails after an interrupt too. */
bool stream_read(stream *bytes, buffer *out, size_t most, int cancel, problem *why);

/* Makes one reading, and appends all of it. */
bool stream_read_all(stream *bytes, buffer *out, problem *why);

#endif
