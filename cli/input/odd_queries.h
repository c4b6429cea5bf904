#ifndef KEYLESS_CLI_ODD_QUERIES_H
#define KEYLESS_CLI_ODD_QUERIES_H

#include "input/chunk.h"

/* Reports an input's first query that is absent only because of the spaces or quotes around its text. The chunk's keys
 * have been converted. */
void note_odd_queries(const input_chunk *chunk);

#endif
