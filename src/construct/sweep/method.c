// Planning and opening a `sweep`; see sweep.h.
#include "read/sweep.h"

#define SEED(layout, rotation) ((KL_GOLDEN << KL_SWEEP_SLICE_BITS * (layout)) - ((uint64_t)(rotation) << 58))
#define SEEDS_4(layout, from)                                                                                          \
    SEED(layout, from), SEED(layout, (from) + 1), SEED(layout, (from) + 2), SEED(layout, (from) + 3)
#define SEEDS_16(layout, from)                                                                                         \
    SEEDS_4(layout, from), SEEDS_4(layout, (from) + 4), SEEDS_4(layout, (from) + 8), SEEDS_4(layout, (from) + 12)
#define SEEDS_64(layout) SEEDS_16(layout, 0), SEEDS_16(layout, 16), SEEDS_16(layout, 32), SEEDS_16(layout, 48)

const uint64_t kl_sweep_multipliers[256] = {SEEDS_64(0), SEEDS_64(1), SEEDS_64(2), SEEDS_64(3)};

// More keys per bucket save seeds but bump more keys, whose look-ups are slow.
enum { KEYS_PER_100_BUCKETS = 428, MOST_PART_BUCKETS = 1 << 16 };

kl_sweep_plan kl_plan_sweep(uint64_t keys, unsigned level, kl_cell_format cell) {
    const uint64_t buckets = keys * 100 / KEYS_PER_100_BUCKETS;
    const unsigned part_bits = kl_part_bits(buckets, MOST_PART_BUCKETS);
    const uint64_t part_buckets = buckets >> part_bits;
    return (kl_sweep_plan){
        keys,        level, part_bits, (uint32_t)part_buckets, kl_make_sweep_grid(keys, part_buckets << part_bits),
        .cell = cell};
}

static bool open_level(kl_sweep_level *level, const kl_image *image, kl_sweep_level_entry entry, uint64_t bumped) {
    if (entry.keys < KL_SWEEP_SLICE || entry.buckets <= entry.keys / KL_SWEEP_GRID) return false;
    if (bumped == 0 || bumped > entry.keys) return false;
    const kl_list_layout layout = kl_lay_out_list(bumped, entry.keys);
    const uint8_t *list = kl_section(image, entry.free_slots_at, kl_list_bytes(layout));
    level->seeds = kl_section(image, entry.seeds_at, entry.buckets);
    if (!list || !level->seeds) return false;
    level->grid = kl_make_sweep_grid(entry.keys, entry.buckets);
    level->free_slots = kl_view_list(list, layout, entry.keys);
    return true;
}

static bool open_tail(kl_tail *tail, const kl_image *image, const kl_sweep_root *root) {
    *tail = (kl_tail){root->tail_keys, root->tail_buckets, root->tail_rows, kl_tail_salt(root->tail_attempt), NULL};
    if (!tail->keys || !tail->buckets || !tail->rows || tail->buckets > image->size || tail->rows > image->size)
        return false;
    tail->bytes = kl_section(image, root->tail_at, kl_tail_bytes(tail));
    return tail->bytes != NULL;
}

static const kl_lookups *pick_lookups(const kl_cell_format *cell, bool has_levels, const kl_image *image) {
    const kl_isa isa = image->isa;
    if (image->kind == KEYLESS_MPHF) {
        if (cell->bits) return KL_PICK_KERNEL(isa, kl_sweep_checked_lookups);
        return has_levels ? KL_PICK_KERNEL(isa, kl_sweep_lookups) : KL_PICK_KERNEL(isa, kl_sweep_tail_lookups);
    }
    if (!has_levels) return KL_PICK_KERNEL(isa, kl_slots_tail_lookups);
    if (cell->bits > KL_ONE_LOAD_BITS) return KL_PICK_KERNEL(isa, kl_slots_wide_lookups);
    return cell->check_bits ? KL_PICK_KERNEL(isa, kl_slots_narrow_lookups)
                            : KL_PICK_KERNEL(isa, kl_slots_unchecked_lookups);
}

bool kl_open_sweep(kl_reader *reader, const kl_image *image) {
    kl_sweep_reader *sweep = (kl_sweep_reader *)reader;
    kl_sweep_root root;
    kl_sweep_level_entry entries[KL_SWEEP_MOST_LEVELS];
    if (!kl_read_section(image, image->root, &root, sizeof root) || root.levels > KL_SWEEP_MOST_LEVELS ||
        !kl_read_section(image, image->root + sizeof root, entries, root.levels * sizeof *entries) ||
        (root.levels ? entries[0].keys : root.tail_keys) != reader->keys)
        return false;
    sweep->levels = (unsigned)root.levels;
    for (unsigned i = 0; i < sweep->levels; i++) {
        sweep->level[i].salt = kl_sweep_salt(i);
        if (!open_level(&sweep->level[i], image, entries[i],
                        i + 1 < root.levels ? entries[i + 1].keys : root.tail_keys))
            return false;
    }
    reader->lookups = *pick_lookups(&reader->cell, root.levels > 0, image);
    if (root.levels && entries[0].buckets > 8 * KL_MIB) // fewer seeds stay in the cache
        reader->first_read = (kl_spread){sweep->level[0].seeds, sweep->level[0].grid.buckets};
    reader->find_value = KL_PICK_KERNEL(image->isa, kl_slots_find_value);
    sweep->cells = kl_section(image, root.cells_at, kl_packed_bytes(reader->keys, reader->cell.bits) + KL_CELL_PADDING);
    return sweep->cells && open_tail(&sweep->tail, image, &root);
}
