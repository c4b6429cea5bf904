// Bloom filters, and opening and querying a `cascade` of them; see cascade.h.
#include "read/cascade.h"

void kl_bloom_insert(const kl_bloom *bloom, uint8_t *bytes, const kl_signature *keys, size_t count) {
    uint64_t positions[KL_CASCADE_BLOCK];
    for (unsigned hash = 0; hash < bloom->hashes; hash++) {
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(bytes + (positions[i] = kl_bloom_position(bloom, keys[i], hash)) / 8, 1);
        for (size_t i = 0; i < count; i++) bytes[positions[i] / 8] |= (uint8_t)(1 << positions[i] % 8);
    }
}

KL_INLINE unsigned bit_at(const kl_bloom *bloom, uint64_t position) {
    return bloom->bytes[position / 8] >> position % 8 & 1;
}

// The keys take each hash function together, so that their cache misses overlap.
// NOLINTBEGIN(clang-analyzer-core.uninitialized.*): the lists of keys are filled as far as they are read
void kl_bloom_test(const kl_bloom *bloom, const kl_signature *keys, size_t count, unsigned value, uint16_t *passed) {
    if (!bloom->bits) return;
    uint64_t positions[KL_CASCADE_BLOCK];
    uint16_t passing[KL_CASCADE_BLOCK];
    for (size_t i = 0; i < count; i++) passing[i] = (uint16_t)i;
    for (unsigned hash = 0; hash < bloom->hashes && count; hash++) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(bloom->bytes + (positions[i] = kl_bloom_position(bloom, keys[passing[i]], hash)) / 8);
        for (size_t i = 0; i < count; i++) {
            passing[left] = passing[i];
            left += bit_at(bloom, positions[i]);
        }
        count = left;
    }
    for (size_t i = 0; i < count; i++) passed[passing[i]] |= (uint16_t)(1 << value);
}

// NOLINTEND(clang-analyzer-core.uninitialized.*)

static kl_bloom_entry entry_at(const kl_cascade_reader *cascade, size_t index) {
    kl_bloom_entry entry;
    memcpy(&entry, cascade->entries + index * sizeof entry, sizeof entry);
    return entry;
}

KL_INLINE kl_bloom bloom_at(const kl_cascade_reader *cascade, size_t level, unsigned value) {
    const kl_bloom_entry entry = entry_at(cascade, level * cascade->root.value_count + value);
    return kl_make_bloom(&cascade->root, level, value, cascade->image + entry.at, entry.bits);
}

// `passed` has a bit for each of a level's filters that holds the key.
KL_INLINE bool is_ambiguous(unsigned passed) { return passed & (passed - 1); }

KL_INLINE kl_answer answer_from(const kl_cascade_root *root, unsigned passed) {
    return kl_answer_if(passed, root->values[kl_lowest_one_or_64(passed) % KL_CASCADE_MOST_VALUES]);
}

static void find_block(const kl_cascade_reader *cascade, kl_query block) {
    const kl_cascade_root *root = &cascade->root;
    kl_signature keys[KL_CASCADE_BLOCK];
    uint16_t indexes[KL_CASCADE_BLOCK], passed[KL_CASCADE_BLOCK];
    size_t count = block.count;
    for (size_t i = 0; i < count; i++) {
        keys[i] = kl_query_signature(&cascade->base, block, i);
        indexes[i] = (uint16_t)i;
    }
    for (size_t level = 0; count; level++) {
        size_t left = 0;
        memset(passed, 0, count * sizeof *passed);
        for (unsigned value = 0; level < root->levels && value < root->value_count; value++) {
            const kl_bloom bloom = bloom_at(cascade, level, value);
            kl_bloom_test(&bloom, keys, count, value, passed);
        }
        for (size_t i = 0; i < count; i++) {
            kl_deliver(block, indexes[i], answer_from(root, passed[i]));
            keys[left] = keys[i];
            indexes[left] = indexes[i];
            left += is_ambiguous(passed[i]);
        }
        count = left;
    }
}

static void many(const kl_reader *reader, kl_query query) {
    for (size_t first = 0; first < query.count; first += KL_CASCADE_BLOCK)
        find_block((const kl_cascade_reader *)reader, kl_query_slice(query, first, KL_CASCADE_BLOCK));
}

// The positions are tested in groups of growing size, within which cache misses overlap.
static bool bloom_holds(const kl_bloom *bloom, kl_signature key) {
    unsigned holds = bloom->bits > 0;
    for (unsigned hash = 0; holds && hash < bloom->hashes;)
        for (const uint64_t end = kl_min(4 * hash + 4, bloom->hashes); hash < end; hash++)
            holds &= bit_at(bloom, kl_bloom_position(bloom, key, hash));
    return holds;
}

static kl_answer answer(const kl_reader *reader, kl_signature signature) {
    const kl_cascade_reader *cascade = (const kl_cascade_reader *)reader;
    for (size_t level = 0;; level++) {
        unsigned passed = 0;
        for (unsigned value = 0; level < cascade->root.levels && value < cascade->root.value_count; value++) {
            const kl_bloom bloom = bloom_at(cascade, level, value);
            passed |= (unsigned)bloom_holds(&bloom, signature) << value;
        }
        if (!is_ambiguous(passed)) return answer_from(&cascade->root, passed);
    }
}

KL_DEFINE_NAMED_LOOKUPS(kl_cascade_lookups, answer, many);

bool kl_open_cascade(kl_reader *reader, const kl_image *image) {
    kl_cascade_reader *cascade = (kl_cascade_reader *)reader;
    kl_cascade_root *root = &cascade->root;
    if (!kl_read_section(image, image->root, root, sizeof *root) || root->value_count > KL_CASCADE_MOST_VALUES ||
        root->levels > KL_CASCADE_MOST_LEVELS)
        return false;
    cascade->image = image->bytes;
    cascade->entries =
        kl_section(image, image->root + sizeof *root, root->levels * root->value_count * sizeof(kl_bloom_entry));
    for (size_t i = 0; cascade->entries && i < root->levels * root->value_count; i++)
        if (!kl_section(image, entry_at(cascade, i).at, kl_divide_up(entry_at(cascade, i).bits, 8))) return false;
    reader->lookups = kl_cascade_lookups;
    return cascade->entries != NULL;
}
