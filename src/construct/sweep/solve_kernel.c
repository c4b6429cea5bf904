// Solving one part of a `sweep`; see sweep.h.
//
// Occupancy is kept as 32 rows of bits, by slot modulo 32, so one load and one rotation test 64 seeds for a key. Among
// the seeds that fit, a bucket takes the one that puts its keys earliest in the slice, which leaves the most room for
// the buckets to come. Small buckets fit almost anywhere, so they wait and fill the gaps.
#include "construct/sweep/costs.h"
#include "construct/sweep/sweep.h"

enum {
    // A part's slots start this far into its first slice, which shares the loss evenly between its two ends.
    MARGIN = 1088,
    SIZES = 16, // larger buckets share the last size's turn
    LONGEST_WAIT = 10,
    // A byte per slice of the largest part, and room for the last window. An odd number of cache lines spreads the
    // rows over the cache's sets.
    ROW_BYTES = 19 * KL_CACHE_LINE,
    COST_SCALES = 3,
    NO_FIT = 0xff00,
};

// How many slices a bucket of each size waits.
static const uint8_t waits[SIZES] = {0, LONGEST_WAIT, 5, 3, 2, 2, 1, 1, 1, 1, 1};

// The cost of a key in each column: 255 * log(1 + 10 * column / 64) / log(11).
static const uint8_t column_costs[64] = {
    0,   15,  29,  41,  52,  61,  70,  79,  86,  93,  100, 106, 112, 118, 123, 128, 133, 138, 142, 147, 151, 155,
    158, 162, 166, 169, 172, 176, 179, 182, 185, 188, 191, 193, 196, 199, 201, 204, 206, 208, 211, 213, 215, 217,
    219, 222, 224, 226, 228, 230, 231, 233, 235, 237, 239, 240, 242, 244, 246, 247, 249, 250, 252, 253,
};

// A bucket's costs add up in 6 bits, so larger buckets count in coarser units. This is the cost of the last column.
static const uint8_t scale_units[COST_SCALES] = {14, 9, 6};
KL_INLINE unsigned scale_of(size_t size) { return (size > 3) + (size > 6); }

typedef struct sweep_work {
    kl_costs (*prices)[64];
    uint8_t *rows, *sizes, *seeds, *cells;
    uint16_t *order;
    uint32_t *cursors;
    uint64_t *turns;     // buckets in the low half, keys in the high half
    uint64_t *positions; // under seed 0, in placing order; then the free slots
} sweep_work;

// Slots are counted from the start of the part's first slice.
typedef struct part_range {
    uint64_t first_bucket, first_slice;
    uint32_t buckets, slices, begin, end;
} part_range;

static sweep_work lay_out(const kl_sweep_plan *plan, kl_arena *arena) {
    const size_t slots = (plan->keys >> plan->part_bits) + 2 * KL_SWEEP_SLICE;
    sweep_work work;
    work.prices = kl_carve(arena, COST_SCALES, sizeof *work.prices);
    work.rows = kl_carve(arena, KL_SWEEP_ROWS, ROW_BYTES);
    work.sizes = kl_carve(arena, plan->part_buckets, 1);
    work.seeds = kl_carve(arena, plan->part_buckets, 1);
    work.order = kl_carve(arena, plan->part_buckets, sizeof *work.order);
    work.cursors = kl_carve(arena, plan->part_buckets, sizeof *work.cursors);
    work.turns = kl_carve(arena, (slots / KL_SWEEP_GRID + LONGEST_WAIT + 1) * SIZES, sizeof *work.turns);
    work.positions = kl_carve(arena, kl_max(slots, kl_part_capacity(plan->keys, plan->part_bits)), sizeof(uint64_t));
    work.cells = kl_carve(arena, kl_packed_bytes(slots, plan->cell.bits) + KL_CELL_PADDING, 1);
    return work;
}

static part_range find_range(const kl_sweep_plan *plan, uint64_t index) {
    const uint64_t first_bucket = index * plan->part_buckets, end_bucket = first_bucket + plan->part_buckets;
    const uint64_t first_slice = kl_sweep_slice(plan->grid, first_bucket);
    const uint64_t slices = kl_sweep_slice(plan->grid, end_bucket) - first_slice;
    const uint64_t end =
        end_bucket == plan->grid.buckets ? plan->keys - first_slice * KL_SWEEP_GRID : slices * KL_SWEEP_GRID + MARGIN;
    return (part_range){first_bucket,         first_slice,        plan->part_buckets,
                        (uint32_t)slices + 1, index ? MARGIN : 0, (uint32_t)end};
}

