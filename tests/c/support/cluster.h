/* A whole cluster build within one process. */
#ifndef TESTS_CLUSTER_H
#define TESTS_CLUSTER_H

#include "tables.h"

typedef enum cluster_fault {
    NO_FAULT,
    DAMAGED_PARCEL,
    PARCEL_LOST_BEFORE_SOLVING,
    SURVEY_LOST,
    SURVEY_REPEATED,
    PIECE_LOST,
    PIECE_REPEATED,
} cluster_fault;

typedef struct cluster {
    uint32_t shares;
    uint32_t solving_shares; /* 0: those that were surveyed go on to solve */
    cluster_fault fault;
} cluster;

/* Three machines read a third of the records each. */
keyless_status try_cluster(const keyless_options *options, const records *set, cluster layout, keyless_output *output,
                           keyless_error *error);

#endif
