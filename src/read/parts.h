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

typedef struct kl_parts_plan {
    uint64_t keys;
    kl_cell_format cell;
    bool is_mutable;
    bool is_distinct; // if not, give up early: the keys may repeat
    kl_isa isa;
    unsigned part_bits;
    uint64_t parameter;
    size_t entry_bytes;    // per part
    uint64_t likely_bytes; // of all the bodies, on the high side
    const void *design;    // what the method has worked out beforehand, if anything
} kl_parts_plan;

typedef struct kl_part_method {
    // Sets the fields from part_bits to likely_bytes.
    void (*plan)(kl_parts_plan *plan);
    // Lays out its work area in `work`, and does no more if that has no block. Returns the solution's size, or 0 if
    // there is none, which means repeats or keys chosen to crowd.
    size_t (*solve)(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution);
    // Points a part's entries at its body, once that has a place among the others.
    void (*relocate)(const kl_parts_plan *plan, uint8_t *entries, uint64_t body_at);
} kl_part_method;

// Relocates an entry that starts with its body's offset.
static inline void kl_put_body_offset(const kl_parts_plan *plan, uint8_t *entry, uint64_t body_at) {
    (void)plan;
    kl_put(entry, body_at);
}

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
