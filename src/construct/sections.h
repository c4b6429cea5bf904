// Writing a table's named sections, and their directory.
#ifndef KL_CONSTRUCT_SECTIONS_H
#define KL_CONSTRUCT_SECTIONS_H

#include "construct/design.h"
#include "read/view.h"

typedef struct kl_directory {
    uint8_t count;
    kl_directory_entry entries[KL_KNOWN_SECTIONS];
} kl_directory;

// A section is what is appended to the image between these two. `section` is a constant such as KL_ROWS_SECTION.
void kl_begin_section(kl_directory *directory, size_t section, const kl_blob *image);
void kl_end_section(kl_directory *directory, const kl_blob *image);

// Appends the sections that describe the keys, the columns and the metadata, and then the directory.
bool kl_write_descriptions(const keyless_builder *builder, const kl_design *design, kl_blob *image, kl_header *header,
                           kl_directory *directory);

#endif
