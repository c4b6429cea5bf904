// A dictionary of more strings than memory holds. They go to bins by their signatures, and each bin is then a
// dictionary by itself. So they get the numbers that one dictionary in memory would give them.
#ifndef KL_RECORDS_NUMBERING_H
#define KL_RECORDS_NUMBERING_H

#include "records/bins.h"
#include "records/dictionary.h"

typedef struct kl_numbering {
    kl_job *job;
    kl_bins bins; // a string's head is its owner: two words of the caller's
    unsigned bits, workers;
    kl_dictionary *dictionaries; // one for each worker
    kl_bin_size *before;         // for each bin, the distinct strings in those before it
    kl_bin_size distinct;
} kl_numbering;

// Whatever kl_start_numbering returns, end with kl_free_numbering.
bool kl_start_numbering(kl_numbering *numbering, kl_job *job, kl_bin_size strings);
void kl_free_numbering(kl_numbering *numbering);

// Takes up to KL_BIN_BLOCK strings.
bool kl_add_to_numbering(kl_numbering *numbering, unsigned worker, const keyless_bytes *strings,
                         const kl_signature *owners, size_t count);

// Ends the adding, and sets `distinct`.
bool kl_count_strings(kl_numbering *numbering);

// Appends the dictionary to the blob, and tells each owner the number of its string.
typedef bool kl_numbers_fn(void *context, unsigned worker, const kl_signature *owners, const uint64_t *numbers,
                           size_t count);
bool kl_write_numbered(kl_numbering *numbering, kl_blob *blob, kl_strings *written, kl_numbers_fn *receive,
                       void *context);

#endif
