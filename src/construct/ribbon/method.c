// Planning and opening a `ribbon`; see ribbon.h.
#include "read/ribbon_product.h"

const kl_u16x16 kl_ribbon_nibble_tops = {KL_EIGHT(0x8888), KL_EIGHT(0x8888)};
const kl_u16x16 kl_ribbon_nibble_sum = {KL_EIGHT(0x1111), KL_EIGHT(0x1111)};

static void plan_ribbon(kl_parts_plan *plan) {
    plan->part_bits = kl_part_bits(plan->keys, KL_PART_KEYS);
    plan->parameter = kl_max((plan->keys >> plan->part_bits) / KL_RIBBON_SEGMENT_KEYS, 1);
    plan->entry_bytes = plan->parameter * KL_RIBBON_ENTRY_BYTES;
    plan->likely_bytes = kl_packed_bytes(plan->keys + plan->keys / 16, plan->cell.bits);
}

static size_t solve_ribbon(const kl_parts_plan *plan, kl_part *part, kl_arena *work, uint8_t **solution) {
    return KL_PICK_KERNEL(plan->isa, kl_solve_ribbon)(plan, part, work, solution);
}

static void relocate_ribbon(const kl_parts_plan *plan, uint8_t *entries, uint64_t body_at) {
    const uint64_t groups = plan->cell.bits ? body_at / kl_ribbon_group_bytes(plan->cell.bits) : 0;
    for (uint8_t *at = entries; at < entries + plan->entry_bytes; at += KL_RIBBON_ENTRY_BYTES) {
        uint64_t entry = 0;
        memcpy(&entry, at, KL_RIBBON_ENTRY_BYTES);
        entry += groups << 8;
        memcpy(at, &entry, KL_RIBBON_ENTRY_BYTES);
    }
}

const kl_part_method kl_ribbon_method = {plan_ribbon, solve_ribbon, relocate_ribbon};

bool kl_open_ribbon(kl_reader *reader, const kl_image *image) {
    const unsigned bits = reader->cell.bits;
    const uint64_t group_bytes = kl_ribbon_group_bytes(bits);
    kl_parts_view view;
    if (!kl_open_bodies(&view, image) || !view.root.parameter || view.root.parameter > UINT16_MAX ||
        !kl_open_directory(&view, image, view.root.parameter * KL_RIBBON_ENTRY_BYTES) ||
        view.root.body_bytes < KL_RIBBON_SPAN * group_bytes)
        return false;
    ((kl_ribbon_reader *)reader)->ribbon =
        (kl_ribbon){view.directory, view.bodies, view.root.parameter << view.root.part_bits,
                    bits ? view.root.body_bytes / group_bytes - KL_RIBBON_SPAN : 0};
    reader->lookups = bits == 1    ? *KL_PICK_KERNEL(image->isa, kl_ribbon_1_lookups)
                      : bits < 8   ? *KL_PICK_KERNEL(image->isa, kl_ribbon_7_lookups)
                      : bits == 8  ? *KL_PICK_KERNEL(image->isa, kl_ribbon_8_lookups)
                      : bits <= 16 ? *KL_PICK_KERNEL(image->isa, kl_ribbon_16_lookups)
                      : bits <= 32 ? *KL_PICK_KERNEL(image->isa, kl_ribbon_32_lookups)
                                   : *KL_PICK_KERNEL(image->isa, kl_ribbon_wide_lookups);
    return true;
}
