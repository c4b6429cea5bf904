// Methods `sweep` and `slots`, after PHast (Beling and Sanders, 2025) and PHastR (Vigna, 2026).
//
// Keys fall into buckets of about four, and each bucket owns a slice of 2,048 slots that overlaps its neighbours'.
// A one-byte seed picks one of four layouts of the bucket's keys in the slice, and one of 64 rotations of that layout.
// A bucket that fits nowhere is bumped to a smaller level, whose results index a list of this level's free slots.
// The last level, the tail, has spare room and bumps nothing. `slots` adds one cell per slot.
#ifndef KL_READ_SWEEP_LAYOUT_H
#define KL_READ_SWEEP_LAYOUT_H

#include "read/elias_fano.h"
#include "read/reader.h"

enum {
    KL_SWEEP_ROWS = 32, // a slice is 64 columns of 32 slots
    KL_SWEEP_SLICE = 64 * KL_SWEEP_ROWS,
    KL_SWEEP_SLICE_BITS = 11,
    KL_SWEEP_GRID = 256, // slices start on multiples of this
    KL_SWEEP_LAYOUTS = 4,
    KL_SWEEP_BUMPED = 255,
    KL_SWEEP_TAIL_KEYS = 16384, // with fewer keys, the two ends of a sliding level waste more than a tail does
    KL_SWEEP_MOST_LEVELS = 16,
};

// ---- From a signature to a slot ----

// Seed 64 * layout + rotation has the multiplier (KL_GOLDEN << 11 * layout) - (rotation << 58).
#define KL_SEED(layout, rotation) ((KL_GOLDEN << KL_SWEEP_SLICE_BITS * (layout)) - ((uint64_t)(rotation) << 58))
#define KL_SEEDS_4(layout, from)                                                                                       \
    KL_SEED(layout, from), KL_SEED(layout, (from) + 1), KL_SEED(layout, (from) + 2), KL_SEED(layout, (from) + 3)
#define KL_SEEDS_16(layout, from)                                                                                      \
    KL_SEEDS_4(layout, from), KL_SEEDS_4(layout, (from) + 4), KL_SEEDS_4(layout, (from) + 8),                          \
        KL_SEEDS_4(layout, (from) + 12)
#define KL_SEEDS_64(layout)                                                                                            \
    KL_SEEDS_16(layout, 0), KL_SEEDS_16(layout, 16), KL_SEEDS_16(layout, 32), KL_SEEDS_16(layout, 48)

KL_INLINE uint64_t kl_sweep_multiplier(unsigned seed) {
    static const uint64_t multipliers[256] = {KL_SEEDS_64(0), KL_SEEDS_64(1), KL_SEEDS_64(2), KL_SEEDS_64(3)};
    return KL_SMALL ? KL_SEED(seed / 64, seed % 64) : multipliers[seed];
}

// The top 6 bits are the key's column and the next ones its row. Setting the low bits makes the first factor -1 modulo
// 64, so the rotation adds to the column and a look-up needs just one multiplication once the seed has arrived.
KL_INLINE uint64_t kl_sweep_position(uint64_t hash, unsigned seed) { return (hash | 63) * kl_sweep_multiplier(seed); }

KL_INLINE uint64_t kl_sweep_offset(uint64_t hash, unsigned seed) {
    return kl_sweep_position(hash, seed) >> (64 - KL_SWEEP_SLICE_BITS);
}

typedef struct kl_sweep_grid {
    uint64_t buckets;
    uint64_t slices_per_bucket; // times 2^64
} kl_sweep_grid;

// The last slice ends inside the level, so no slot needs clamping. Needs more buckets than slices.
KL_INLINE kl_sweep_grid kl_make_sweep_grid(uint64_t keys, uint64_t buckets) {
    const uint64_t slices = (keys - KL_SWEEP_SLICE) / KL_SWEEP_GRID + 1;
    // Long division, a bit at a time, spares small programs the library routine for 128 bits.
    uint64_t quotient = 0, rest = slices;
    for (int bit = 0; bit < 64; bit++) {
        const bool fits = rest >= buckets - rest;
        rest = 2 * rest - (fits ? buckets : 0);
        quotient = 2 * quotient + fits;
    }
    return (kl_sweep_grid){buckets, quotient};
}

KL_INLINE uint64_t kl_sweep_slice(kl_sweep_grid grid, uint64_t bucket) {
    return kl_mulhi(bucket, grid.slices_per_bucket);
}

KL_INLINE uint64_t kl_sweep_slot(kl_sweep_grid grid, uint64_t hash, uint64_t bucket, unsigned seed) {
    return kl_sweep_slice(grid, bucket) * KL_SWEEP_GRID + kl_sweep_offset(hash, seed);
}

// Level 0 hashes by the signature's high half. The others remix the signature with this, and so does the tail.
KL_INLINE uint64_t kl_sweep_salt(unsigned level) { return kl_salt(level); }
KL_INLINE uint64_t kl_tail_salt(uint64_t attempt) { return kl_salt(KL_SWEEP_MOST_LEVELS + attempt); }

// ---- The tail: one slice of any number of rows. A key's number is its rank among the occupied slots. ----

// Its bytes are a word per row, a 16-bit count of the keys in the rows before each, and the seeds.
typedef struct kl_tail {
    uint64_t keys, buckets, rows, salt;
    const uint8_t *bytes;
} kl_tail;

