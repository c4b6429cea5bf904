// Methods `sweep` and `slots`, after PHast (Beling and Sanders, 2025) and PHastR (Vigna, 2026).
//
// Keys fall into buckets of about four, and each bucket owns a slice of 2,048 slots that overlaps its neighbours'.
// A one-byte seed picks one of four layouts of the bucket's keys in the slice, and one of 64 rotations of that layout.
// A bucket that fits nowhere is bumped to a smaller level, whose results index a list of this level's free slots.
// The last level, the tail, has spare room and bumps nothing. `slots` adds one cell per slot.
#ifndef KL_READ_SWEEP_H
#define KL_READ_SWEEP_H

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
extern const uint64_t kl_sweep_multipliers[256] KL_HIDDEN;

// The top 6 bits are the key's column and the next ones its row. Setting the low bits makes the first factor -1 modulo
// 64, so the rotation adds to the column and a look-up needs just one multiplication once the seed has arrived.
KL_INLINE uint64_t kl_sweep_position(uint64_t hash, unsigned seed) { return (hash | 63) * kl_sweep_multipliers[seed]; }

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
    return (kl_sweep_grid){buckets, (uint64_t)(((kl_u128)slices << 64) / kl_max(buckets, 1))};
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
    kl_sweep_level level[KL_SWEEP_MOST_LEVELS];
    kl_tail tail;
} kl_sweep_reader;

kl_open_fn kl_open_sweep;

KL_DECLARE_KERNEL(const kl_lookups, kl_sweep_lookups);         // an mphf with no check
KL_DECLARE_KERNEL(const kl_lookups, kl_sweep_tail_lookups);    // the same, with only a tail
KL_DECLARE_KERNEL(const kl_lookups, kl_sweep_checked_lookups); // an mphf with cells
KL_DECLARE_KERNEL(const kl_lookups, kl_slots_tail_lookups);
KL_DECLARE_KERNEL(const kl_lookups, kl_slots_narrow_lookups);    // cells that one load reads
KL_DECLARE_KERNEL(const kl_lookups, kl_slots_unchecked_lookups); // the same, with no check
KL_DECLARE_KERNEL(const kl_lookups, kl_slots_wide_lookups);
KL_DECLARE_KERNEL(kl_find_value_fn, kl_slots_find_value);

// ---- Solving ----

typedef struct kl_sweep_plan {
    uint64_t keys;
    unsigned level, part_bits;
    uint32_t part_buckets;
    kl_sweep_grid grid;
    kl_cell_format cell;
    bool may_repeat; // so give up early if keys seem to
} kl_sweep_plan;

// For more than KL_SWEEP_TAIL_KEYS keys.
kl_sweep_plan kl_plan_sweep(uint64_t keys, unsigned level, kl_cell_format cell);

// Points into the work area, and into the part's own records for the bumped ones.
typedef struct kl_sweep_solution {
    uint8_t *seeds;
    uint64_t first_slot, slots; // the part's own range, which starts on a byte of cells
    uint8_t *cells;
    uint64_t *free_slots; // ascending
    size_t free_count;
    uint64_t *bumped; // with their original signatures
    size_t bumped_count;
} kl_sweep_solution;

// A solver lays out its work area in `work`. Given an arena with no block, it does only that.
// It returns false if too many keys are bumped, which means repeats or keys chosen to crowd.
typedef bool kl_solve_sweep_fn(const kl_sweep_plan *plan, kl_part *part, kl_arena *work, kl_sweep_solution *solution);
KL_DECLARE_KERNEL(kl_solve_sweep_fn, kl_solve_sweep);

// Solves the tail, for 1 to KL_SWEEP_TAIL_KEYS records, in the manner of a solver. Fills in the root's tail fields
// but for tail_at.
bool kl_solve_tail(const kl_part *part, unsigned attempts, kl_arena *work, kl_tail *tail, kl_sweep_root *root);

#endif
