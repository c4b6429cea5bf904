// Solving the levels and the tail of a `sweep`; read/sweep_layout.h has the idea.
#ifndef KL_CONSTRUCT_SWEEP_SWEEP_H
#define KL_CONSTRUCT_SWEEP_SWEEP_H

#include "os/isa.h"
#include "read/sweep_layout.h"
#include "records/record.h"

typedef struct kl_sweep_plan {
    uint64_t keys;
    unsigned level, part_bits;
    uint32_t part_buckets;
    kl_sweep_grid grid;
    kl_cell_format cell;
    bool may_repeat; // so give up early if keys seem to
} kl_sweep_plan;

// Points into the work area, and into the part's own records for the bumped ones.
typedef struct kl_sweep_solution {
    uint8_t *seeds;
    uint64_t first_slot, slots; // the part's own range, which starts on a byte of cells
    uint8_t *cells;
    uint64_t *free_slots; // ascending
    size_t free_count;
    uint64_t *bumped; // with their original signatures
    size_t bumped_count;
} kl_sweep_solution;

// A solver lays out its work area in `work`. Given an arena with no block, it does only that.
// It returns false if too many keys are bumped, which means repeats or keys chosen to crowd.
typedef bool kl_solve_sweep_fn(const kl_sweep_plan *plan, kl_part *part, kl_arena *work, kl_sweep_solution *solution);
KL_DECLARE_KERNEL(kl_solve_sweep_fn, kl_solve_sweep);

// Solves the tail, for 1 to KL_SWEEP_TAIL_KEYS records, in the manner of a solver. Fills in the root's tail fields
// but for tail_at.
bool kl_solve_tail(const kl_part *part, unsigned attempts, kl_arena *arena, kl_tail *tail, kl_sweep_root *root);

#endif
