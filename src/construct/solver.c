#include "construct/solver.h"

#include "read/peel.h"

kl_solver kl_sweep_solver(const kl_set *set, unsigned level, kl_cell_format cell) {
    kl_solver solver = {set->job->isa, .sweep = kl_plan_sweep(set->keys, level, cell)};
    kl_arena measure = {0};
    KL_PICK_KERNEL(solver.isa, kl_solve_sweep)(&solver.sweep, NULL, &measure, NULL);
    solver.part_bits = solver.sweep.part_bits;
    solver.work_bytes = measure.used;
    return solver;
}

kl_solver kl_parts_solver(const kl_set *set, const kl_design *design) {
    kl_solver solver = {
        set->job->isa,
        .method = design->method == KEYLESS_METHOD_RIBBON ? &kl_ribbon_method
                  : design->method == KEYLESS_METHOD_PEEL ? &kl_peel_method
                                                          : &kl_entropy_method,
        .parts = {set->keys, design->cell, set->job->options.is_mutable, design->is_distinct, set->job->isa,
                  .design = &design->code},
    };
    solver.method->plan(&solver.parts);
    kl_arena measure = {0};
    solver.method->solve(&solver.parts, &(kl_part){.shape = set->shape}, &measure, NULL);
    solver.part_bits = solver.parts.part_bits;
    solver.work_bytes = measure.used;
    return solver;
}

bool kl_first_solver(const kl_set *set, const kl_design *design, kl_solver *solver) {
    const bool is_sweep = design->method == KEYLESS_METHOD_SWEEP || design->method == KEYLESS_METHOD_SLOTS;
    const bool is_tail = is_sweep && set->keys <= KL_SWEEP_TAIL_KEYS;
    *solver = is_tail    ? (kl_solver){0}
              : is_sweep ? kl_sweep_solver(set, 0, design->cell)
                         : kl_parts_solver(set, design);
    return !is_tail;
}

static bool solve_sweep(const kl_solver *solver, kl_part *part, kl_arena *work, kl_solution *solution) {
    const kl_sweep_plan *plan = &solver->sweep;
    const kl_shape shape = part->shape;
    kl_sweep_solution solved;
    if (!KL_PICK_KERNEL(solver->isa, kl_solve_sweep)(plan, part, work, &solved)) return false;
    for (size_t i = 0; i < solved.bumped_count; i++) {
        uint64_t *record = solved.bumped + i * shape.words;
        *record = kl_remix(kl_record_signature(record, shape), kl_sweep_salt(plan->level + 1));
    }
    *solution = (kl_solution){
        solved.first_slot,
        {[KL_SEEDS] = {solved.seeds, plan->part_buckets},
         [KL_CELLS] = {solved.cells, kl_packed_bytes(solved.slots, plan->cell.bits)},
         [KL_BUMPED] = {solved.bumped, solved.bumped_count * shape.words * sizeof(uint64_t)},
         [KL_FREE_SLOTS] = {solved.free_slots, solved.free_count * sizeof(uint64_t)}},
    };
    return true;
}

bool kl_solve(const kl_solver *solver, kl_part *part, kl_arena *work, kl_solution *solution) {
    if (!solver->method) return solve_sweep(solver, part, work, solution);
    uint8_t *bytes = NULL;
    const size_t size = solver->method->solve(&solver->parts, part, work, &bytes);
    *solution = (kl_solution){.sections = {{bytes, size}}};
    return size;
}

typedef struct solving {
    kl_job *job;
    const kl_solver *solver;
    kl_place_fn *place;
    void *context;
} solving;

static bool place_solution(void *context, unsigned worker, uint64_t part, const kl_solution *solution) {
    const solving *self = context;
    return self->place(self->context, worker, part, solution);
}

static bool solve_and_place(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    const solving *self = context;
    kl_solution solution;
    return kl_solve(self->solver, part, work, &solution) ? place_solution(context, worker, part->index, &solution)
                                                         : kl_fail_crowded(self->job);
}

bool kl_solve_parts(kl_set *set, const kl_solver *solver, kl_place_fn *place, void *context, kl_sequencer *sequencer) {
    solving self = {set->job, solver, place, context};
    return kl_for_each_part(
        set, (kl_part_loop){solver->part_bits, solver->work_bytes, solve_and_place, &self, sequencer, place_solution});
}
