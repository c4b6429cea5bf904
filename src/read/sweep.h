// Look-ups in `sweep` and `slots`; sweep_layout.h has the idea.
#ifndef KL_READ_SWEEP_H
#define KL_READ_SWEEP_H

#include "read/batch.h"
#include "read/sweep_layout.h"

KL_INLINE kl_answer kl_read_slot(const kl_cell_format *format, const uint8_t *cells, uint64_t check_word, uint64_t slot,
                                 bool is_mphf) {
    const kl_answer answer = kl_answer_from_cell(format, check_word, kl_load_cell(format, cells, slot));
    return is_mphf ? kl_answer_if(answer.found, slot) : answer;
}

// ---- Batches ----

enum { KL_SWEEP_BLOCK = 2048, KL_SWEEP_RING = 2 * KL_AHEAD };

// Each step's cache misses overlap across the bumped keys. Slots may have overwritten integer keys, but not `hashes`.
static inline void kl_find_bumped_slots(const kl_sweep_reader *sweep, kl_query query, const uint64_t *hashes,
                                        const uint16_t *bumped, size_t count, uint64_t *slots) {
    const kl_list *free_slots = &sweep->level[0].free_slots;
    for (size_t i = 0; i < count; i++) {
        const kl_signature signature = {hashes[bumped[i]], query.is_signed ? query.keys[2 * (size_t)bumped[i] + 1] : 0};
        slots[bumped[i]] = kl_deeper_index(sweep, 1, signature);
        kl_prefetch_list(free_slots, slots[bumped[i]]);
    }
    for (size_t i = 0; i < count; i++) slots[bumped[i]] = kl_list_at(free_slots, slots[bumped[i]]);
}

// What is known of a block's keys before their seeds arrive, and of the first keys of the next block. Buckets
// and starts are needed only until then, so they lie in rings.
typedef struct kl_sweep_probes {
    uint64_t hashes[KL_SWEEP_BLOCK + KL_AHEAD], buckets[KL_SWEEP_RING], starts[KL_SWEEP_RING];
} kl_sweep_probes;

KL_INLINE void kl_start_one(const kl_sweep_level *level, uint64_t hash, kl_sweep_probes *started, size_t i) {
    started->hashes[i] = hash;
    started->buckets[i % KL_SWEEP_RING] = kl_mulhi(hash, level->grid.buckets);
    started->starts[i % KL_SWEEP_RING] =
        kl_sweep_slice(level->grid, started->buckets[i % KL_SWEEP_RING]) * KL_SWEEP_GRID;
    __builtin_prefetch(level->seeds + started->buckets[i % KL_SWEEP_RING]);
}

// For fewer than 2^32 buckets.
KL_INLINE void kl_start_lanes(const kl_sweep_level *level, kl_lanes hashes, kl_sweep_probes *started, size_t i) {
    const kl_lanes buckets = kl_mulhi_narrow(hashes, kl_all_lanes(level->grid.buckets));
    kl_put_lanes(started->hashes + i, hashes);
    kl_put_lanes(started->buckets + i % KL_SWEEP_RING, buckets);
    kl_put_lanes(started->starts + i % KL_SWEEP_RING,
                 kl_mulhi_narrow(kl_all_lanes(level->grid.slices_per_bucket), buckets) * (uint64_t)KL_SWEEP_GRID);
}

// Returns false if the key is bumped.
KL_INLINE bool kl_finish_one(const kl_sweep_level *level, const kl_sweep_probes *started, size_t i, size_t in_ring,
                             uint64_t *slots) {
    const unsigned seed = level->seeds[started->buckets[in_ring]];
    slots[i] = started->starts[in_ring] + kl_sweep_offset(started->hashes[i], seed);
    return seed != KL_SWEEP_BUMPED;
}

