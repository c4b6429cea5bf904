// Look-ups in `sweep` and `slots`; see sweep.h.
#include "methods/sweep.h"

KL_INLINE const kl_sweep_reader *as_sweep(const kl_reader *reader) { return (const kl_sweep_reader *)reader; }

// A key's number among those that the level before this one bumped.
static uint64_t deeper_index(const kl_sweep_reader *sweep, unsigned first, kl_signature signature) {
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

static KL_NOINLINE uint64_t bumped_slot(const kl_sweep_reader *sweep, kl_signature signature) {
    return kl_list_at(&sweep->level[0].free_slots, deeper_index(sweep, 1, signature));
}

KL_INLINE uint64_t sliding_slot(const kl_sweep_reader *sweep, kl_signature signature) {
    const kl_sweep_level *level = &sweep->level[0];
    const uint64_t bucket = kl_mulhi(signature.high, level->grid.buckets);
    const unsigned seed = level->seeds[bucket];
    if (KL_UNLIKELY(seed == KL_SWEEP_BUMPED)) return bumped_slot(sweep, signature);
    return kl_sweep_slot(level->grid, signature.high, bucket, seed);
}

KL_INLINE uint64_t find_slot(const kl_sweep_reader *sweep, kl_signature signature) {
    return KL_LIKELY(sweep->levels) ? sliding_slot(sweep, signature) : kl_tail_index(&sweep->tail, signature);
}

// ---- Batches ----

// AHEAD covers the latency of memory. A BLOCK's state stays in the first-level cache.
enum { AHEAD = 48, BLOCK = 1024 };

// Each step's cache misses overlap across the bumped keys.
static void find_bumped_slots(const kl_sweep_reader *sweep, kl_query query, const uint16_t *bumped, size_t count,
                              uint64_t *slots) {
    const kl_list *free_slots = &sweep->level[0].free_slots;
    for (size_t i = 0; i < count; i++) {
        slots[bumped[i]] = deeper_index(sweep, 1, kl_query_signature(&sweep->base, query, bumped[i]));
        kl_prefetch_list(free_slots, slots[bumped[i]]);
    }
    for (size_t i = 0; i < count; i++) slots[bumped[i]] = kl_list_at(free_slots, slots[bumped[i]]);
}

KL_INLINE uint64_t start_lookup(const kl_sweep_level *level, uint64_t key, bool is_signed, uint64_t salt) {
    const uint64_t hash = is_signed ? key : kl_sign_u64(key, salt).high;
    __builtin_prefetch(level->seeds + kl_mulhi(hash, level->grid.buckets));
    return hash;
}

// Finds the slots of the query's first `count` keys. hashes[0, AHEAD) come from the block before, unless this is the
// first, and are left for the next.
KL_INLINE void find_sliding_slots(const kl_sweep_reader *sweep, kl_query query, bool is_signed, size_t count,
                                  bool is_first, uint64_t *restrict hashes, uint64_t *restrict slots) {
    const kl_sweep_level level = {.grid = sweep->level[0].grid, .seeds = sweep->level[0].seeds};
    const uint64_t salt = sweep->base.salt;
    const size_t stride = is_signed ? 2 : 1, last = query.count - 1;
    uint16_t bumped[BLOCK];
    size_t bumped_count = 0;
    for (size_t i = 0; is_first && i < kl_min(AHEAD, count); i++)
        hashes[i] = start_lookup(&level, query.keys[i * stride], is_signed, salt);
    for (size_t i = 0; i < count; i++) {
        if (KL_LIKELY(i + AHEAD <= last))
            hashes[i + AHEAD] = start_lookup(&level, query.keys[(i + AHEAD) * stride], is_signed, salt);
        const uint64_t bucket = kl_mulhi(hashes[i], level.grid.buckets);
        const unsigned seed = level.seeds[bucket];
        slots[i] = kl_sweep_slot(level.grid, hashes[i], bucket, seed);
        if (KL_UNLIKELY(seed == KL_SWEEP_BUMPED)) bumped[bumped_count++] = (uint16_t)i;
    }
    if (query.count > count) memcpy(hashes, hashes + count, AHEAD * sizeof *hashes);
    find_bumped_slots(sweep, query, bumped, bumped_count, slots);
}

// Finds the slots of the block at `first`, and returns it as a query. Blocks are taken in order.
static kl_query find_slots(const kl_sweep_reader *sweep, kl_query query, size_t first, uint64_t *hashes,
                           uint64_t *slots) {
    const kl_query rest = kl_query_slice(query, first, SIZE_MAX), block = kl_query_slice(query, first, BLOCK);
    if (!sweep->levels)
        for (size_t i = 0; i < block.count; i++)
            slots[i] = kl_tail_index(&sweep->tail, kl_query_signature(&sweep->base, block, i));
    else if (query.is_signed)
        find_sliding_slots(sweep, rest, true, block.count, first == 0, hashes, slots);
    else
        find_sliding_slots(sweep, rest, false, block.count, first == 0, hashes, slots);
    return block;
}

static void index_many(const kl_reader *reader, kl_query query) {
    uint64_t hashes[BLOCK + AHEAD];
    if (query.found) memset(query.found, true, query.count);
    for (size_t first = 0; query.values && first < query.count; first += BLOCK)
        find_slots(as_sweep(reader), query, first, hashes, query.values + first);
}

// ---- With cells ----

KL_INLINE kl_answer read_slot(const kl_cell_format *format, const uint8_t *cells, kl_signature signature, uint64_t slot,
                              bool is_mphf) {
    const kl_answer answer = kl_answer_from_cell(format, signature, kl_load_cell(format, cells, slot));
    return is_mphf ? kl_answer_if(answer.found, slot) : answer;
}

KL_INLINE void prefetch_cell(const kl_cell_format *format, const uint8_t *cells, uint64_t slot) {
    __builtin_prefetch(cells + slot * format->bits / 8);
    __builtin_prefetch(cells + (slot * format->bits + format->bits) / 8 + 7);
}

KL_INLINE void read_many(const kl_reader *reader, kl_query query, bool is_mphf) {
    const kl_cell_format format = reader->cell;
    const uint8_t *cells = as_sweep(reader)->cells;
    uint64_t hashes[BLOCK + AHEAD], slots[BLOCK];
    for (size_t first = 0; first < query.count; first += BLOCK) {
        const kl_query block = find_slots(as_sweep(reader), query, first, hashes, slots);
        for (size_t i = 0; i < kl_min(AHEAD, block.count); i++) prefetch_cell(&format, cells, slots[i]);
        for (size_t i = 0; i < block.count; i++) {
            if (i + AHEAD < block.count) prefetch_cell(&format, cells, slots[i + AHEAD]);
            kl_deliver(block, i, read_slot(&format, cells, kl_query_signature(reader, block, i), slots[i], is_mphf));
        }
    }
}

static void checked_index_many(const kl_reader *reader, kl_query query) { read_many(reader, query, true); }
static void get_many(const kl_reader *reader, kl_query query) { read_many(reader, query, false); }

// ---- One key ----

KL_INLINE kl_answer sliding_index(const kl_reader *reader, kl_signature signature) {
    return (kl_answer){sliding_slot(as_sweep(reader), signature), true};
}

KL_INLINE kl_answer tail_index(const kl_reader *reader, kl_signature signature) {
    return (kl_answer){kl_tail_index(&as_sweep(reader)->tail, signature), true};
}

KL_INLINE kl_answer checked_index(const kl_reader *reader, kl_signature signature) {
    return read_slot(&reader->cell, as_sweep(reader)->cells, signature, find_slot(as_sweep(reader), signature), true);
}

KL_INLINE kl_answer get(const kl_reader *reader, kl_signature signature) {
    return read_slot(&reader->cell, as_sweep(reader)->cells, signature, find_slot(as_sweep(reader), signature), false);
}

KL_DEFINE_LOOKUPS(kl_sweep_lookups, sliding_index, index_many);
KL_DEFINE_LOOKUPS(kl_sweep_tail_lookups, tail_index, index_many);
KL_DEFINE_LOOKUPS(kl_sweep_checked_lookups, checked_index, checked_index_many);
KL_DEFINE_LOOKUPS(kl_slots_lookups, get, get_many);
