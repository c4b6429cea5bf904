// Streams a set's distinct records to a function, on all threads and in no order, without cutting them into parts.
#ifndef KL_SCAN_H
#define KL_SCAN_H

#include "build/visit.h"

// Workers are numbered below options.threads.
typedef bool kl_scan_fn(void *context, unsigned worker, const uint64_t *records, size_t count);

// Pieces have at most `most` records.
bool kl_scan(kl_set *set, size_t most, kl_scan_fn *receive, void *context);

#endif
