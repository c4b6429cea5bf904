/* Encoded output that waits for a decision. Past a few MiB it moves to a nameless scratch file. It starts as zeros. */
#ifndef KEYLESS_CLI_SPILL_BUFFER_H
#define KEYLESS_CLI_SPILL_BUFFER_H

#include <stdio.h>

#include "support/output.h"

/* Returns a nameless file in scratch_folder(), or NULL with errno set. */
FILE *open_scratch(void);
const char *scratch_folder(void);

typedef struct spill_buffer {
    FILE *older; /* or NULL */
    buffer newer;
} spill_buffer;

bool spill_buffer_add(spill_buffer *held, keyless_bytes text, problem *why);

bool spill_buffer_write(const spill_buffer *held, output_stream *out, problem *why);

/* Leaves it empty, and ready for use. */
void spill_buffer_clear(spill_buffer *held);

#endif
