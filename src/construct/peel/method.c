// Planning and opening a `peel`; see peel.h.
#include "read/peel.h"

// Parts of half this size still need under 1.16 cells per key.
enum { MOST_PART_KEYS = 1 << 20 };

// 16 * log2(x), to within 2 below.
static uint64_t sixteenths_of_log(uint64_t x) {
    const unsigned whole = kl_bit_width(x / 2);
    return 16 * whole + (x * 16 >> whole) % 16;
}

// Graf and Lemire's rules, in integers: segments of 2^(log(n) / log(3.33) + 2.25) cells, and
// 0.875 + 0.25 log(10^6) / log(n) cells per key, but at least 1.125.
static void plan_peel(kl_parts_plan *plan) {
    plan->part_bits = kl_part_bits(plan->keys, MOST_PART_KEYS);
    const uint64_t segment_bits = (sixteenths_of_log(plan->keys >> plan->part_bits) * 36 + 2200) / 1000;
    plan->parameter = kl_clamp(segment_bits, KL_PEEL_LEAST_SEGMENT_BITS, KL_PEEL_MOST_SEGMENT_BITS);
    plan->entry_bytes = sizeof(kl_peel_entry);
    plan->likely_bytes =
        kl_packed_bytes(plan->keys + plan->keys / 5, plan->cell.bits + KL_PEEL_CHOICE_BITS * plan->is_mutable);
}

// The rules fail often at some sizes, so every second attempt has another segment, or 1% more cells.
uint32_t kl_peel_starts(const kl_parts_plan *plan, uint64_t keys, unsigned attempt) {
    const uint64_t per_thousand =
        kl_max(875 + 79730 / sixteenths_of_log(kl_max(plan->keys >> plan->part_bits, 2)), 1125);
    const uint64_t segments = kl_divide_up(keys * per_thousand / 1000, (uint64_t)1 << plan->parameter);
    return (uint32_t)((kl_max(segments, KL_PEEL_CELLS) - 2 + attempt / 2 * kl_max(segments / 100, 1))
                      << plan->parameter);
}

const kl_part_method kl_peel_method = {plan_peel, kl_solve_peel, kl_put_body_offset};

bool kl_open_peel(kl_reader *reader, const kl_image *image) {
    kl_peel_reader *peel = (kl_peel_reader *)reader;
    kl_parts_view view;
    if (!kl_open_bodies(&view, image) || !kl_open_directory(&view, image, sizeof(kl_peel_entry)) ||
        view.root.parameter < KL_PEEL_LEAST_SEGMENT_BITS || view.root.parameter > KL_PEEL_MOST_SEGMENT_BITS)
        return false;
    peel->format = kl_peel_format(reader->cell, image->is_mutable);
    peel->directory = view.directory;
    peel->bodies = view.bodies;
    peel->parts = (uint64_t)1 << view.root.part_bits;
    peel->segment = (uint64_t)1 << view.root.parameter;
    const unsigned bits = peel->format.bits + (image->is_mutable ? reader->cell.value_bits : 0);
    for (uint64_t part = 0; part < peel->parts; part++) {
        kl_peel_entry entry;
        memcpy(&entry, view.directory + part * sizeof entry, sizeof entry);
        if (!entry.starts || entry.starts % peel->segment || entry.body_at > view.root.body_bytes ||
            kl_packed_bytes(entry.starts + 2 * peel->segment, bits) > view.root.body_bytes - entry.body_at)
            return false;
    }
    reader->find_value = KL_PICK_KERNEL(image->isa, kl_peel_find_value);
    reader->lookups = image->is_mutable ? *KL_PICK_KERNEL(image->isa, kl_peel_mutable_lookups)
                      : bits == 8       ? *KL_PICK_KERNEL(image->isa, kl_peel_byte_lookups)
                                        : *KL_PICK_KERNEL(image->isa, kl_peel_lookups);
    return true;
}
