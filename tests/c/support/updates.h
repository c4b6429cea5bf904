/* Updating a table with generated records. */
#ifndef TESTS_UPDATES_H
#define TESTS_UPDATES_H

#include "tables.h"

/* `changes` are added, and changes->excluded are removed. `options` may be NULL. */
keyless_status try_update(const keyless_table *table, const keyless_options *options, const records *changes,
                          keyless_output *output, keyless_error *error);
keyless_table *update(const keyless_table *table, const records *changes);

/* The caller frees it with keyless_free_patch. */
keyless_bytes make_patch(const keyless_table *table, const records *changes);

/* The same keys with no values, as a removal takes them. It shares the set's memory. */
records keys_of(const records *set);

#endif
