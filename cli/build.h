/* The steps of `keyless build` that come before and after the building, wherever that runs. */
#ifndef KEYLESS_CLI_BUILD_H
#define KEYLESS_CLI_BUILD_H

#include "arguments.h"
#include "input/setup.h"

/* Checks the options, the output and the inputs. Free the set even on failure. */
bool prepare_build(const arguments *given, keyless_options *options, input_set *set, problem *why);

/* Prints the summary, and any notes on the input. */
void report_build(const input_set *set, const keyless_options *options, const keyless_output *output, double seconds);

#endif