// ---- Ordering: two counting sorts, the buckets by turn and then the keys by bucket ----

KL_INLINE size_t count_turns(part_range range) { return (size_t)(range.slices + LONGEST_WAIT) * SIZES; }

KL_INLINE bool sort_part(kl_sweep_grid grid, const kl_part *part, unsigned words, part_range range, sweep_work work) {
    const uint64_t *const records = part->records, *const end = records + part->count * words;
    uint8_t *restrict sizes = work.sizes;
    memset(sizes, 0, range.buckets);
    memset(work.turns, 0, count_turns(range) * sizeof *work.turns);
#pragma GCC unroll 4
    for (const uint64_t *record = records; record < end; record += words)
        sizes[kl_mulhi(*record, grid.buckets) - range.first_bucket]++;
    for (uint32_t bucket = 0; bucket < range.buckets; bucket++) {
        const uint64_t slice = kl_sweep_slice(grid, range.first_bucket + bucket) - range.first_slice;
        const uint64_t size = kl_min(sizes[bucket], SIZES - 1), turn = (slice + waits[size]) * SIZES + SIZES - 1 - size;
        work.cursors[bucket] = (uint32_t)turn;
        work.turns[turn] += 1 + ((uint64_t)sizes[bucket] << 32);
    }
    uint64_t sum = 0;
    for (size_t turn = 0; turn < count_turns(range); turn++) {
        sum += work.turns[turn];
        work.turns[turn] = sum - work.turns[turn];
    }
    if (sum >> 32 != part->count) return false; // a size has wrapped around
    for (uint32_t bucket = 0; bucket < range.buckets; bucket++) {
        uint64_t *next = work.turns + work.cursors[bucket];
        work.order[(uint32_t)*next] = (uint16_t)bucket;
        work.cursors[bucket] = (uint32_t)(*next >> 32);
        *next += 1 + ((uint64_t)sizes[bucket] << 32);
    }
#pragma GCC unroll 4
    for (const uint64_t *record = records; record < end; record += words)
        work.positions[work.cursors[kl_mulhi(*record, grid.buckets) - range.first_bucket]++] =
            (*record | 63) * KL_GOLDEN;
    return true;
}

// Whether many of the first keys in placing order have an equal close by, in their own bucket. Such buckets fit
// nowhere, and finding that out takes several times as long as placing one.
static bool has_many_repeats(const uint64_t *positions, size_t count) {
    enum { SAMPLE = 1024, REACH = 4, MANY = 8 };
    size_t repeats = 0;
    for (size_t i = REACH; i < kl_min(count, SAMPLE); i++)
        for (size_t back = 1; back <= REACH; back++) repeats += positions[i] == positions[i - back];
    return repeats >= MANY;
}

// ---- Placing ----

typedef struct bucket_view {
    const uint64_t *positions;
    size_t size;
    uint8_t *window; // the slice's first byte in row 0
    const kl_costs *prices;
} bucket_view;

KL_INLINE unsigned slot_in_layout(uint64_t position, unsigned layout) {
    return (unsigned)(position >> (64 - KL_SWEEP_SLICE_BITS * (layout + 1))) % KL_SWEEP_SLICE;
}

// Returns a choice: the cost, the layout in bits 8 and 9, and the lane; or at least NO_FIT.
KL_INLINE unsigned choose_seed(bucket_view bucket, unsigned banned_layouts) {
    uint64_t taken[KL_SWEEP_LAYOUTS] = {0, 0, 0, (uint64_t)1 << KL_SWEEP_BUMPED % 64};
    kl_costs costs[KL_SWEEP_LAYOUTS], least = kl_equal_costs(255);
    for (unsigned layout = 0; layout < KL_SWEEP_LAYOUTS; layout++)
        costs[layout] = kl_equal_costs((uint8_t)(banned_layouts >> layout & 1 ? 255 : layout));
#pragma GCC unroll 8
    for (size_t i = 0; i < bucket.size; i++)
#pragma GCC unroll 4
        for (unsigned layout = 0; layout < KL_SWEEP_LAYOUTS; layout++) {
            const size_t slot = slot_in_layout(bucket.positions[i], layout), column = slot / KL_SWEEP_ROWS;
            taken[layout] |=
                kl_rotate_right(kl_load(bucket.window + slot % KL_SWEEP_ROWS * ROW_BYTES), (unsigned)column);
            costs[layout] = kl_add_costs(costs[layout], bucket.prices[column]);
        }
#pragma GCC unroll 4
    for (unsigned layout = 0; layout < KL_SWEEP_LAYOUTS; layout++)
        least = kl_lower_costs(least, costs[layout], taken[layout]);
    return kl_least_cost(least);
}

