// Solving one part of a `ribbon`; read/ribbon_layout.h has the idea.
//
// Elimination moves along the groups with the equations that have started and have no pivot yet. They are held as
// planes of 16-bit words, a lane each, so one pivot clears its column from all of them in a few vector operations.
// The pivot columns depend only on the set of equations, and so do the random bits in the other columns, so order does
// not matter. Zeros there would make all small tables err on the same keys.
#include "construct/ribbon/solve.h"

enum {
    BINS = 1 << KL_RIBBON_BIN_BITS,
    LANES = 64,
    MOST_VALUE_PLANES = 8,
    // With this many equations waiting in 64 columns, they are dependent with probability 2^-16.
    MOST_WAITING = 48,
    MOST_SEGMENT_GROUPS = 255,
    MOST_SEGMENT_KEYS = 2 * KL_RIBBON_SEGMENT_KEYS + 512,
    // Segments are solved in independent runs of this many, whose pivots stay in the cache.
    RUN_SEGMENTS = 64,
    MOST_RUN_GROUPS = (RUN_SEGMENTS + 2) * KL_RIBBON_SEGMENT_KEYS / KL_RIBBON_GROUP * 3 / 2,
    HOPEFUL_ATTEMPTS = 3,
    MOST_ATTEMPTS = 10,
};

// Planes 0 to 3 are the coefficients from the current group on, and the rest the cell. Empty lanes are 0.
typedef struct waiting_set {
    union {
        kl_u16x16 vectors[LANES / 16];
        uint16_t lanes[LANES + 16];
    } planes[KL_RIBBON_SPAN + MOST_VALUE_PLANES];
    uint64_t occupied;
} waiting_set;

typedef struct ribbon_solver {
    kl_cell_format format;
    kl_shape shape;
    uint64_t segments; // of the whole table
    uint64_t *records; // by segment
    uint32_t *starts;  // of the segments, in `records`
    uint16_t *pivots;  // a word of each plane, for each column of a run
    uint64_t noise_seed;
    uint8_t *solution;
    size_t most_groups, entry_bytes; // of a segment
} ribbon_solver;

typedef struct sorted_segment {
    const uint64_t *records;
    uint16_t starts[BINS + 1], order[MOST_SEGMENT_KEYS];
} sorted_segment;

KL_INLINE unsigned count_value_planes(const kl_cell_format *format) { return (format->bits + 15) / 16; }

// ---- Sorting, by segment and then by bin ----

// Returns the sum of the signatures.
KL_INLINE uint64_t sort_by_segment(const ribbon_solver *solver, const kl_part *part, size_t part_segments,
                                   unsigned words) {
    const uint64_t segments = solver->segments, first = part->index * part_segments;
    const uint64_t *const records = part->records, *const end = records + part->count * words;
    uint64_t *const sorted = solver->records;
    uint32_t *const next = memset(solver->starts, 0, (part_segments + 2) * sizeof *next);
    uint64_t sum = 0;
#pragma GCC unroll 4
    for (const uint64_t *record = records; record < end; record += words) {
        next[kl_mulhi(*record, segments) - first + 2]++;
        sum += *record;
    }
    for (size_t i = 2; i < part_segments + 2; i++) next[i] += next[i - 1];
#pragma GCC unroll 4
    for (const uint64_t *record = records; record < end; record += words) {
        uint64_t *to = sorted + (size_t)next[kl_mulhi(*record, segments) - first + 1]++ * words;
        kl_copy_record(to, record, words);
        __builtin_prefetch(to + 16, 1);
    }
    return sum;
}

static void sort_by_bin(const ribbon_solver *solver, size_t count, sorted_segment *segment) {
    const uint64_t segments = solver->segments, words = solver->shape.words;
    uint16_t bins[MOST_SEGMENT_KEYS], next[BINS] = {0}, total = 0;
    for (size_t i = 0; i < count; i++) next[bins[i] = (uint16_t)kl_ribbon_bin(segment->records[i * words], segments)]++;
    for (size_t bin = 0; bin < BINS; bin++) {
        segment->starts[bin] = total;
        total += next[bin];
        next[bin] = segment->starts[bin];
    }
    segment->starts[BINS] = total;
    for (size_t i = 0; i < count; i++) segment->order[next[bins[i]]++] = (uint16_t)i;
}

