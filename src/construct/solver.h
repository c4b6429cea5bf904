// A method's work on one part. It needs nothing but the part's records, so it can run on any thread or machine.
#ifndef KL_CONSTRUCT_SOLVER_H
#define KL_CONSTRUCT_SOLVER_H

#include "construct/design.h"
#include "read/parts.h"

typedef struct kl_parts_plan {
    uint64_t keys;
    kl_cell_format cell;
    bool is_mutable;
    bool is_distinct; // if not, give up early: the keys may repeat
    kl_isa isa;
    unsigned part_bits;
    uint64_t parameter;
    size_t entry_bytes;    // per part
    uint64_t likely_bytes; // of all the bodies, on the high side
    const kl_design *design;
    keyless_bytes shared; // bytes that all parts need; they precede the directory, and the root's parameter finds them
} kl_parts_plan;

// Where a part goes among the others.
typedef struct kl_placement {
    uint64_t body_at;
    uint64_t first_number; // for a method that numbers its keys, which moves this past the part's
} kl_placement;

typedef struct kl_solver {
    kl_parts_plan plan;
    // Lays out its work area in `work`, and does no more if that has no block. The solution lies in the work area and
    // the part's records. False means that there is none, because keys repeat or crowd together.
    bool (*solve)(const kl_parts_plan *plan, kl_part *part, kl_arena *work, kl_solution *solution);
    // Points a part's directory entries at its body, once that has a place among the others.
    void (*relocate)(const kl_parts_plan *plan, uint8_t *entries, kl_placement *placement);
    size_t work_bytes;
} kl_solver;

// Sets `solve`, `relocate`, and the plan's fields from part_bits on. `solve` stays NULL if the assembler does the work.
typedef void kl_plan_fn(kl_solver *solver);

// The design must outlive the solver. `parameter` is the plan's, for a method that needs one to start from.
kl_solver kl_make_solver(const kl_set *set, const kl_design *design, kl_plan_fn *plan, uint64_t parameter);

// Solves each of the set's parts, and passes the solution on.
bool kl_solve_parts(kl_set *set, const kl_solver *solver, kl_place_fn *place, void *context, kl_sequencer *sequencer);

// For a solution of one section: the part's directory entries, and then its body. A size of 0 means none.
static inline bool kl_give_part(kl_solution *solution, uint8_t *bytes, size_t size) {
    if (size) *solution = (kl_solution){.sections = {{bytes, size}}};
    return size;
}

// Relocates an entry that starts with its body's offset.
static inline void kl_put_body_offset(const kl_parts_plan *plan, uint8_t *entry, kl_placement *placement) {
    (void)plan;
    kl_put(entry, placement->body_at);
}

#endif
