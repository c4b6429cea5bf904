// Solving one part of a `split`. The plan's parameter is the number of buckets in each part.
#ifndef KL_CONSTRUCT_SPLIT_SOLVE_H
#define KL_CONSTRUCT_SPLIT_SOLVE_H

#include "construct/solver.h"
#include "read/split.h"

// Returns the solution's size, or 0 if there is none.
typedef size_t kl_solve_split_fn(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution);
KL_DECLARE_KERNEL(kl_solve_split_fn, kl_solve_split);

#endif
