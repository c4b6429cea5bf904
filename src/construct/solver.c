#include "construct/solver.h"

kl_solver kl_make_solver(const kl_set *set, const kl_design *design, kl_plan_fn *plan, uint64_t parameter) {
    kl_solver solver = {.plan = {set->keys, design->cell, set->job->options.is_mutable, design->is_distinct,
                                 set->job->isa, .parameter = parameter, .design = design}};
    plan(&solver);
    kl_arena measure = {0};
    if (solver.solve) solver.solve(&solver.plan, &(kl_part){.shape = set->shape}, &measure, NULL);
    solver.work_bytes = measure.used;
    return solver;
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
    if (!self->solver->solve(&self->solver->plan, part, work, &solution)) return kl_get_stuck(self->job);
    return place_solution(context, worker, part->index, &solution);
}

bool kl_solve_parts(kl_set *set, const kl_solver *solver, kl_place_fn *place, void *context, kl_sequencer *sequencer) {
    solving self = {set->job, solver, place, context};
    return kl_for_each_part(set, (kl_part_loop){solver->plan.part_bits, solver->work_bytes, solve_and_place, &self,
                                                sequencer, place_solution});
}
