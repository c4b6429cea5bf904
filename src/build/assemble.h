// From the records that have come in to the bytes of a table.
#ifndef KL_ASSEMBLE_H
#define KL_ASSEMBLE_H

#include "build/visit.h"
#include "methods/entropy.h"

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
bool kl_assemble_bbhash(const kl_assembly *assembly);
bool kl_assemble_parts(const kl_assembly *assembly, const kl_part_method *method, const void *design);
bool kl_assemble_cascade(const kl_assembly *assembly);
bool kl_assemble_entropy(const kl_assembly *assembly, kl_entropy_code *code);

// Designs the code for `entropy`, which also tells how small that table would be.
bool kl_sample_values(kl_set *set, kl_cell_format cell, kl_entropy_code *code);

// The method that was asked for, or the one that `auto` picks; and its code, if it is `entropy`.
bool kl_choose_method(kl_set *set, kl_cell_format cell, keyless_method *method, kl_entropy_code *code);

// An image starts with a header, which kl_seal_image completes and writes again before it appends the checksum.
kl_header kl_make_header(const keyless_options *options, keyless_method method, uint64_t keys, kl_cell_format cell);
bool kl_seal_image(kl_blob *image, kl_header *header);

// Appends the descriptor that the method opens first.
bool kl_write_root(const kl_assembly *assembly, const void *root, size_t size);

#endif
