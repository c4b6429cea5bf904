// Adding a batch: its keys and values become records, a block at a time, and go to the current pass.
#ifndef KL_RECORDS_ADD_H
#define KL_RECORDS_ADD_H

#include "records/intake.h"

// Fails unless the builder takes such a batch.
bool kl_check_batch(keyless_builder *builder, const keyless_batch *batch);

#endif
