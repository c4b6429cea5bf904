// Look-ups in a `bbhash`; see bbhash.h.
#include "read/bbhash.h"
#include "read/simd.h"

KL_INLINE const kl_bbhash_reader *as_bbhash(const kl_reader *reader) { return (const kl_bbhash_reader *)reader; }

// ---- Hashing ----

// What BooPHF.h computes for a 64-bit key with its default hasher: a seeded form of Thomas Wang's integer hash for the
// first two levels, and then xorshift128+ from those two.
KL_INLINE uint64_t imported_seed_hash(uint64_t key, uint64_t seed) {
    uint64_t x = seed ^ seed << 7 ^ key * (seed >> 3) ^ ~((seed << 11) + (key ^ seed >> 5));
    x = (x << 21) - x - 1;
    x = (x ^ x >> 24) * 265;
    x = (x ^ x >> 14) * 21;
    return (x ^ x >> 28) * 0x80000001;
}

// A key on its way down the levels. An imported table keeps the generator's state in place of the signature.
typedef kl_signature walker;

KL_INLINE walker start_walk(const kl_reader *reader, kl_signature signature, bool is_imported) {
    if (!is_imported) return signature;
    const uint64_t key = kl_unsign_u64(signature, reader->salt);
    return (walker){imported_seed_hash(key, 0xaaaaaaaa55555555), imported_seed_hash(key, 0x33333333cccccccc)};
}

// The key's position in the whole bit array. Levels must be taken in order.
KL_INLINE uint64_t step(const kl_bbhash_level *level, unsigned depth, walker *walk, bool is_imported) {
    if (!is_imported) return level->first + kl_bbhash_position(*walk, level->salt, level->size);
    if (depth < 2) return level->first + kl_mulhi(depth ? walk->low : walk->high, level->size);
    const uint64_t older = walk->high ^ walk->high << 23, newer = walk->low;
    *walk = (walker){newer, older ^ older >> 17 ^ newer ^ newer >> 26};
    return level->first + kl_mulhi(walk->low + newer, level->size);
}

// ---- From a position to a number ----

KL_INLINE const uint8_t *sample_of(const kl_bbhash_reader *bbhash, uint64_t position) {
    return bbhash->ranks + (position >> bbhash->rank_bits) * 8;
}

// Whole cache lines are counted through a mask, since a loop of varying length would be mispredicted.
KL_INLINE uint64_t rank(const kl_bbhash_reader *bbhash, uint64_t position) {
    const uint64_t line = position / 512 * 512, sampled = position >> bbhash->rank_bits << bbhash->rank_bits;
    const uint8_t *bits = bbhash->bits + line / 8;
    uint64_t ones = kl_load(sample_of(bbhash, position)) + kl_count_line_ones(bits, position % 512);
    if (KL_UNLIKELY(bbhash->rank_bits != 9)) {
        for (uint64_t at = sampled; at < line; at += 512) ones += kl_count_line_ones(bbhash->bits + at / 8, 512);
        if (sampled > line) ones -= kl_count_line_ones(bits, sampled - line);
    }
    return kl_min(ones, bbhash->base.keys - 1);
}

// Any other key gets some number, as it would from a set bit.
static KL_NOINLINE uint64_t search_rest(const kl_bbhash_reader *bbhash, kl_signature signature) {
    for (uint64_t low = 0, high = bbhash->rest_count; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        kl_bbhash_rest entry;
        memcpy(&entry, bbhash->rest + middle * sizeof entry, sizeof entry);
        const int order = kl_compare_signatures(signature, entry.signature);
        if (order == 0) return kl_min(entry.index, bbhash->base.keys - 1);
        *(order < 0 ? &high : &low) = middle + (order > 0);
    }
    return bbhash->reports_misses ? KEYLESS_ABSENT : kl_mulhi(signature.high, bbhash->base.keys);
}

KL_INLINE kl_answer check(const kl_reader *reader, kl_signature signature, uint64_t index) {
    if (!reader->cell.bits) return (kl_answer){index, true};
    const kl_cell cell = kl_load_cell(&reader->cell, as_bbhash(reader)->cells, index);
    return kl_answer_if(kl_answer_from_cell(&reader->cell, kl_check_word(signature), cell).found, index);
}

// ---- One key ----

