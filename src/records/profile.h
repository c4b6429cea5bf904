// What the first pass learns about the keys and values themselves, which the records do not show.
#ifndef KL_RECORDS_PROFILE_H
#define KL_RECORDS_PROFILE_H

#include "read/format.h"
#include "records/job.h"

enum { KL_DIGEST_LENGTHS = 6 };

// A zeroed profile is that of no keys.
typedef struct kl_profile {
    uint64_t skipped, short_sequences;
    uint64_t has_nulls,
        null_lookalikes;        // in a lone value column; the second are values that equal what stands for null
    uint64_t lacked_delimiters; // a bit for each of KL_DELIMITERS that some key does not hold
    // Hex keys, for each length of a common digest, and then for all other lengths.
    struct kl_length_tally {
        uint64_t keys, first_place;
    } lengths[KL_DIGEST_LENGTHS + 1];
} kl_profile;

void kl_profile_delimiters(kl_profile *profile, const keyless_bytes *keys, size_t n);
void kl_profile_hex_lengths(kl_profile *profile, const keyless_batch *decoded);
void kl_join_profiles(kl_profile *profile, const kl_profile *other);

// For all the input, of which `records` were kept. Fails if nearly all was skipped, and fills in options.report.
bool kl_judge_input(kl_job *job, const kl_profile *profile, uint64_t records);

kl_keys_section kl_describe_keys(const keyless_options *options, const kl_profile *profile, uint64_t records);

#endif
