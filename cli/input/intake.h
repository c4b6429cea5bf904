/* Bytes that one stage of reading has taken from the stage before, and has yet to use. A zeroed intake is empty. */
#ifndef KEYLESS_CLI_INTAKE_H
#define KEYLESS_CLI_INTAKE_H

#include "support/bytes.h"

enum { READ_STEP = 128 << 10 }; /* the most that a stage gives at once; a whole block of zstd */

typedef struct intake {
    buffer bytes;
    size_t used;
} intake;

static inline size_t intake_size(const intake *waiting) { return waiting->bytes.size - waiting->used; }

static inline keyless_bytes intake_rest(const intake *waiting) {
    return intake_size(waiting) ? (keyless_bytes){waiting->bytes.data + waiting->used, intake_size(waiting)}
                                : bytes_of("");
}

/* Drops the bytes that were used, and returns the buffer, for more to be appended. */
static inline buffer *intake_compact(intake *waiting) {
    keyless_bytes rest = intake_rest(waiting);
    if (waiting->used) memmove(waiting->bytes.data, rest.data, rest.size);
    waiting->bytes.size = rest.size;
    waiting->used = 0;
    return &waiting->bytes;
}

static inline void intake_give(intake *waiting, buffer *out, size_t most) {
    keyless_bytes rest = intake_rest(waiting);
    size_t size = rest.size < most ? rest.size : most;
    buffer_append(out, rest.data, size);
    waiting->used += size;
}

#endif