KL_INLINE kl_answer find(const kl_reader *reader, kl_signature signature, bool is_imported) {
    const kl_bbhash_reader *bbhash = as_bbhash(reader);
    walker walk = start_walk(reader, signature, is_imported);
    // Two levels at a time: that way 85% of keys leave at the first branch, not 61%.
    for (unsigned depth = 0; depth < bbhash->levels; depth += 2) {
        const uint64_t first = step(&bbhash->level[depth], depth, &walk, is_imported);
        const uint64_t second =
            depth + 1 < bbhash->levels ? step(&bbhash->level[depth + 1], depth + 1, &walk, is_imported) : first;
        const uint64_t in_first = kl_test_bit(bbhash->bits, first), in_second = kl_test_bit(bbhash->bits, second);
        __builtin_prefetch(sample_of(bbhash, first));
        if (KL_LIKELY(in_first + in_second))
            return check(reader, signature, rank(bbhash, second ^ ((first ^ second) & -in_first)));
    }
    return check(reader, signature, search_rest(bbhash, signature));
}

// ---- Batches: a block of keys goes down the levels together ----

// NOLINTBEGIN(clang-analyzer-core.*): the lists of keys are filled as far as they are read
KL_INLINE void find_block(const kl_reader *reader, kl_query block, bool is_imported) {
    const kl_bbhash_reader *bbhash = as_bbhash(reader);
    const uint8_t *const bits = bbhash->bits;
    walker walks[KL_BBHASH_BLOCK];
    uint64_t results[KL_BBHASH_BLOCK];
    uint16_t walking[KL_BBHASH_BLOCK], placed[KL_BBHASH_BLOCK];
    size_t walking_count = block.count, placed_count = 0;
    for (size_t i = 0; i < block.count; i++) {
        walks[i] = start_walk(reader, kl_query_signature(reader, block, i), is_imported);
        walking[i] = (uint16_t)i;
    }
    for (unsigned depth = 0; depth < bbhash->levels && walking_count; depth++) {
        const kl_bbhash_level level = bbhash->level[depth];
        const size_t count = walking_count;
        for (size_t i = 0; i < count; i++) {
            results[walking[i]] = step(&level, depth, &walks[walking[i]], is_imported);
            __builtin_prefetch(bits + results[walking[i]] / 8);
        }
        walking_count = 0;
        for (size_t i = 0; i < count; i++) {
            const uint16_t key = walking[i];
            const bool is_set = kl_test_bit(bits, results[key]);
            __builtin_prefetch(sample_of(bbhash, results[key] & -(uint64_t)is_set));
            walking[walking_count] = placed[placed_count] = key;
            walking_count += !is_set;
            placed_count += is_set;
        }
    }
    for (size_t i = 0; i < placed_count; i++) {
        results[placed[i]] = rank(bbhash, results[placed[i]]);
        if (reader->cell.bits) __builtin_prefetch(bbhash->cells + results[placed[i]] * reader->cell.bits / 8);
    }
    for (size_t i = 0; i < walking_count; i++)
        results[walking[i]] = search_rest(bbhash, kl_query_signature(reader, block, walking[i]));
    if (!reader->cell.bits)
        for (size_t i = 0; i < block.count; i++) kl_deliver(block, i, (kl_answer){results[i], true});
    else
        for (size_t i = 0; i < block.count; i++)
            kl_deliver(block, i, check(reader, kl_query_signature(reader, block, i), results[i]));
}
// NOLINTEND(clang-analyzer-core.*)

static void many(const kl_reader *reader, kl_query query) {
    for (size_t first = 0; first < query.count; first += KL_BBHASH_BLOCK)
        find_block(reader, kl_query_slice(query, first, KL_BBHASH_BLOCK), false);
}

static void imported_many(const kl_reader *reader, kl_query query) {
    for (size_t first = 0; first < query.count; first += KL_BBHASH_BLOCK)
        find_block(reader, kl_query_slice(query, first, KL_BBHASH_BLOCK), true);
}

KL_INLINE kl_answer answer(const kl_reader *reader, kl_signature signature) { return find(reader, signature, false); }
KL_INLINE kl_answer imported_answer(const kl_reader *reader, kl_signature signature) {
    return find(reader, signature, true);
}

KL_DEFINE_LOOKUPS(kl_bbhash_lookups, answer, many);
KL_DEFINE_LOOKUPS(kl_bbhash_imported_lookups, imported_answer, imported_many);