KL_INLINE unsigned layout_of(unsigned choice) { return choice >> 8 & 3; }

// Flips the slots of a choice, and tells whether all were free and different.
KL_INLINE bool flip_slots(bucket_view bucket, unsigned choice) {
    uint64_t clash = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < bucket.size; i++) {
        const size_t slot = slot_in_layout(bucket.positions[i], layout_of(choice));
        const uint64_t bit = (uint64_t)1 << (slot / KL_SWEEP_ROWS + kl_rotation_of(choice % 64)) % 64;
        uint8_t *row = bucket.window + slot % KL_SWEEP_ROWS * ROW_BYTES;
        clash |= kl_load(row) & bit;
        kl_put(row, kl_load(row) ^ bit);
    }
    return !clash;
}

// After a clash. If a fresh choice clashes too, two of the bucket's keys share a slot in every rotation of that layout.
static KL_NOINLINE unsigned choose_again(const uint64_t *positions, size_t size, uint8_t *window,
                                         const kl_costs *prices, unsigned choice) {
    const bucket_view bucket = {positions, size, window, prices};
    for (unsigned banned_layouts = 0;; banned_layouts |= 1u << layout_of(choice)) {
        flip_slots(bucket, choice);
        choice = choose_seed(bucket, banned_layouts);
        if (choice >= NO_FIT || flip_slots(bucket, choice)) return choice;
    }
}

KL_INLINE uint8_t commit_choice(bucket_view bucket, unsigned choice) {
    if (KL_LIKELY(choice < NO_FIT) && KL_UNLIKELY(!flip_slots(bucket, choice)))
        choice = choose_again(bucket.positions, bucket.size, bucket.window, bucket.prices, choice);
    return KL_UNLIKELY(choice >= NO_FIT) ? KL_SWEEP_BUMPED
                                         : (uint8_t)(64 * layout_of(choice) + kl_rotation_of(choice % 64));
}

// Places buckets of one size and slice. Each chooses before its predecessor commits, so the two overlap in the CPU.
// A choice that still fits is the one that it would have made afterwards.
KL_INLINE void place_run(const sweep_work *work, const uint64_t *positions, size_t size, uint8_t *window,
                         const uint16_t *order, size_t count) {
    bucket_view bucket = {positions, size, window, work->prices[scale_of(size)]};
    uint8_t *const seeds = work->seeds;
    unsigned choice = choose_seed(bucket, 0);
    for (size_t i = 0; i + 1 < count; i++) {
        bucket_view next = bucket;
        next.positions += size;
        const unsigned next_choice = choose_seed(next, 0);
        seeds[order[i]] = commit_choice(bucket, choice);
        bucket = next;
        choice = next_choice;
    }
    seeds[order[count - 1]] = commit_choice(bucket, choice);
}

static KL_NOINLINE void place_buckets(part_range range, const sweep_work *work) {
    uint64_t done = 0;
    memset(work->seeds, 0, range.buckets);
    for (size_t turn = 0; turn < count_turns(range); done = work->turns[turn++]) {
        const size_t count = (uint32_t)(work->turns[turn] - done), size = SIZES - 1 - turn % SIZES;
        if (!count) continue;
        const uint64_t *positions = work->positions + (done >> 32);
        const uint16_t *order = work->order + (uint32_t)done;
        uint8_t *window = work->rows + turn / SIZES - waits[size];
        switch (size) { // constant sizes unroll
        case 0: break;
        case 1: place_run(work, positions, 1, window, order, count); break;
        case 2: place_run(work, positions, 2, window, order, count); break;
        case 3: place_run(work, positions, 3, window, order, count); break;
        case 4: place_run(work, positions, 4, window, order, count); break;
        case 5: place_run(work, positions, 5, window, order, count); break;
        case 6: place_run(work, positions, 6, window, order, count); break;
        case 7: place_run(work, positions, 7, window, order, count); break;
        default:
            for (size_t i = 0; i < count; positions += work->sizes[order[i++]])
                place_run(work, positions, work->sizes[order[i]], window, order + i, 1);
        }
    }
}

