// Turning hex keys, k-mers and sequences into batches of the integers or strings that are signed.
#ifndef KL_RECORDS_DECODE_H
#define KL_RECORDS_DECODE_H

#include "records/profile.h"

typedef bool kl_batch_fn(void *context, const keyless_batch *batch);

// Passes on the batch's items in blocks, and adds them to the profile.
bool kl_decode_batch(kl_job *job, kl_profile *profile, const keyless_batch *batch, kl_batch_fn *receive, void *context);

#endif
