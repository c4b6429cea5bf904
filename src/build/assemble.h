// From the records that have come in to the bytes of a table.
#ifndef KL_ASSEMBLE_H
#define KL_ASSEMBLE_H

#include "build/visit.h"
#include "methods/parts.h"

typedef struct kl_assembly {
    kl_set *set;
    bool is_distinct; // a census has been taken, so a solver that is stuck should keep trying
    kl_cell_format cell;
    kl_blob *image;
    kl_header *header;
} kl_assembly;

// Plans, solves and writes the whole file, after the first pass.
bool kl_assemble(keyless_builder *builder, kl_blob *image);

// Each method's schedule: it solves the set's parts, appends its sections to the image, and ends with its root.
bool kl_assemble_sweep(const kl_assembly *assembly);
bool kl_assemble_parts(const kl_assembly *assembly, const kl_part_method *method);

// Appends the descriptor that the method opens first.
bool kl_write_root(const kl_assembly *assembly, const void *root, size_t size);

#endif