// Finds the slots of the query's first `count` keys. The first KL_AHEAD were started by the block before, if there was
// one.
KL_INLINE void kl_find_sliding_slots(const kl_sweep_reader *sweep, kl_query query, bool is_signed, size_t count,
                                     bool is_first, kl_sweep_probes *__restrict started, uint64_t *slots) {
    kl_sweep_level level; // copies of the fields that are read, which the slots cannot overwrite
    kl_reader base;
    level.grid = sweep->level[0].grid;
    level.seeds = sweep->level[0].seeds;
    base.salt = sweep->base.salt;
    uint16_t bumped[KL_SWEEP_BLOCK];
    size_t bumped_count = 0, i = 0;
    query.is_signed = is_signed;
    for (size_t j = 0; is_first && j < kl_min(KL_AHEAD, count); j++)
        kl_start_one(&level, kl_query_signature(&base, query, j).high, started, j);
    if (!is_first) memcpy(started->hashes, started->hashes + KL_SWEEP_BLOCK, KL_AHEAD * sizeof(uint64_t));
    if (KL_LANES > 1 && level.grid.buckets <= UINT32_MAX)
        for (const size_t end = kl_min(count, query.count - kl_min(query.count, KL_AHEAD)); i + KL_LANES <= end;
             i += KL_LANES) {
            kl_start_lanes(&level, kl_query_lanes(&base, query, i + KL_AHEAD).high, started, i + KL_AHEAD);
            const uint64_t *const soon = started->buckets + (i + KL_AHEAD - 2 * KL_LANES) % KL_SWEEP_RING;
#pragma GCC unroll 8
            for (size_t lane = 0; lane < KL_LANES; lane++) {
                __builtin_prefetch(level.seeds + soon[lane]);
                if (KL_UNLIKELY(!kl_finish_one(&level, started, i + lane, i % KL_SWEEP_RING + lane, slots)))
                    bumped[bumped_count++] = (uint16_t)(i + lane);
            }
        }
    for (; i < count; i++) {
        if (i + KL_AHEAD < query.count)
            kl_start_one(&level, kl_query_signature(&base, query, i + KL_AHEAD).high, started, i + KL_AHEAD);
        if (KL_UNLIKELY(!kl_finish_one(&level, started, i, i % KL_SWEEP_RING, slots)))
            bumped[bumped_count++] = (uint16_t)i;
    }
    kl_find_bumped_slots(sweep, query, started->hashes, bumped, bumped_count, slots);
}

// Finds the slots of the block at `first`, and returns it as a query. Blocks are taken in order.
KL_OUTLINE kl_query kl_find_slots(const kl_sweep_reader *sweep, kl_query query, size_t first, kl_sweep_probes *started,
                                  uint64_t *slots) {
    const kl_query rest = kl_query_slice(query, first, SIZE_MAX), block = kl_query_slice(query, first, KL_SWEEP_BLOCK);
    if (!sweep->levels)
        for (size_t i = 0; i < block.count; i++)
            slots[i] = kl_tail_index(&sweep->tail, kl_query_signature(&sweep->base, block, i));
    else if (query.is_signed)
        kl_find_sliding_slots(sweep, rest, true, block.count, first == 0, started, slots);
    else
        kl_find_sliding_slots(sweep, rest, false, block.count, first == 0, started, slots);
    return block;
}

KL_OUTLINE void kl_index_many(const kl_reader *reader, kl_query query) {
    kl_sweep_probes started;
    if (query.found) memset(query.found, true, query.count);
    for (size_t first = 0; query.values && first < query.count; first += KL_SWEEP_BLOCK)
        kl_find_slots(kl_as_sweep(reader), query, first, &started, query.values + first);
}

// ---- With cells ----

// As far as kl_load_cell reads, or to the end of a row.
KL_INLINE void kl_prefetch_cell(const kl_cell_format *format, const uint8_t *cells, uint64_t slot) {
    const bool is_narrow = format->bits <= KL_ONE_LOAD_BITS;
    const uint64_t last_load = is_narrow ? 0 : kl_max(format->check_bits + 8, format->bits - KL_ONE_LOAD_BITS);
    __builtin_prefetch(cells + slot * format->bits / 8);
    __builtin_prefetch(cells + (slot * format->bits + last_load) / 8 + 7);
}

KL_INLINE void kl_read_slots(const kl_cell_format *format, const uint8_t *cells, const uint64_t *check_words,
                             const uint64_t *slots, kl_query block, bool is_mphf) {
    for (size_t i = 0; i < block.count; i++) {
        kl_prefetch_cell(format, cells, slots[i + KL_AHEAD]);
        kl_deliver(block, i, kl_read_slot(format, cells, check_words[i], slots[i], is_mphf));
    }
}

