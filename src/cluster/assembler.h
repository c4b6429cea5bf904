// The one machine that plans a cluster build from the surveys, and writes the table from the pieces.
#ifndef KL_CLUSTER_ASSEMBLER_H
#define KL_CLUSTER_ASSEMBLER_H

#include "cluster/message.h"

struct keyless_assembler {
    keyless_builder *builder; // its store holds the sample, and its dictionary all string values
    kl_set set;
    kl_tally surveyed;
    kl_u128 covered;
    uint64_t seams; // the ends of the surveys' ranges cancel out in this if each meets the next
    unsigned sample_bits;
    bool has_conflict;
    kl_conflict conflict;
    kl_plan_head head;
    kl_blob plan;
    uint64_t parts;
    // While it finishes:
    keyless_receive *receive;
    void *context;
};

#endif
