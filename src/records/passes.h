// Passes over the records. The first keeps them, or what it learns of them; later ones read a repeatable source again.
#ifndef KL_RECORDS_PASSES_H
#define KL_RECORDS_PASSES_H

#include "records/intake.h"

// The pass that adds records to the kl_store in its context, until that overflows.
kl_pass_fn kl_store_block;

// After this, the builder takes batches.
bool kl_begin_first_pass(keyless_builder *builder);

// Reads the source, if there is one, and sets `count`, `digest`, `values` and `profile`.
bool kl_end_first_pass(keyless_builder *builder);

// The profile of the records that have been added, which is that of the input after exactly one pass.
kl_profile kl_gather_profile(const keyless_builder *builder);

// Keeps the records after all, if they were left in the source and it would otherwise be read once for each range.
bool kl_store_source(keyless_builder *builder);

// Fails on a value that a mutable map's cells, or a narrow float dtype, cannot hold.
bool kl_check_values_fit(keyless_builder *builder, kl_block block);

// Passes on all the source's records, whether or not there has been a first pass. String values stay in the batch.
bool kl_read_source(keyless_builder *builder, kl_pass_fn *pass, void *context);

// Passes on the source's records in a range. Writers are below builder->writer_count.
bool kl_read_again(keyless_builder *builder, kl_hash_range range, kl_pass_fn *pass, void *context);

#endif