// ---- Steering ----

// Where a group's keys end, in the segment's order. `step` is BINS / groups, times 2^20 and rounded down.
KL_INLINE size_t group_end(const sorted_segment *segment, size_t group, uint32_t step) {
    return segment->starts[((group + 1) * step + (1 << 20) - 1) >> 20];
}

KL_INLINE uint32_t bins_per_group(size_t groups) { return (BINS << 20) / (uint32_t)groups; }

// The fewest groups with which the waiting equations never pass `limit`, and few wait at the end; or 0.
static size_t count_groups(const sorted_segment *segment, size_t waiting, size_t limit) {
    for (size_t groups = kl_max((segment->starts[BINS] + waiting) / KL_RIBBON_GROUP, 2) - 1;
         groups <= MOST_SEGMENT_GROUPS; groups++) {
        const uint32_t step = bins_per_group(groups);
        size_t left = waiting, done = 0, most = 0;
        for (size_t group = 0; group < groups; group++) {
            const size_t end = group_end(segment, group, step);
            left += end - done;
            done = end;
            most = kl_max(most, left);
            left = kl_max(left, KL_RIBBON_GROUP) - KL_RIBBON_GROUP;
        }
        if (most <= limit && left <= KL_RIBBON_GROUP) return groups;
    }
    return 0;
}

// ---- Elimination ----

KL_INLINE bool admit(const ribbon_solver *solver, const sorted_segment *segment, size_t from, size_t to,
                     waiting_set *waiting, unsigned value_planes) {
    const kl_cell_format format = solver->format;
    const kl_shape shape = solver->shape;
    uint64_t empty = ~waiting->occupied;
    if (kl_count_ones(empty) < to - from) return false;
    for (size_t i = from; i < to; i++, empty &= empty - 1) {
        const uint64_t *record = segment->records + (size_t)segment->order[i] * shape.words;
        const kl_signature signature = kl_record_signature(record, shape);
        const kl_cell cell = kl_make_cell(&format, signature, kl_record_value(record, shape));
        const unsigned lane = kl_lowest_one(empty);
        const uint64_t coefficients = kl_ribbon_coefficients(signature);
        for (unsigned plane = 0; plane < KL_RIBBON_SPAN; plane++)
            waiting->planes[plane].lanes[lane] = (uint16_t)(coefficients >> 16 * plane);
        kl_u128 bits = cell.check |
                       (value_planes == 1 ? cell.value << format.check_bits : (kl_u128)cell.value << format.check_bits);
        for (unsigned plane = 0; plane < value_planes; plane++, bits >>= 16)
            waiting->planes[KL_RIBBON_SPAN + plane].lanes[lane] = (uint16_t)bits;
    }
    waiting->occupied = ~empty;
    return true;
}

// The byte offset of the first lane that is set, or 64.
KL_INLINE size_t first_hit(kl_u16x16 low, kl_u16x16 high) {
    return kl_lowest_one_or_64(kl_byte_signs((kl_u8x32)low) | (uint64_t)kl_byte_signs((kl_u8x32)high) << 32);
}

