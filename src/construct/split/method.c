// Planning a `split`; read/split_layout.h has the idea.
#include "construct/methods.h"
#include "construct/split/solve.h"

static bool solve_split(const kl_parts_plan *plan, kl_part *part, kl_arena *work, kl_solution *solution) {
    uint8_t *bytes = NULL;
    const size_t size = KL_PICK_KERNEL(plan->isa, kl_solve_split)(plan, part, work, &bytes);
    return kl_give_part(solution, bytes, size);
}

static void relocate_split(const kl_parts_plan *plan, uint8_t *entries, kl_placement *placement) {
    (void)plan;
    kl_split_entry entry;
    memcpy(&entry, entries, sizeof entry);
    entry.body_at = placement->body_at;
    entry.first = placement->first_number;
    memcpy(entries, &entry, sizeof entry);
    placement->first_number += entry.keys;
}

static void plan_split(kl_solver *solver) {
    kl_parts_plan *plan = &solver->plan;
    solver->solve = solve_split;
    solver->relocate = relocate_split;
    plan->part_bits = kl_part_bits(plan->keys, KL_PART_KEYS);
    plan->parameter = kl_max(kl_divide_up(plan->keys >> plan->part_bits, KL_SPLIT_BUCKET), 1);
    plan->entry_bytes = sizeof(kl_split_entry);
    plan->likely_bytes = plan->keys / 5 + kl_packed_bytes(plan->keys, plan->cell.bits);
}

const kl_method kl_split_method = {kl_assemble_parts, plan_split, KL_SOLVER_NOTICES, false};
