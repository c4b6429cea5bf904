/* Opens a set of inputs, and checks the options against their formats. */
#ifndef KEYLESS_CLI_SETUP_H
#define KEYLESS_CLI_SETUP_H

#include "input/input.h"

/* Checks that the files exist and that the options suit them. "-" is standard input. Free the set even on failure. */
bool input_set_init(input_set *set, const input_options *options, char *const *paths, size_t count, problem *why);
void input_set_free(input_set *set);

#endif
