// What the methods with parts of varying size share. Each part's solution is some directory entries, of one size for
// all parts, and then a body. The file holds all the entries together, and the bodies end to end.
#ifndef KL_READ_PARTS_H
#define KL_READ_PARTS_H

#include "read/reader.h"

// Look-ups read whole vectors, so the directory and the bodies are each followed by this many zeros.
enum { KL_PARTS_PADDING = 64 };

typedef struct kl_parts_root {
    uint64_t part_bits, parameter; // the second means what the method says
    uint64_t directory_at, bodies_at, body_bytes;
} kl_parts_root;

typedef struct kl_parts_view {
    kl_parts_root root;
    const uint8_t *directory, *bodies;
} kl_parts_view;

// Checks the root and the bodies. The directory's size depends on the root, so it comes second.
KL_INLINE bool kl_open_bodies(kl_parts_view *view, const kl_image *image) {
    return kl_read_section(image, image->root, &view->root, sizeof view->root) && view->root.part_bits <= 32 &&
           view->root.body_bytes <= image->size &&
           (view->bodies = kl_section(image, view->root.bodies_at, view->root.body_bytes + KL_PARTS_PADDING));
}

KL_INLINE bool kl_open_directory(kl_parts_view *view, const kl_image *image, uint64_t entry_bytes) {
    view->directory =
        kl_section(image, view->root.directory_at, (entry_bytes << view->root.part_bits) + KL_PARTS_PADDING);
    // Setting a value in a body must not change an entry that has been checked.
    return view->directory && view->directory + (entry_bytes << view->root.part_bits) <= view->bodies;
}

#endif
