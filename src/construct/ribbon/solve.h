// Solving one part of a `ribbon`. The plan's parameter is the number of segments in each part.
#ifndef KL_CONSTRUCT_RIBBON_SOLVE_H
#define KL_CONSTRUCT_RIBBON_SOLVE_H

#include "construct/solver.h"
#include "read/ribbon_layout.h"

// Returns the solution's size, or 0 if there is none.
typedef size_t kl_solve_ribbon_fn(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution);
KL_DECLARE_KERNEL(kl_solve_ribbon_fn, kl_solve_ribbon);

#endif
