// From the records that have come in to the bytes of a table.
#ifndef KL_CONSTRUCT_ASSEMBLE_H
#define KL_CONSTRUCT_ASSEMBLE_H

#include "construct/design.h"

typedef struct kl_assembly {
    kl_set *set;
    const kl_design *design;
    kl_blob *image;
    kl_header *header;
} kl_assembly;

// Ends the first pass, then designs, solves and writes the whole file.
bool kl_assemble(void *context, keyless_builder *builder, kl_blob *image);
bool kl_write_table(keyless_builder *builder, kl_set *set, const kl_design *design, kl_blob *image);

// An image starts with a header, which kl_seal_image completes and writes again before it appends the checksum.
kl_header kl_make_header(const keyless_options *options, keyless_method method, uint64_t keys, kl_cell_format cell);
bool kl_seal_image(kl_blob *image, kl_header *header);

// Appends the descriptor that the method opens first.
bool kl_write_root(const kl_assembly *assembly, const void *root, size_t size);

#endif
