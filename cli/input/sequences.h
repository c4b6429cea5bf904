/* What the options mean for sequence files. */
#ifndef KEYLESS_CLI_SEQUENCES_H
#define KEYLESS_CLI_SEQUENCES_H

#include "input/fasta.h"

/* Returns what a word after --value, which may be NULL, asks of sequences. */
sequence_value sequence_value_named(const char *word);

/* Whether the options make sense only for lines. */
bool has_line_options(const input_options *options);

/* The extensions that select format fasta, and then NULL. */
extern const char *const FASTA_EXTENSIONS[];

/* If any input has format fasta, checks the options and settles a map's values. */
bool settle_sequences(input_set *set, problem *why);

/* Returns the rule for repeats that applies when the user gave `given`: k-mers in sequences repeat by nature. */
keyless_on_duplicate rule_for_repeats(const input_set *set, keyless_kind kind, keyless_on_duplicate given);

#endif
