// Solving one part of an `entropy`, by the code in the plan's design.
#ifndef KL_CONSTRUCT_ENTROPY_SOLVE_H
#define KL_CONSTRUCT_ENTROPY_SOLVE_H

#include "construct/ribbon/solve.h"

// Returns the solution's size, or 0 if there is none.
typedef size_t kl_solve_entropy_fn(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution);
KL_DECLARE_KERNEL(kl_solve_entropy_fn, kl_solve_entropy);

#endif
