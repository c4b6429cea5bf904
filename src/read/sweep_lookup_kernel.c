// Look-ups in `sweep` and `slots`; see sweep.h.
#include "read/batch.h"
#include "read/sweep.h"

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

enum { AHEAD = KL_AHEAD, BLOCK = 2048, RING = 2 * AHEAD };

// Each step's cache misses overlap across the bumped keys. Slots may have overwritten integer keys, but not `hashes`.
static void find_bumped_slots(const kl_sweep_reader *sweep, kl_query query, const uint64_t *hashes,
                              const uint16_t *bumped, size_t count, uint64_t *slots) {
    const kl_list *free_slots = &sweep->level[0].free_slots;
    for (size_t i = 0; i < count; i++) {
        const kl_signature signature = {hashes[bumped[i]], query.is_signed ? query.keys[2 * (size_t)bumped[i] + 1] : 0};
        slots[bumped[i]] = deeper_index(sweep, 1, signature);
        kl_prefetch_list(free_slots, slots[bumped[i]]);
    }
    for (size_t i = 0; i < count; i++) slots[bumped[i]] = kl_list_at(free_slots, slots[bumped[i]]);
}

// What is known of a block's keys before their seeds arrive, and of the first keys of the next block. Buckets
// and starts are needed only until then, so they lie in rings.
typedef struct probes {
    uint64_t hashes[BLOCK + AHEAD], buckets[RING], starts[RING];
} probes;

KL_INLINE void start_one(const kl_sweep_level *level, uint64_t hash, probes *started, size_t i) {
    started->hashes[i] = hash;
    started->buckets[i % RING] = kl_mulhi(hash, level->grid.buckets);
    started->starts[i % RING] = kl_sweep_slice(level->grid, started->buckets[i % RING]) * KL_SWEEP_GRID;
    __builtin_prefetch(level->seeds + started->buckets[i % RING]);
}

// For fewer than 2^32 buckets.
KL_INLINE void start_lanes(const kl_sweep_level *level, kl_lanes hashes, probes *started, size_t i) {
    const kl_lanes buckets = kl_mulhi_narrow(hashes, kl_all_lanes(level->grid.buckets));
    kl_put_lanes(started->hashes + i, hashes);
    kl_put_lanes(started->buckets + i % RING, buckets);
    kl_put_lanes(started->starts + i % RING,
                 kl_mulhi_narrow(kl_all_lanes(level->grid.slices_per_bucket), buckets) * KL_SWEEP_GRID);
}

// Returns false if the key is bumped.
KL_INLINE bool finish_one(const kl_sweep_level *level, const probes *started, size_t i, size_t in_ring,
                          uint64_t *slots) {
    const unsigned seed = level->seeds[started->buckets[in_ring]];
    slots[i] = started->starts[in_ring] + kl_sweep_offset(started->hashes[i], seed);
    return seed != KL_SWEEP_BUMPED;
}

