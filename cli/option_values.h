/* What each option takes, and where that goes among the arguments. */
#ifndef KEYLESS_CLI_OPTION_VALUES_H
#define KEYLESS_CLI_OPTION_VALUES_H

#include "options.h"

/* `text` is NULL for an option that takes none. */
bool apply_option(arguments *parsed, option_id id, char *text, problem *why);

#endif
