/* Which inputs are sequence files, and what the options mean for them. */
#ifndef KEYLESS_CLI_SEQUENCES_H
#define KEYLESS_CLI_SEQUENCES_H

#include "input/fasta.h"

/* Gives an input format fasta if its name or, for k-mers, its first bytes say so. If any has that format, it checks
 * the options as the user gave them, and settles a map's values. */
bool settle_sequences(input_set *set, const input_options *given, problem *why);

/* The rule for repeats that applies when the user gave `given`: k-mers in sequences repeat by nature. */
keyless_on_duplicate rule_for_repeats(const input_set *set, keyless_kind kind, keyless_on_duplicate given);

#endif
