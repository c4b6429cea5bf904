// The schedule of the methods whose parts vary in size: solve each, and append them in order.
#include "build/assemble.h"

typedef struct parts_build {
    const kl_part_method *method;
    kl_parts_plan plan;
    kl_parts_root root;
    kl_blob *image;
    kl_sequencer sequencer;
} parts_build;

static bool append_part(void *context, uint64_t part, void *solution, size_t size) {
    const parts_build *build = context;
    const size_t entry_bytes = build->plan.entry_bytes;
    build->method->relocate(&build->plan, solution, build->image->size - build->root.bodies_at);
    return kl_blob_write(build->image, build->root.directory_at + part * entry_bytes, solution, entry_bytes) &&
           kl_blob_append(build->image, (uint8_t *)solution + entry_bytes, size - entry_bytes);
}

static bool solve_part(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)worker;
    parts_build *build = context;
    uint8_t *solution;
    const size_t size = build->method->solve(&build->plan, part, work, &solution);
    return size ? kl_sequence(&build->sequencer, part->index, solution, size) : kl_fail_crowded(build->image->job);
}

bool kl_assemble_parts(const kl_assembly *assembly, const kl_part_method *method, const void *design) {
    kl_set *set = assembly->set;
    kl_blob *image = assembly->image;
    parts_build build = {.method = method, .image = image};
    kl_parts_plan *plan = &build.plan;
    *plan = (kl_parts_plan){
        set->keys,       assembly->cell, set->job->options.is_mutable, assembly->is_distinct, .isa = set->job->isa,
        .design = design};
    method->plan(plan);
    build.root = (kl_parts_root){.part_bits = plan->part_bits, .parameter = plan->parameter};
    kl_arena measure = {0};
    method->solve(plan, &(kl_part){.shape = set->shape}, &measure, NULL);
    const uint64_t directory_bytes = (plan->entry_bytes << plan->part_bits) + KL_PARTS_PADDING;
    if (!kl_blob_expect(image, directory_bytes + plan->likely_bytes + 512) ||
        !kl_blob_extend(image, directory_bytes, &build.root.directory_at) ||
        !kl_blob_extend(image, 0, &build.root.bodies_at))
        return false;
    kl_sequencer_init(&build.sequencer, set->job, append_part, &build);
    const bool ok =
        kl_visit_parts(set, (kl_visit){plan->part_bits, measure.used, solve_part, &build, &build.sequencer});
    kl_sequencer_free(&build.sequencer);
    build.root.body_bytes = image->size - build.root.bodies_at;
    static const uint8_t padding[KL_PARTS_PADDING];
    return ok && kl_blob_append(image, padding, sizeof padding) &&
           kl_write_root(assembly, &build.root, sizeof build.root);
}
