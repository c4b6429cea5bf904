#ifndef KEYLESS_CLI_SAMPLE_H
#define KEYLESS_CLI_SAMPLE_H

#include "input/chunk.h"

/* A pipe is sampled only to infer a type, since the build would stand still meanwhile. */
bool needs_sample(const input_set *set);

/* Looks at the first records, without using them up. It infers a map's value type if that is still open, and
 * estimates the number of records (0 when a pipe hides it). It also fills in set->warnings. */
bool sample_inputs(input_set *set, uint64_t *expected, problem *why);

/* Fills in set->warnings from any thread, for inputs that were not sampled. */
void note_first_keys(input_set *set, const input_chunk *piece);

/* A line on standard error for each kind of warning that the sample gave. */
void report_warnings(const input_set *set);

#endif
