/* A rank's threads and memory. */
#ifndef KEYLESS_MPI_RESOURCES_H
#define KEYLESS_MPI_RESOURCES_H

#include "arguments.h"
#include "team.h"

typedef struct allowance {
    uint64_t share;   /* for the rank's records, and for solving them */
    uint64_t side;    /* for routing, and then for the assembler */
    uint64_t message; /* for a survey, plan or piece from another rank */
} allowance;

/* Fills in --threads and --memory, where they were not given, with the rank's fair share of its node. All ranks call it
 * together. */
void share_node(const team *ranks, arguments *given);

/* Works like share_memory, for a cap that must hold MPI and the exchange too. */
bool divide_memory(const team *ranks, uint64_t cap, input_set *set, allowance *memory, problem *why);

#endif
