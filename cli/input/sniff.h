/* What the first bytes of an input say about it. */
#ifndef KEYLESS_CLI_SNIFF_H
#define KEYLESS_CLI_SNIFF_H

#include "input/format.h"

/* Of the UTF-8 byte-order mark that the text starts with, or 0. */
size_t byte_order_mark_size(keyless_bytes text);

/* Whether more bytes are needed to tell if text starts with a byte-order mark. */
bool may_become_mark(keyless_bytes head, keyless_key_type key_type);

/* The encoding to convert text from, or NULL for none. A byte-order mark overrules --encoding. */
const char *choose_encoding(keyless_bytes head, const input_options *options);

/* Refuses an input whose first decoded bytes show that reading it in its format would give nonsense. `head` holds a
 * whole record at least, unless the input ends sooner or its first record is too long. */
bool check_first_bytes(const chunk *piece, keyless_bytes head, problem *why);

#endif