// Finds the slots of the query's first `count` keys. The first AHEAD were started by the block before, if there was
// one.
KL_INLINE void find_sliding_slots(const kl_sweep_reader *sweep, kl_query query, bool is_signed, size_t count,
                                  bool is_first, probes *restrict started, uint64_t *slots) {
    const kl_sweep_level level = {.grid = sweep->level[0].grid, .seeds = sweep->level[0].seeds};
    const kl_reader base = {.salt = sweep->base.salt};
    uint16_t bumped[BLOCK];
    size_t bumped_count = 0, i = 0;
    query.is_signed = is_signed;
    for (size_t j = 0; is_first && j < kl_min(AHEAD, count); j++)
        start_one(&level, kl_query_signature(&base, query, j).high, started, j);
    if (!is_first) memcpy(started->hashes, started->hashes + BLOCK, AHEAD * sizeof(uint64_t));
    if (KL_LANES > 1 && level.grid.buckets <= UINT32_MAX)
        for (const size_t end = kl_min(count, query.count - kl_min(query.count, AHEAD)); i + KL_LANES <= end;
             i += KL_LANES) {
            start_lanes(&level, kl_query_lanes(&base, query, i + AHEAD).high, started, i + AHEAD);
            const uint64_t *const soon = started->buckets + (i + AHEAD - 2 * KL_LANES) % RING;
#pragma GCC unroll 8
            for (size_t lane = 0; lane < KL_LANES; lane++) {
                __builtin_prefetch(level.seeds + soon[lane]);
                if (KL_UNLIKELY(!finish_one(&level, started, i + lane, i % RING + lane, slots)))
                    bumped[bumped_count++] = (uint16_t)(i + lane);
            }
        }
    for (; i < count; i++) {
        if (i + AHEAD < query.count)
            start_one(&level, kl_query_signature(&base, query, i + AHEAD).high, started, i + AHEAD);
        if (KL_UNLIKELY(!finish_one(&level, started, i, i % RING, slots))) bumped[bumped_count++] = (uint16_t)i;
    }
    find_bumped_slots(sweep, query, started->hashes, bumped, bumped_count, slots);
}

// Finds the slots of the block at `first`, and returns it as a query. Blocks are taken in order.
static kl_query find_slots(const kl_sweep_reader *sweep, kl_query query, size_t first, probes *started,
                           uint64_t *slots) {
    const kl_query rest = kl_query_slice(query, first, SIZE_MAX), block = kl_query_slice(query, first, BLOCK);
    if (!sweep->levels)
        for (size_t i = 0; i < block.count; i++)
            slots[i] = kl_tail_index(&sweep->tail, kl_query_signature(&sweep->base, block, i));
    else if (query.is_signed)
        find_sliding_slots(sweep, rest, true, block.count, first == 0, started, slots);
    else
        find_sliding_slots(sweep, rest, false, block.count, first == 0, started, slots);
    return block;
}

static void index_many(const kl_reader *reader, kl_query query) {
    probes started;
    if (query.found) memset(query.found, true, query.count);
    for (size_t first = 0; query.values && first < query.count; first += BLOCK)
        find_slots(as_sweep(reader), query, first, &started, query.values + first);
}

// ---- With cells ----

KL_INLINE kl_answer read_slot(const kl_cell_format *format, const uint8_t *cells, uint64_t check_word, uint64_t slot,
                              bool is_mphf) {
    const kl_answer answer = kl_answer_from_cell(format, check_word, kl_load_cell(format, cells, slot));
    return is_mphf ? kl_answer_if(answer.found, slot) : answer;
}

// As far as kl_load_cell reads.
KL_INLINE void prefetch_cell(const kl_cell_format *format, const uint8_t *cells, uint64_t slot) {
    const bool is_narrow = format->bits <= KL_ONE_LOAD_BITS;
    __builtin_prefetch(cells + slot * format->bits / 8);
    __builtin_prefetch(cells + (slot * format->bits + (is_narrow ? 0 : format->check_bits + 8)) / 8 + 7);
}

KL_INLINE void read_slots(const kl_cell_format *format, const uint8_t *cells, const uint64_t *check_words,
                          const uint64_t *slots, kl_query block, bool is_mphf) {
    for (size_t i = 0; i < block.count; i++) {
        prefetch_cell(format, cells, slots[i + AHEAD]);
        kl_deliver(block, i, read_slot(format, cells, check_words[i], slots[i], is_mphf));
    }
}

