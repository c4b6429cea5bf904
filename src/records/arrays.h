// Turns a batch whose keys or values are arrays of columns into batches of the words and strings that a build signs.
#ifndef KL_RECORDS_ARRAYS_H
#define KL_RECORDS_ARRAYS_H

#include "records/decode.h"

// Room for one block of records, which a writer keeps from one batch to the next.
typedef struct kl_converter kl_converter;
void kl_free_converter(kl_job *job, kl_converter *converter);

// Passes on the batch's records from `begin` to `end`. It makes the converter if that is NULL.
bool kl_convert_arrays(kl_job *job, kl_converter **converter, kl_profile *profile, const keyless_batch *batch,
                       size_t begin, size_t end, kl_batch_fn *receive, void *context);

#endif
