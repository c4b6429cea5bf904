/* keyless select --paired */
#ifndef KEYLESS_CLI_SELECT_PAIRS_H
#define KEYLESS_CLI_SELECT_PAIRS_H

#include "query.h"
#include "screen.h"

/* Opens the outputs, and copies the chosen pairs of the job's inputs, which are sequence files. */
bool select_pairs(query *job, const screen_rule *rule, problem *why);

#endif
