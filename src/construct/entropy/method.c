// Planning an `entropy`; read/entropy_layout.h has the idea.
#include "construct/entropy/solve.h"
#include "construct/methods.h"

static bool solve_entropy(const kl_parts_plan *plan, kl_part *part, kl_arena *work, kl_solution *solution) {
    uint8_t *bytes = NULL;
    const size_t size = KL_PICK_KERNEL(plan->isa, kl_solve_entropy)(plan, part, work, &bytes);
    return kl_give_part(solution, bytes, size);
}

static void plan_entropy(kl_solver *solver) {
    kl_parts_plan *plan = &solver->plan;
    solver->solve = solve_entropy;
    solver->relocate = kl_put_body_offset;
    const kl_entropy_code *code = &plan->design->code;
    plan->shared = (keyless_bytes){&code->tree,
                                   offsetof(kl_entropy_tree, nodes) + code->tree.node_count * sizeof *code->tree.nodes};
    plan->part_bits = kl_part_bits(plan->keys, KL_PART_KEYS);
    plan->entry_bytes = sizeof(uint64_t) + code->tree.ribbon_count * sizeof(kl_entropy_ribbon);
    plan->likely_bytes = code->likely_bytes + code->likely_bytes / 4;
}

// Most keys are in no ribbon, so solving would not notice that one repeats.
const kl_method kl_entropy_method = {kl_assemble_parts, plan_entropy, KL_GATHERING_NOTICES, false};
