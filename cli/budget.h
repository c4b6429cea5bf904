/* Shares --memory, a cap on the resident size of the whole process, between the program and the library. */
#ifndef KEYLESS_CLI_BUDGET_H
#define KEYLESS_CLI_BUDGET_H

#include "input/input.h"

/* Turns options->memory from the cap (0 for the default) into the library's share of it, and limits the threads and
 * buffers that read `set` to the rest. Call it before any thread starts. */
bool share_memory(keyless_options *options, input_set *set, problem *why);

#endif
