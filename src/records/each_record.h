// Streams a set's distinct records to a function, on all threads and in no order, without cutting them into parts.
#ifndef KL_RECORDS_EACH_RECORD_H
#define KL_RECORDS_EACH_RECORD_H

#include "records/each_part.h"

// Workers are numbered below options.threads.
typedef bool kl_block_fn(void *context, unsigned worker, const uint64_t *records, size_t count);

// Pieces have at most `most` records.
bool kl_for_each_record(kl_set *set, size_t most, kl_block_fn *receive, void *context);

#endif