// NOLINTBEGIN(clang-analyzer-core.*): the arrays are filled as far as they are read
KL_INLINE void kl_read_many(const kl_reader *reader, kl_query query, bool is_mphf) {
    const kl_cell_format format = reader->cell, unchecked = kl_without_check(format);
    const uint8_t *cells = kl_as_sweep(reader)->cells;
    kl_sweep_probes started;
    uint64_t slots[KL_SWEEP_BLOCK + KL_AHEAD], *const check_words =
                                                   started.hashes; // up to KL_SWEEP_BLOCK, those have served
    for (size_t first = 0; first < query.count; first += KL_SWEEP_BLOCK) {
        const kl_query block = kl_find_slots(kl_as_sweep(reader), query, first, &started, slots);
        memset(slots + block.count, 0, KL_AHEAD * sizeof *slots);
#ifdef __wasm__ // which cannot prefetch, but in so short a loop the loads overlap
        for (size_t i = 0; i < block.count; i++) (void)*(const volatile uint8_t *)(cells + slots[i] * format.bits / 8);
#endif
        for (size_t i = 0; i < kl_min(KL_AHEAD, block.count); i++) kl_prefetch_cell(&format, cells, slots[i]);
        for (size_t i = 0; format.check_bits && i < block.count; i += KL_LANES)
            kl_put_lanes(check_words + i, kl_check_lanes(kl_query_some_lanes(reader, block, i)));
        if (format.bits > KL_ONE_LOAD_BITS)
            kl_read_slots(&format, cells, format.check_bits ? check_words : slots, slots, block, is_mphf);
        else if (!format.check_bits)
            kl_read_slots(&unchecked, cells, slots, slots, block, is_mphf);
        else
            kl_read_slots(&format, cells, check_words, slots, block, is_mphf);
    }
}
// NOLINTEND(clang-analyzer-core.*)

KL_OUTLINE void kl_checked_index_many(const kl_reader *reader, kl_query query) { kl_read_many(reader, query, true); }
KL_OUTLINE void kl_read_many_cells(const kl_reader *reader, kl_query query) { kl_read_many(reader, query, false); }

// ---- `sweep` ----

enum { KL_SWEEP_ANY, KL_SWEEP_BARE, KL_SWEEP_TAIL }; // the last two have no check, and a level or only a tail
#define KL_SWEEP_VARIANTS(X, ...)                                                                                      \
    X(KL_SWEEP_BARE, KL_IN_INDEX, __VA_ARGS__) X(KL_SWEEP_TAIL, 0, __VA_ARGS__) X(KL_SWEEP_ANY, 0, __VA_ARGS__)

static inline int kl_open_sweep(kl_reader *reader, const kl_image *image) {
    if (!kl_open_levels(reader, image)) return KL_UNSOUND;
    return reader->cell.bits ? KL_SWEEP_ANY : kl_as_sweep(reader)->levels ? KL_SWEEP_BARE : KL_SWEEP_TAIL;
}

KL_INLINE kl_answer kl_sweep_find(const kl_reader *reader, kl_signature signature, unsigned variant) {
    const kl_sweep_reader *sweep = kl_as_sweep(reader);
    if (variant == KL_SWEEP_BARE) return (kl_answer){kl_sliding_slot(sweep, signature), true};
    if (variant == KL_SWEEP_TAIL) return (kl_answer){kl_tail_index(&sweep->tail, signature), true};
    return kl_read_slot(&reader->cell, sweep->cells, kl_check_word(signature), kl_find_slot(sweep, signature), true);
}

KL_INLINE void kl_sweep_find_many(const kl_reader *reader, kl_query query, unsigned variant) {
    (variant == KL_SWEEP_ANY ? kl_checked_index_many : kl_index_many)(reader, query);
}

// ---- `slots` ----

typedef kl_sweep_reader kl_slots_reader;