static void prepare(part_range range, const sweep_work *work) {
    for (unsigned scale = 0; scale < COST_SCALES; scale++) {
        uint8_t costs[64];
        for (unsigned column = 0; column < 64; column++)
            costs[column] = (uint8_t)((column_costs[column] * scale_units[scale] + 127) / 255 * KL_SWEEP_LAYOUTS);
        for (unsigned column = 0; column < 64; column++)
            for (unsigned lane = 0; lane < 64; lane++)
                ((uint8_t *)&work->prices[scale][column])[lane] = costs[(column + kl_rotation_of(lane)) % 64];
    }
    for (unsigned row = 0; row < KL_SWEEP_ROWS; row++) { // the slots of other parts count as taken
        uint8_t *bits = work->rows + (size_t)row * ROW_BYTES;
        const unsigned begin = range.begin / KL_SWEEP_ROWS, end = (range.end + KL_SWEEP_ROWS - 1 - row) / KL_SWEEP_ROWS;
        memset(bits, 0, end / 8);
        memset(bits + end / 8, 0xff, 16);
        bits[end / 8] = (uint8_t)(0xff << end % 8);
        kl_put(bits, kl_load(bits) | kl_low_mask(begin));
    }
}

// ---- Results ----

static size_t list_free_slots(part_range range, const uint8_t *rows, uint64_t *slots) {
    size_t count = 0;
    for (size_t word = 0; word * KL_SWEEP_SLICE < range.end; word++) {
        uint32_t free_rows[64] = {0};
        uint64_t free_columns = 0;
        for (size_t row = 0; row < KL_SWEEP_ROWS; row++) {
            uint64_t columns = ~kl_load_word(rows + row * ROW_BYTES, word);
            for (free_columns |= columns; columns; columns &= columns - 1)
                free_rows[kl_lowest_one(columns)] |= 1u << row;
        }
        for (; free_columns; free_columns &= free_columns - 1) {
            const size_t column = kl_lowest_one(free_columns);
            for (uint32_t left = free_rows[column]; left; left &= left - 1)
                slots[count++] =
                    range.first_slice * KL_SWEEP_GRID + (word * 64 + column) * KL_SWEEP_ROWS + kl_lowest_one(left);
        }
    }
    return count;
}

// Fills the placed keys' cells, and moves the bumped records to the front. Returns their number.
KL_INLINE size_t settle(const kl_sweep_plan *plan, kl_part *part, part_range range, const sweep_work *work,
                        bool has_cells) {
    const kl_sweep_grid grid = plan->grid;
    const kl_cell_format format = plan->cell;
    const kl_shape shape = part->shape;
    const uint64_t first_slot = range.first_slice * KL_SWEEP_GRID + range.begin, salt = kl_sweep_salt(plan->level);
    const uint8_t *const seeds = work->seeds;
    uint8_t *const cells = work->cells;
    const bool is_remixed = plan->level > 0;
    uint64_t *bumped = part->records;
    for (const uint64_t *record = bumped, *end = record + part->count * shape.words; record < end;
         record += shape.words) {
        const uint64_t hash = *record, bucket = kl_mulhi(hash, grid.buckets);
        const unsigned seed = seeds[bucket - range.first_bucket];
        if (!has_cells && KL_LIKELY(seed != KL_SWEEP_BUMPED)) continue;
        kl_signature signature = kl_record_signature(record, shape);
        if (is_remixed) signature = kl_unremix(signature, salt);
        if (KL_LIKELY(seed != KL_SWEEP_BUMPED)) {
            kl_flip_cell(&format, cells, kl_sweep_slot(grid, hash, bucket, seed) - first_slot,
                         kl_make_cell(&format, signature, kl_record_value(record, shape)));
        } else {
            kl_copy_record(bumped, record, shape.words);
            *bumped = signature.high;
            bumped += shape.words;
        }
    }
    return (size_t)(bumped - part->records) / shape.words;
}

bool KL_KERNEL(kl_solve_sweep)(const kl_sweep_plan *plan, kl_part *part, kl_arena *arena, kl_sweep_solution *solution) {
    const sweep_work work = lay_out(plan, arena);
    if (!arena->block) return false;
    const part_range range = find_range(plan, part->index);
    if (!sort_part(plan->grid, part, part->shape.words, range, work)) return false;
    if (plan->may_repeat && has_many_repeats(work.positions, part->count)) return false;
    prepare(range, &work);
    place_buckets(range, &work);
    const uint64_t slots = range.end - range.begin;
    memset(work.cells, 0, kl_packed_bytes(slots, plan->cell.bits) + KL_CELL_PADDING);
    *solution = (kl_sweep_solution){
        .seeds = work.seeds,
        .first_slot = range.first_slice * KL_SWEEP_GRID + range.begin,
        .slots = slots,
        .cells = work.cells,
        .free_slots = work.positions,
        .free_count = list_free_slots(range, work.rows, work.positions),
        .bumped = part->records,
        .bumped_count =
            plan->cell.bits ? settle(plan, part, range, &work, true) : settle(plan, part, range, &work, false),
    };
    return solution->bumped_count <= part->count / 4;
}
