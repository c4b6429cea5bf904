/* `keyless-mpi build`: the library's cluster steps, with rank r as share r and rank 0 as the assembler. */
#ifndef KEYLESS_MPI_STEPS_H
#define KEYLESS_MPI_STEPS_H

#include "arguments.h"
#include "team.h"

/* All ranks get the same result. After a failure, the message that counts is that of team_failed_rank. */
bool build_together(team *ranks, arguments given, problem *why);

#endif
