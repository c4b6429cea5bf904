/* What the first bytes of an input say about it. */
#ifndef KEYLESS_CLI_SNIFF_H
#define KEYLESS_CLI_SNIFF_H

#include "input/input.h"

/* Whether more bytes are needed to tell if text starts with a byte-order mark. */
bool may_become_mark(keyless_bytes head, keyless_key_type key_type);

/* Returns the encoding to convert text from, or NULL for none. A byte-order mark overrules --encoding. */
const char *choose_encoding(keyless_bytes head, const input_options *options);

/* Refuses an input whose first decoded bytes show that reading it in its format would give nonsense. `head` holds a
 * whole record at least, unless the input ends sooner or its first record is too long. */
bool check_first_bytes(const input_options *options, const input *source, keyless_bytes head, problem *why);

/* Whether a file with these first bytes is the patch of an update. */
bool is_patch(keyless_bytes head);

#endif
