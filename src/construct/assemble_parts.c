// The schedule of the methods whose parts vary in size: solve each, and append them in order.
#include "construct/methods.h"

typedef struct parts_build {
    kl_solver solver;
    kl_parts_root root;
    kl_blob *image;
    kl_sequencer sequencer;
    kl_placement placement;
} parts_build;

static bool append_part(void *context, uint64_t part, void *solution, size_t size) {
    parts_build *build = context;
    const size_t entry_bytes = build->solver.plan.entry_bytes;
    build->placement.body_at = build->image->size - build->root.bodies_at;
    build->solver.relocate(&build->solver.plan, solution, &build->placement);
    return kl_blob_write(build->image, build->root.directory_at + part * entry_bytes, solution, entry_bytes) &&
           kl_blob_append(build->image, (uint8_t *)solution + entry_bytes, size - entry_bytes);
}

static bool place_part(void *context, unsigned worker, uint64_t part, const kl_solution *solution) {
    (void)worker;
    parts_build *build = context;
    return kl_sequence(&build->sequencer, part, solution->sections[0].data, solution->sections[0].size);
}

bool kl_assemble_parts(const kl_assembly *assembly) {
    kl_set *set = assembly->set;
    kl_blob *image = assembly->image;
    parts_build build = {kl_make_solver(set, assembly->design, kl_method_of(assembly->design->method)->plan, 0),
                         .image = image};
    const kl_parts_plan *plan = &build.solver.plan;
    build.root = (kl_parts_root){.part_bits = plan->part_bits, .parameter = plan->parameter};
    if (plan->shared.size) {
        build.root.parameter = image->size;
        if (!kl_blob_append(image, plan->shared.data, plan->shared.size)) return false;
    }
    const uint64_t directory_bytes = (plan->entry_bytes << plan->part_bits) + KL_PARTS_PADDING;
    if (!kl_blob_expect(image, directory_bytes + plan->likely_bytes + 512) ||
        !kl_blob_extend(image, directory_bytes, &build.root.directory_at) ||
        !kl_blob_extend(image, 0, &build.root.bodies_at))
        return false;
    kl_sequencer_init(&build.sequencer, set->job, append_part, &build);
    const bool ok = kl_solve_parts(set, &build.solver, place_part, &build, &build.sequencer);
    kl_sequencer_free(&build.sequencer);
    build.root.body_bytes = image->size - build.root.bodies_at;
    static const uint8_t padding[KL_PARTS_PADDING];
    return ok && kl_blob_append(image, padding, sizeof padding) &&
           kl_write_root(assembly, &build.root, sizeof build.root);
}
