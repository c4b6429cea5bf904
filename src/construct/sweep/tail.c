// Solving the tail of a `sweep`: the largest buckets first, each with the first seed that fits.
#include "construct/sweep/sweep.h"

enum { LARGEST_BUCKET = 24 };

typedef struct tail_work {
    uint64_t *hashes, *rows;
    uint16_t *starts, *order;
    uint8_t *bytes;
} tail_work;

// About 3.5 keys per bucket in slots 80% full. Most first attempts succeed, and each later one has 3% more room.
static kl_tail size_tail(size_t keys, unsigned attempt) {
    const uint64_t roomy = keys + keys * attempt / 32 + attempt;
    return (kl_tail){keys, roomy * 2 / 7 + 1, roomy * 5 / 4 / 64 + 1, kl_tail_salt(attempt), NULL};
}

// Groups the hashes by bucket, and orders the buckets by falling size.
static bool sort_buckets(const kl_part *part, const kl_tail *tail, tail_work work) {
    uint16_t next[LARGEST_BUCKET + 2] = {0};
    memset(work.starts, 0, (tail->buckets + 1) * sizeof *work.starts);
    for (size_t i = 0; i < part->count; i++) {
        const kl_signature signature = kl_record_signature(part->records + i * part->shape.words, part->shape);
        work.starts[kl_mulhi(kl_remix(signature, tail->salt), tail->buckets)]++;
    }
    for (size_t bucket = 0; bucket < tail->buckets; bucket++) {
        if (work.starts[bucket] > LARGEST_BUCKET) return false;
        next[LARGEST_BUCKET - work.starts[bucket] + 1]++;
    }
    for (size_t i = 1; i <= LARGEST_BUCKET; i++) next[i] += next[i - 1];
    uint16_t end = 0;
    for (size_t bucket = 0; bucket < tail->buckets; bucket++) {
        work.order[next[LARGEST_BUCKET - work.starts[bucket]]++] = (uint16_t)bucket;
        work.starts[bucket] = end += work.starts[bucket];
    }
    work.starts[tail->buckets] = end;
    for (size_t i = 0; i < part->count; i++) {
        const kl_signature signature = kl_record_signature(part->records + i * part->shape.words, part->shape);
        const uint64_t hash = kl_remix(signature, tail->salt);
        work.hashes[--work.starts[kl_mulhi(hash, tail->buckets)]] = hash;
    }
    return true;
}

// Flips the slots that a seed gives these keys, and tells whether all were free and different.
static bool flip_slots(const kl_tail *tail, uint64_t *rows, const uint64_t *hashes, size_t size, unsigned seed) {
    uint64_t clash = 0;
    for (size_t i = 0; i < size; i++) {
        const uint64_t position = kl_sweep_position(hashes[i], seed), bit = (uint64_t)1 << (position >> 58);
        uint64_t *row = rows + kl_tail_row(tail, position);
        clash |= *row & bit;
        *row ^= bit;
    }
    return !clash;
}

static bool place_bucket(const kl_tail *tail, uint64_t *rows, const uint64_t *hashes, size_t size, uint8_t *seed) {
    for (unsigned layout = 0; layout < KL_SWEEP_LAYOUTS; layout++) {
        uint64_t taken = 0;
        for (size_t i = 0; i < size; i++) {
            const uint64_t position = kl_sweep_position(hashes[i], 64 * layout);
            taken |= kl_rotate_right(rows[kl_tail_row(tail, position)], (unsigned)(position >> 58));
        }
        if (taken == UINT64_MAX) continue;
        *seed = (uint8_t)(64 * layout + kl_lowest_one(~taken));
        if (flip_slots(tail, rows, hashes, size, *seed)) return true;
        flip_slots(tail, rows, hashes, size, *seed);
    }
    return false;
}

static bool attempt_tail(const kl_part *part, const kl_tail *tail, tail_work work) {
    if (!sort_buckets(part, tail, work)) return false;
    memset(work.rows, 0, tail->rows * sizeof *work.rows);
    for (size_t i = 0; i < tail->buckets; i++) {
        const size_t bucket = work.order[i], start = work.starts[bucket];
        if (!place_bucket(tail, work.rows, work.hashes + start, work.starts[bucket + 1] - start,
                          work.bytes + kl_tail_seeds_at(tail) + bucket))
            return false;
    }
    uint16_t rank = 0;
    for (size_t row = 0; row < tail->rows; row++) {
        kl_put(work.bytes + 8 * row, work.rows[row]);
        memcpy(work.bytes + kl_tail_ranks_at(tail) + 2 * row, &rank, sizeof rank);
        rank += (uint16_t)kl_count_ones(work.rows[row]);
    }
    return true;
}

bool kl_solve_tail(const kl_part *part, unsigned attempts, kl_arena *arena, kl_tail *tail, kl_sweep_root *root) {
    const kl_tail largest = size_tail(part->count, attempts);
    tail_work work;
    work.hashes = kl_carve(arena, part->count, sizeof *work.hashes);
    work.rows = kl_carve(arena, largest.rows, sizeof *work.rows);
    work.starts = kl_carve(arena, largest.buckets + 1, sizeof *work.starts);
    work.order = kl_carve(arena, largest.buckets, sizeof *work.order);
    work.bytes = kl_carve(arena, kl_tail_bytes(&largest), 1);
    for (unsigned attempt = 0; arena->block && attempt < attempts; attempt++) {
        *tail = size_tail(part->count, attempt);
        tail->bytes = work.bytes;
        if (!attempt_tail(part, tail, work)) continue;
        root->tail_keys = tail->keys;
        root->tail_buckets = tail->buckets;
        root->tail_rows = tail->rows;
        root->tail_attempt = attempt;
        return true;
    }
    return false;
}