// Takes a pivot for each of the group's columns, from the top bit of plane 0, which then shifts left. A pivot cancels
// itself, which frees its lane. With no pivot, the empty lane past the vectors stands in.
KL_INLINE void eliminate_lanes(waiting_set *restrict waiting, uint16_t *restrict pivots, unsigned vectors,
                               unsigned value_planes) {
    const unsigned planes = KL_RIBBON_SPAN + value_planes;
    uint64_t occupied = waiting->occupied;
    kl_u16x16 lead[LANES / 16] = {0}; // plane 0, which is on the critical path, in registers too
    for (unsigned i = 0; i < vectors; i++) lead[i] = waiting->planes[0].vectors[i];
    for (unsigned column = 0; column < KL_RIBBON_GROUP; column++, pivots += planes) {
        kl_u16x16 hits[LANES / 16];
        for (unsigned i = 0; i < LANES / 16; i++) hits[i] = (kl_u16x16)((kl_i16x16)lead[i] >> 15);
        size_t offset = first_hit(hits[0], hits[1]);
        if (vectors > 2 && KL_UNLIKELY(offset == 64)) offset += first_hit(hits[2], hits[3]);
        occupied &= ~((uint64_t)(vectors == 2 || offset / 2 < LANES) << offset / 2 % LANES);
#pragma GCC unroll 5
        for (unsigned plane = 0; plane < planes; plane++) {
            const uint8_t *word = (const uint8_t *)&waiting->planes[plane] + offset;
            const kl_u16x16 pivot = kl_splat_word(word);
            pivots[plane] = *(const volatile uint16_t *)word; // a second load is cheaper than leaving the vector unit
            for (unsigned i = 0; i < vectors; i++) {
                if (plane == 0)
                    waiting->planes[0].vectors[i] = lead[i] = (lead[i] ^ (hits[i] & pivot)) << 1;
                else
                    waiting->planes[plane].vectors[i] ^= hits[i] & pivot;
            }
        }
    }
    for (unsigned i = 0; i < vectors; i++) {
        for (unsigned plane = 1; plane < KL_RIBBON_SPAN; plane++)
            waiting->planes[plane - 1].vectors[i] = waiting->planes[plane].vectors[i];
        waiting->planes[KL_RIBBON_SPAN - 1].vectors[i] = (kl_u16x16){0};
    }
    waiting->occupied = occupied;
}

KL_INLINE void eliminate_group(const ribbon_solver *solver, waiting_set *waiting, size_t group, unsigned value_planes) {
    uint16_t *pivots = solver->pivots + group * KL_RIBBON_GROUP * (KL_RIBBON_SPAN + value_planes);
    if (KL_UNLIKELY(waiting->occupied >> 48))
        eliminate_lanes(waiting, pivots, 4, value_planes);
    else if (waiting->occupied >> 32)
        eliminate_lanes(waiting, pivots, 3, value_planes);
    else
        eliminate_lanes(waiting, pivots, 2, value_planes);
}

typedef struct run {
    size_t first_segment, end_segment, first_group;
    unsigned attempt; // each one lets fewer equations wait, which regroups them
} run;

// Writes the run's directory entries and pivots. Returns its number of groups, or 0 if the equations are dependent.
KL_INLINE size_t eliminate_run(const ribbon_solver *solver, run solving, unsigned value_planes) {
    waiting_set waiting;
    memset(&waiting, 0, sizeof waiting);
    size_t done = 0;
    for (size_t index = solving.first_segment; index < solving.end_segment; index++) {
        const size_t count = solver->starts[index + 1] - solver->starts[index];
        if (count > MOST_SEGMENT_KEYS) return 0;
        sorted_segment segment;
        segment.records = solver->records + (size_t)solver->starts[index] * solver->shape.words;
        sort_by_bin(solver, count, &segment);
        size_t groups = count_groups(&segment, kl_count_ones(waiting.occupied), MOST_WAITING - 2 * solving.attempt);
        if (!groups) return 0;
        groups = kl_min(groups + solving.attempt, MOST_SEGMENT_GROUPS);
        if (done + groups + KL_RIBBON_SPAN > kl_min(MOST_RUN_GROUPS, solver->most_groups - solving.first_group))
            return 0;
        const uint64_t entry = groups | (solving.first_group + done) << 8;
        memcpy(solver->solution + index * solver->entry_bytes, &entry, solver->entry_bytes);
        const uint32_t step = bins_per_group(groups);
        for (size_t group = 0, from = 0; group < groups; from = group_end(&segment, group++, step)) {
            if (!admit(solver, &segment, from, group_end(&segment, group, step), &waiting, value_planes)) return 0;
            eliminate_group(solver, &waiting, done++, value_planes);
        }
    }
    for (unsigned i = 1; i < KL_RIBBON_SPAN; i++) eliminate_group(solver, &waiting, done++, value_planes);
    return waiting.occupied ? 0 : done;
}

// ---- Back-substitution, for 16 bits of the cell at a time: a lane each ----

