// What the steps of a cluster build send each other. A message is a head, a body and a checksum. The checksum is seeded
// by the message's type and the options, and a piece's by its plan, so it also tells whose message this is.
#ifndef KL_CLUSTER_MESSAGE_H
#define KL_CLUSTER_MESSAGE_H

#include "construct/design.h"
#include "records/conflict.h"

typedef enum kl_message_type {
    KL_PARCEL,
    KL_PROFILE,
    KL_SURVEY,
    KL_PLAN,
    KL_WARRANT,
    KL_FINDING,
    KL_PIECE
} kl_message_type;

enum { KL_SEAL_BYTES = sizeof(uint64_t) };

// A parcel has no head. Its body is records, each followed by its string value if it has one. Each route also sends
// share 0 one parcel that is a kl_profile.

// Of some records, in any order: by this the assembler knows that the shares solved the records that they surveyed.
typedef struct kl_tally {
    uint64_t records, digest;
} kl_tally;

// Followed by `bars` of kl_bar, `strings` sizes, the strings, and `sampled` of kl_sample.
typedef struct kl_survey_head {
    kl_hash_range range;
    kl_tally tally;
    uint64_t excluded_records, keys, distinct, excluded_keys;
    kl_value_range values;
    kl_profile profile;
    uint64_t has_culprit;
    kl_signature culprit;
    uint64_t bars, strings, sample_bits, sampled;
} kl_survey_head;

typedef struct kl_sample {
    uint64_t high, value; // a string value is its index in the survey
} kl_sample;

// Followed by the signatures of the string values, in the order of their numbers.
typedef struct kl_plan_head {
    uint64_t keys, distinct, excluded_keys, records, members; // the records that are not exclusions
    kl_design design;
} kl_plan_head;

// A warrant is the signature of a repeated key, and a finding is a kl_conflict.

// Followed by the sections, each padded to whole words. A piece that is not solved has one: the records.
typedef struct kl_piece_head {
    kl_hash_range range; // all of one part, or what the share has of it
    kl_tally tally;      // the share's, on its first piece
    uint64_t keys, is_solved, word, sizes[KL_SOLUTION_SECTIONS];
} kl_piece_head;

// Any step's builder. Its source may be zeroed.
keyless_status kl_new_node(const keyless_options *options, keyless_source source, keyless_builder **builder,
                           keyless_error *error);

bool kl_check_shares(kl_job *job, uint32_t index, uint32_t shares);

uint64_t kl_message_seed(const kl_job *job, kl_message_type type);

// Writes the checksum after the `size` bytes, and returns the whole message.
keyless_bytes kl_seal_message(const kl_job *job, uint64_t seed, void *bytes, size_t size);

// Ends the message that a blob in memory holds. It is empty after a failure.
keyless_bytes kl_seal_blob(kl_blob *blob, kl_message_type type);

bool kl_is_sealed(const kl_job *job, uint64_t seed, keyless_bytes message);

// Fails the job unless the message is sealed. Leaves the rest of it in `message`, without the checksum.
bool kl_open_message(kl_job *job, uint64_t seed, keyless_bytes *message);

// Takes the next `count` items from a message. NULL, with the job failed, if it is too short.
const uint8_t *kl_take(kl_job *job, keyless_bytes *message, uint64_t count, size_t size);
bool kl_take_copy(kl_job *job, keyless_bytes *message, void *to, size_t size);

bool kl_fail_message(kl_job *job);

// What a callback gets to fill in.
keyless_error kl_callback_error(void);

#endif