KL_INLINE uint64_t kl_tail_ranks_at(const kl_tail *tail) { return tail->rows * 8; }
KL_INLINE uint64_t kl_tail_seeds_at(const kl_tail *tail) { return tail->rows * 10; }
KL_INLINE uint64_t kl_tail_bytes(const kl_tail *tail) { return kl_tail_seeds_at(tail) + tail->buckets; }
KL_INLINE uint64_t kl_tail_row(const kl_tail *tail, uint64_t position) { return kl_mulhi(position << 6, tail->rows); }

KL_INLINE uint64_t kl_tail_index(const kl_tail *tail, kl_signature signature) {
    const uint64_t hash = kl_remix(signature, tail->salt);
    const unsigned seed = tail->bytes[kl_tail_seeds_at(tail) + kl_mulhi(hash, tail->buckets)];
    const uint64_t position = kl_sweep_position(hash, seed), row = kl_tail_row(tail, position);
    uint16_t rank;
    memcpy(&rank, tail->bytes + kl_tail_ranks_at(tail) + 2 * row, sizeof rank);
    const uint64_t before = kl_load_word(tail->bytes, row) & kl_low_mask((unsigned)(position >> 58));
    return kl_min(rank + kl_count_ones(before), tail->keys - 1);
}

// ---- In the file ----

// Followed by `levels` of kl_sweep_level_entry.
typedef struct kl_sweep_root {
    uint64_t levels, cells_at;
    uint64_t tail_keys, tail_buckets, tail_rows, tail_attempt, tail_at;
} kl_sweep_root;

typedef struct kl_sweep_level_entry {
    uint64_t keys, buckets, seeds_at, free_slots_at;
} kl_sweep_level_entry;

typedef struct kl_sweep_level {
    kl_sweep_grid grid;
    const uint8_t *seeds;
    uint64_t salt;
    kl_list free_slots;
} kl_sweep_level;

typedef struct kl_sweep_reader {
    kl_reader base;
    const uint8_t *cells;
    unsigned levels;
    bool has_rows;
    kl_sweep_level level[KL_SWEEP_MOST_LEVELS];
    kl_tail tail;
} kl_sweep_reader;

// ---- Opening ----

static inline bool kl_open_level(kl_sweep_level *level, const kl_image *image, kl_sweep_level_entry entry,
                                 uint64_t bumped) {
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

static inline bool kl_open_tail(kl_tail *tail, const kl_image *image, const kl_sweep_root *root) {
    *tail = (kl_tail){root->tail_keys, root->tail_buckets, root->tail_rows, kl_tail_salt(root->tail_attempt), NULL};
    if (!tail->keys || !tail->buckets || !tail->rows || tail->buckets > image->size || tail->rows > image->size)
        return false;
    tail->bytes = kl_section(image, root->tail_at, kl_tail_bytes(tail));
    return tail->bytes != NULL;
}

static inline bool kl_open_levels(kl_reader *reader, const kl_image *image) {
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
        if (!kl_open_level(&sweep->level[i], image, entries[i],
                           i + 1 < root.levels ? entries[i + 1].keys : root.tail_keys))
            return false;
    }
    if (root.levels && entries[0].buckets > 8 * KL_MIB) // fewer seeds stay in the cache
        reader->first_read = (kl_spread){sweep->level[0].seeds, sweep->level[0].grid.buckets};
    sweep->cells = kl_section(image, root.cells_at, kl_packed_bytes(reader->keys, reader->cell.bits) + KL_CELL_PADDING);
    return sweep->cells && kl_open_tail(&sweep->tail, image, &root);
}

// ---- A key's slot ----

KL_INLINE const kl_sweep_reader *kl_as_sweep(const kl_reader *reader) { return (const kl_sweep_reader *)reader; }

// A key's number among those that the level before this one bumped.
static inline uint64_t kl_deeper_index(const kl_sweep_reader *sweep, unsigned first, kl_signature signature) {
    unsigned depth = first;
    uint64_t index;
    for (;; depth++) {
        if (depth == sweep->levels) {
            index = kl_tail_index(&sweep->tail, signature);
            break;
        }
        const kl_sweep_level *level = &sweep->level[depth];
        const uint64_t hash = kl_remix(signature, level->salt), bucket = kl_mulhi(hash, level->grid.buckets);
        if (level->seeds[bucket] != KL_SWEEP_BUMPED) {
            index = kl_sweep_slot(level->grid, hash, bucket, level->seeds[bucket]);
            break;
        }
    }
    while (depth > first) index = kl_list_at(&sweep->level[--depth].free_slots, index);
    return index;
}

KL_RARE uint64_t kl_bumped_slot(const kl_sweep_reader *sweep, kl_signature signature) {
    return kl_list_at(&sweep->level[0].free_slots, kl_deeper_index(sweep, 1, signature));
}

KL_INLINE uint64_t kl_sliding_slot(const kl_sweep_reader *sweep, kl_signature signature) {
    const kl_sweep_level *level = &sweep->level[0];
    const uint64_t bucket = kl_mulhi(signature.high, level->grid.buckets);
    const unsigned seed = level->seeds[bucket];
    if (KL_UNLIKELY(seed == KL_SWEEP_BUMPED)) return kl_bumped_slot(sweep, signature);
    return kl_sweep_slot(level->grid, signature.high, bucket, seed);
}

KL_INLINE uint64_t kl_find_slot(const kl_sweep_reader *sweep, kl_signature signature) {
    return KL_LIKELY(sweep->levels) ? kl_sliding_slot(sweep, signature) : kl_tail_index(&sweep->tail, signature);
}

#endif
