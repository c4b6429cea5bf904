#ifndef KEYLESS_CLI_SOURCE_H
#define KEYLESS_CLI_SOURCE_H

#include "input/input.h"

/* Runs keyless_build on the inputs. They supply the key type, value type and thread count in place of those in
 * `options`. A failure about a key is worded with its file and line. */
bool build_from_inputs(input_set *set, const keyless_options *options, keyless_output *output, problem *why);

/* Runs keyless_import_bbhash on the content of the file `name`, with the inputs as its keys. */
bool import_with_inputs(input_set *set, const char *name, keyless_bytes content, keyless_table **table, problem *why);

#endif
