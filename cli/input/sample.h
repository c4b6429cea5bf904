#ifndef KEYLESS_CLI_SAMPLE_H
#define KEYLESS_CLI_SAMPLE_H

#include "input/input.h"

/* Looks at the first records, without using them up. It infers a map's value type if that is still open, and
 * estimates the number of records (0 when a pipe hides it). It also fills in set->doubts. */
bool sample_inputs(input_set *set, uint64_t *expected, problem *why);

#endif
