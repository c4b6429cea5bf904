// The two steps of keyless_import_bbhash.
#ifndef KL_CONSTRUCT_BBHASH_IMPORT_H
#define KL_CONSTRUCT_BBHASH_IMPORT_H

#include "records/passes.h"

// Writes a whole table to an empty image.
bool kl_convert_bbhash(kl_job *job, const void *data, size_t size, kl_blob *image);

// Takes the place of the builder's first pass. The keys must map one-to-one onto the table's numbers.
bool kl_check_imported_keys(keyless_builder *builder, keyless_table *table);

#endif
