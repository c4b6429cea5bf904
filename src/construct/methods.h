// The registry of the methods that can be built. Each has a folder here, and a reader in src/read/.
#ifndef KL_CONSTRUCT_METHODS_H
#define KL_CONSTRUCT_METHODS_H

#include "construct/assemble.h"
#include "construct/solver.h"

// How a method learns that keys repeat.
typedef enum kl_repeat_check {
    KL_SOLVER_NOTICES,    // it gets stuck on them, so the first attempt may assume that there are none
    KL_GATHERING_NOTICES, // the solver would not, so each part is checked as it is gathered
    KL_COUNTS_FIRST,      // the distinct keys are counted before the first attempt
} kl_repeat_check;

typedef struct kl_method {
    // The schedule: it solves the set, appends its sections to the image, and ends with kl_write_root.
    bool (*assemble)(const kl_assembly *assembly);
    kl_plan_fn *plan; // for the parts that a cluster's shares solve; NULL if the method builds on one machine only
    kl_repeat_check repeats;
    bool streams; // it reads the records in no order, level by level, and so needs no store of them
} kl_method;

// NULL for `auto`.
const kl_method *kl_method_of(keyless_method method);

// The schedule of the methods whose parts vary in size: it solves each by the method's plan, and appends them in order.
bool kl_assemble_parts(const kl_assembly *assembly);

#endif
