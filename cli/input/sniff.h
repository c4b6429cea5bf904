#ifndef KEYLESS_CLI_SNIFF_H
#define KEYLESS_CLI_SNIFF_H

#include "input/format.h"

/* Refuses an input whose first bytes show that reading it in its format would give nonsense. `head` holds a whole
 * record at least, unless the input ends sooner or its first record is too long. */
bool check_first_bytes(const chunk *piece, keyless_bytes head, problem *why);

#endif