// NOLINTBEGIN(clang-analyzer-core.*): the arrays are filled as far as they are read
KL_INLINE void read_many(const kl_reader *reader, kl_query query, bool is_mphf) {
    const kl_cell_format format = reader->cell;
    const uint8_t *cells = as_sweep(reader)->cells;
    probes started;
    uint64_t slots[BLOCK + AHEAD], *const check_words = started.hashes; // up to BLOCK, those have served
    for (size_t first = 0; first < query.count; first += BLOCK) {
        const kl_query block = find_slots(as_sweep(reader), query, first, &started, slots);
        memset(slots + block.count, 0, AHEAD * sizeof *slots);
        for (size_t i = 0; i < kl_min(AHEAD, block.count); i++) prefetch_cell(&format, cells, slots[i]);
        for (size_t i = 0; format.check_bits && i < block.count; i += KL_LANES)
            kl_put_lanes(check_words + i, kl_check_lanes(kl_query_some_lanes(reader, block, i)));
        if (format.bits > KL_ONE_LOAD_BITS)
            read_slots(&format, cells, format.check_bits ? check_words : slots, slots, block, is_mphf);
        else if (!format.check_bits)
            read_slots((const kl_cell_format[]){kl_without_check(format)}, cells, slots, slots, block, is_mphf);
        else
            read_slots(&format, cells, check_words, slots, block, is_mphf);
    }
}
// NOLINTEND(clang-analyzer-core.*)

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
    return read_slot(&reader->cell, as_sweep(reader)->cells, kl_check_word(signature),
                     find_slot(as_sweep(reader), signature), true);
}

static KL_NOINLINE kl_answer get(const kl_reader *reader, kl_signature signature) {
    return read_slot(&reader->cell, as_sweep(reader)->cells, kl_check_word(signature),
                     find_slot(as_sweep(reader), signature), false);
}

// The same where a level comes first. Leaving bumped keys to a call at the end saves the others from saving registers.
KL_INLINE kl_answer sliding_get(const kl_reader *reader, kl_cell_format format, kl_signature signature) {
    const kl_sweep_level *level = &as_sweep(reader)->level[0];
    const uint64_t bucket = kl_mulhi(signature.high, level->grid.buckets);
    const unsigned seed = level->seeds[bucket];
    if (KL_UNLIKELY(seed == KL_SWEEP_BUMPED)) return get(reader, signature);
    return read_slot(&format, as_sweep(reader)->cells, kl_check_word(signature),
                     kl_sweep_slot(level->grid, signature.high, bucket, seed), false);
}

KL_INLINE kl_answer narrow_get(const kl_reader *reader, kl_signature signature) {
    if (reader->cell.bits > KL_ONE_LOAD_BITS) __builtin_unreachable();
    return sliding_get(reader, reader->cell, signature);
}

KL_INLINE kl_answer unchecked_get(const kl_reader *reader, kl_signature signature) {
    if (reader->cell.bits > KL_ONE_LOAD_BITS) __builtin_unreachable();
    return sliding_get(reader, kl_without_check(reader->cell), signature);
}

KL_INLINE kl_answer wide_get(const kl_reader *reader, kl_signature signature) {
    if (reader->cell.bits <= KL_ONE_LOAD_BITS) __builtin_unreachable();
    return sliding_get(reader, reader->cell, signature);
}

kl_field KL_KERNEL(kl_slots_find_value)(const kl_reader *reader, kl_signature signature) {
    const kl_answer slot = checked_index(reader, signature);
    return (kl_field){slot.found ? as_sweep(reader)->cells : NULL,
                      slot.value * reader->cell.bits + reader->cell.check_bits};
}

KL_DEFINE_LOOKUPS(kl_sweep_lookups, sliding_index, index_many);
KL_DEFINE_LOOKUPS(kl_sweep_tail_lookups, tail_index, index_many);
KL_DEFINE_LOOKUPS(kl_sweep_checked_lookups, checked_index, checked_index_many);
KL_DEFINE_LOOKUPS(kl_slots_tail_lookups, get, get_many);
KL_DEFINE_LOOKUPS(kl_slots_narrow_lookups, narrow_get, get_many);
KL_DEFINE_LOOKUPS(kl_slots_unchecked_lookups, unchecked_get, get_many);
KL_DEFINE_LOOKUPS(kl_slots_wide_lookups, wide_get, get_many);
