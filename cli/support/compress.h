/* Compresses blocks of output independently. Blocks that are written one after another make a valid file. */
#ifndef KEYLESS_CLI_COMPRESS_H
#define KEYLESS_CLI_COMPRESS_H

#include <keyless.h>

#include "support/buffer.h"

typedef enum compression { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_ZSTD } compression;

/* Appends `text`, which is below 4 GiB, to `out` as one gzip member or one zstd frame, with a checksum. Any thread may
 * call it. It fails only for lack of memory. */
bool compress_block(compression method, keyless_bytes text, buffer *out);

#endif