// All but the first have a level. Their cells are 32 check bits, 32 value bits, 32 and 64 as in a default mutable map,
// up to KL_ONE_LOAD_BITS with a check or without, or more.
enum {
    KL_SLOTS_ANY,
    KL_SLOTS_CHECK_32,
    KL_SLOTS_VALUE_32,
    KL_SLOTS_96,
    KL_SLOTS_NARROW,
    KL_SLOTS_UNCHECKED,
    KL_SLOTS_WIDE
};
#define KL_SLOTS_VARIANTS(X, ...)                                                                                      \
    X(KL_SLOTS_CHECK_32, KL_IN_CONTAINS, __VA_ARGS__)                                                                  \
    X(KL_SLOTS_VALUE_32, KL_IN_GET, __VA_ARGS__)                                                                       \
    X(KL_SLOTS_96, KL_IN_GET, __VA_ARGS__)                                                                             \
    X(KL_SLOTS_NARROW, KL_IN_GET, __VA_ARGS__)                                                                         \
    X(KL_SLOTS_UNCHECKED, 0, __VA_ARGS__) X(KL_SLOTS_WIDE, 0, __VA_ARGS__) X(KL_SLOTS_ANY, 0, __VA_ARGS__)

static inline int kl_open_slots(kl_reader *reader, const kl_image *image) {
    const kl_cell_format *cell = &reader->cell;
    if (!kl_open_levels(reader, image)) return KL_UNSOUND;
    ((kl_sweep_reader *)reader)->has_rows = image->has_rows;
    if (!kl_as_sweep(reader)->levels || image->has_rows) return KL_SLOTS_ANY;
    if (cell->bits > KL_ONE_LOAD_BITS)
        return cell->check_bits == 32 && cell->value_bits == 64 ? KL_SLOTS_96 : KL_SLOTS_WIDE;
    if (!cell->check_bits) return cell->bits == 32 ? KL_SLOTS_VALUE_32 : KL_SLOTS_UNCHECKED;
    return cell->check_bits == 32 && !cell->value_bits ? KL_SLOTS_CHECK_32 : KL_SLOTS_NARROW;
}

KL_RARE kl_answer kl_find_any_cell(const kl_reader *reader, kl_signature signature) {
    const kl_sweep_reader *sweep = kl_as_sweep(reader);
    return kl_read_slot(&reader->cell, sweep->cells, kl_check_word(signature), kl_find_slot(sweep, signature),
                        sweep->has_rows);
}

// Leaving bumped keys to a call at the end saves the others from saving registers.
KL_INLINE kl_answer kl_slots_find(const kl_reader *reader, kl_signature signature, unsigned variant) {
    if (variant == KL_SLOTS_ANY) return kl_find_any_cell(reader, signature);
    const kl_sweep_level *level = &kl_as_sweep(reader)->level[0];
    const uint8_t *cells = kl_as_sweep(reader)->cells;
    const uint64_t bucket = kl_mulhi(signature.high, level->grid.buckets);
    const unsigned seed = level->seeds[bucket];
    if (KL_UNLIKELY(seed == KL_SWEEP_BUMPED)) return kl_find_any_cell(reader, signature);
    const uint64_t slot = kl_sweep_slot(level->grid, signature.high, bucket, seed);
    if (variant == KL_SLOTS_VALUE_32) return (kl_answer){kl_load_32(cells + 4 * slot) + reader->cell.value_base, true};
    if (variant == KL_SLOTS_CHECK_32)
        return kl_answer_if(kl_load_32(cells + 4 * slot) == (uint32_t)kl_check_word(signature),
                            reader->cell.value_base);
    if (variant == KL_SLOTS_96)
        return kl_answer_if(kl_load_32(cells + 12 * slot) == (uint32_t)kl_check_word(signature),
                            kl_load(cells + 12 * slot + 4) + reader->cell.value_base);
    const kl_cell_format format = variant == KL_SLOTS_UNCHECKED ? kl_without_check(reader->cell) : reader->cell;
    if ((format.bits > KL_ONE_LOAD_BITS) != (variant == KL_SLOTS_WIDE)) __builtin_unreachable();
    return kl_read_slot(&format, cells, kl_check_word(signature), slot, false);
}

KL_INLINE void kl_slots_find_many(const kl_reader *reader, kl_query query, unsigned variant) {
    (variant == KL_SLOTS_ANY && kl_as_sweep(reader)->has_rows ? kl_checked_index_many : kl_read_many_cells)(reader,
                                                                                                            query);
}

static inline kl_field kl_slots_find_field(const kl_reader *reader, kl_signature signature) {
    const kl_answer slot = kl_sweep_find(reader, signature, KL_SWEEP_ANY);
    return (kl_field){slot.found ? kl_as_sweep(reader)->cells : NULL,
                      slot.value * reader->cell.bits + reader->cell.check_bits};
}

#endif
