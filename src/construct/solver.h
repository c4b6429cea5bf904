// A method's work on one part. It needs nothing but the part's records, so it can run on any thread or machine.
#ifndef KL_CONSTRUCT_SOLVER_H
#define KL_CONSTRUCT_SOLVER_H

#include "construct/design.h"
#include "read/parts.h"
#include "read/sweep.h"

typedef struct kl_solver {
    kl_isa isa;
    unsigned part_bits;
    size_t work_bytes;
    const kl_part_method *method; // NULL for a level of `sweep`
    union {
        kl_parts_plan parts;
        kl_sweep_plan sweep;
    };
} kl_solver;

// A part of `sweep` gives these sections, and its first slot as the word. Its bumped records are remixed for the next
// level. The other methods give one section.
enum { KL_SEEDS, KL_CELLS, KL_BUMPED, KL_FREE_SLOTS };

kl_solver kl_sweep_solver(const kl_set *set, unsigned level, kl_cell_format cell);

// For `ribbon`, `peel` and `entropy`. The design must outlive the solver.
kl_solver kl_parts_solver(const kl_set *set, const kl_design *design);

// The solver for the set's own records, which the deeper levels of `sweep` do not concern. A small `sweep` has only a
// tail: then it returns false, with a solver of one part and no work.
bool kl_first_solver(const kl_set *set, const kl_design *design, kl_solver *solver);

// The solution lies in the work area and the part's records. False means repeats, or keys chosen to crowd.
bool kl_solve(const kl_solver *solver, kl_part *part, kl_arena *work, kl_solution *solution);

// Solves each of the set's parts, and passes the solution on.
bool kl_solve_parts(kl_set *set, const kl_solver *solver, kl_place_fn *place, void *context, kl_sequencer *sequencer);

#endif
