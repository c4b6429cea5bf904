/* Standard output, with every failure reported. */
#ifndef KEYLESS_CLI_OUTPUT_H
#define KEYLESS_CLI_OUTPUT_H

#include "support/buffer.h"
#include "support/problem.h"

/* If the program was started with a standard descriptor closed, keeps other files from taking its number. Using it
 * still fails. */
void reserve_standard_descriptors(void);

/* Write now, past stdio. The second also empties the buffer. */
bool write_bytes(keyless_bytes text, problem *why);
bool write_output(buffer *text, problem *why);

/* Writes what printf has buffered. */
bool flush_output(problem *why);

#endif