static void substitute_back(const ribbon_solver *solver, size_t groups, unsigned value_plane, uint8_t *out) {
    const kl_u16x16 lane_bits = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    const size_t planes = KL_RIBBON_SPAN + count_value_planes(&solver->format);
    const size_t group_bytes = kl_ribbon_group_bytes(solver->format.bits), skipped = value_plane * sizeof(kl_u16x16);
    const uint16_t *pivot = solver->pivots + groups * KL_RIBBON_GROUP * planes;
    kl_u16x16 next[KL_RIBBON_SPAN - 1] = {0};
    const uint64_t seed = solver->noise_seed + (groups * MOST_VALUE_PLANES + value_plane) * 4;
    kl_u16x16 noise = (kl_u16x16)(kl_u64x4){kl_salt(seed), kl_salt(seed + 1), kl_salt(seed + 2), kl_salt(seed + 3)};
    for (size_t group = groups; group--;) {
        kl_u16x16 solved = {0}, older = {0};
        for (unsigned column = 0; column < KL_RIBBON_GROUP; column++) {
            pivot -= planes;
            kl_u16x16 known = (kl_splat_word(pivot + KL_RIBBON_SPAN + value_plane) & lane_bits) ^
                              (kl_splat_word(pivot + 1) & next[0]) ^ (kl_splat_word(pivot + 2) & next[1]) ^
                              (kl_splat_word(pivot + 3) & next[2]);
            // The column just solved joins after the parity, so that successive parities overlap.
            const kl_u16x16 lead = kl_splat_word(pivot), newest = solved & (lead + lead) & 0x8000;
            known ^= (older >> 2) & lead;
            // A column with no pivot is free. Each lane has a linear congruential generator for those.
            noise = noise * 25173 + 13849;
            known ^= noise & ~(kl_u16x16)((kl_i16x16)lead >> 15);
            older = solved;
            solved = solved >> 1 | ((kl_parities(&known) & 0x8000) ^ newest);
        }
        memcpy(out + group * group_bytes + skipped, &solved, kl_min(sizeof solved, group_bytes - skipped));
        next[2] = next[1];
        next[1] = next[0];
        next[0] = solved;
    }
}

static size_t solve_run(const ribbon_solver *solver, run solving, unsigned attempts, uint8_t *out) {
    const unsigned value_planes = count_value_planes(&solver->format);
    size_t groups = 0;
    for (; !groups && solving.attempt < attempts; solving.attempt++)
        groups = value_planes == 1 ? eliminate_run(solver, solving, 1) : eliminate_run(solver, solving, value_planes);
    for (unsigned plane = 0; plane < value_planes; plane++) substitute_back(solver, groups, plane, out);
    return groups;
}

size_t KL_KERNEL(kl_solve_ribbon)(const kl_parts_plan *plan, kl_part *part, kl_arena *arena, uint8_t **solution) {
    const size_t capacity = kl_part_capacity(plan->keys, plan->part_bits), segments = plan->parameter;
    const size_t group_bytes = kl_ribbon_group_bytes(plan->cell.bits);
    ribbon_solver solver = {plan->cell, part->shape, segments << plan->part_bits,
                            .most_groups = capacity / KL_RIBBON_GROUP * 3 / 2 + 32,
                            .entry_bytes = plan->entry_bytes / segments};
    solver.records = kl_carve(arena, capacity * part->shape.words, sizeof *solver.records);
    solver.starts = kl_carve(arena, segments + 2, sizeof *solver.starts);
    solver.pivots = kl_carve(arena, kl_min(MOST_RUN_GROUPS, solver.most_groups) * KL_RIBBON_GROUP,
                             (KL_RIBBON_SPAN + count_value_planes(&plan->cell)) * sizeof *solver.pivots);
    solver.solution = kl_carve(arena, plan->entry_bytes + solver.most_groups * group_bytes, 1);
    if (!arena->block) return 0;
    solver.noise_seed = part->shape.words == 1 ? sort_by_segment(&solver, part, segments, 1)
                                               : sort_by_segment(&solver, part, segments, part->shape.words);
    size_t groups = 0;
    for (size_t first = 0; first < segments; first += RUN_SEGMENTS) {
        const run solving = {first, kl_min(first + RUN_SEGMENTS, segments), groups, 0};
        const size_t more = solve_run(&solver, solving, plan->is_distinct ? MOST_ATTEMPTS : HOPEFUL_ATTEMPTS,
                                      solver.solution + plan->entry_bytes + groups * group_bytes);
        if (!more) return 0;
        groups += more;
    }
    *solution = solver.solution;
    return plan->entry_bytes + groups * group_bytes;
}
