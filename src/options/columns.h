// The options that describe columns and metadata: checking them, the types that follow from them, and a build's own
// copy.
#ifndef KL_OPTIONS_COLUMNS_H
#define KL_OPTIONS_COLUMNS_H

#include "keyless.h"

// Sets the key type and the value type from the columns. Doing so again changes nothing.
keyless_status kl_resolve_columns(keyless_options *options, keyless_error *error);

// Points resolved options at a copy of their columns and metadata, in one block from malloc. The copy has no NULL
// strings, and its metadata is in order. Returns false if there is no memory.
bool kl_copy_columns(keyless_options *options, void **block);

#endif
