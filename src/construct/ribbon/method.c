// Planning a `ribbon`; read/ribbon_layout.h has the idea.
#include "construct/methods.h"
#include "construct/ribbon/solve.h"

static bool solve_ribbon(const kl_parts_plan *plan, kl_part *part, kl_arena *work, kl_solution *solution) {
    uint8_t *bytes = NULL;
    const size_t size = KL_PICK_KERNEL(plan->isa, kl_solve_ribbon)(plan, part, work, &bytes);
    return kl_give_part(solution, bytes, size);
}

static void relocate_ribbon(const kl_parts_plan *plan, uint8_t *entries, kl_placement *placement) {
    const uint64_t groups = plan->cell.bits ? placement->body_at / kl_ribbon_group_bytes(plan->cell.bits) : 0;
    for (uint8_t *at = entries; at < entries + plan->entry_bytes; at += KL_RIBBON_ENTRY_BYTES) {
        uint64_t entry = 0;
        memcpy(&entry, at, KL_RIBBON_ENTRY_BYTES);
        entry += groups << 8;
        memcpy(at, &entry, KL_RIBBON_ENTRY_BYTES);
    }
}

static void plan_ribbon(kl_solver *solver) {
    kl_parts_plan *plan = &solver->plan;
    solver->solve = solve_ribbon;
    solver->relocate = relocate_ribbon;
    plan->part_bits = kl_part_bits(plan->keys, KL_PART_KEYS);
    plan->parameter = kl_max((plan->keys >> plan->part_bits) / KL_RIBBON_SEGMENT_KEYS, 1);
    plan->entry_bytes = plan->parameter * KL_RIBBON_ENTRY_BYTES;
    plan->likely_bytes = kl_packed_bytes(plan->keys + plan->keys / 16, plan->cell.bits);
}

const kl_method kl_ribbon_method = {kl_assemble_parts, plan_ribbon, KL_SOLVER_NOTICES, false};
