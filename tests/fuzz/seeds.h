/* Sound tables and patches, for the targets that damage them. */
#ifndef TESTS_SEEDS_H
#define TESTS_SEEDS_H

#include "fuzz.h"

/* Values are skewed, and a filter with exclusions has one for each member. NULL if the options make no sense. */
keyless_table *build_seed(const keyless_options *options, size_t count);

/* A map from ids, or from pairs of an id and its spelling. One value in five is null, but none of type bytes. */
keyless_table *build_column_seed(unsigned key_count, const keyless_column *columns, unsigned count);

/* For such a map or filter. The patch sets some keys, of which a few are new, and removes others. */
keyless_bytes make_seed_patch(const keyless_table *table);
keyless_table *update_seed(const keyless_table *table);

#endif
