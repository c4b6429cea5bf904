// Batches of hex keys, k-mers and sequences, as batches of the keys that they stand for.
#ifndef KL_SPELLED_H
#define KL_SPELLED_H

#include "build/job.h"

// Takes a batch of at most KL_SIGN_BLOCK records.
typedef bool kl_batch_fn(void *context, const keyless_batch *batch);

// Passes on what the batch's items from `begin` to `end` stand for. A misspelled key fails the job; in a sequence, a
// window with another letter is left out.
bool kl_read_spelled(kl_job *job, const keyless_batch *batch, size_t begin, size_t end, kl_batch_fn *receive,
                     void *context);

#endif
