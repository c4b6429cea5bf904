// One range of the signatures, on the machine that surveys or solves it.
#ifndef KL_CLUSTER_SHARE_H
#define KL_CLUSTER_SHARE_H

#include "cluster/message.h"

typedef enum kl_share_stage { KL_FILLING, KL_SURVEYED, KL_SOLVED } kl_share_stage;

struct keyless_share {
    keyless_builder *builder;
    uint32_t shares;
    kl_hash_range range;
    kl_share_stage stage;
    uint64_t parcel_seed, piece_seed;
    atomic_uint_fast64_t records, digest;
    kl_blob message; // the survey, or the latest piece
    kl_blob pieces;  // in the order in which they were solved
    uint64_t *pieces_at, piece_count, sent;
};

// Ends the adding, and moves on to a later stage. The set's records may repeat.
bool kl_close_share(keyless_share *share, kl_share_stage stage, kl_set *set);

#endif
