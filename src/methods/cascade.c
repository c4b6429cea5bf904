// Bloom filters, and opening and querying a `cascade` of them; see cascade.h.
#include "methods/cascade.h"

void kl_bloom_insert(const kl_bloom *bloom, uint8_t *bytes, const kl_signature *keys, size_t count) {
    uint64_t positions[KL_CASCADE_BLOCK];
    for (unsigned hash = 0; hash < bloom->hashes; hash++) {
        for (size_t i = 0; i < count; i++)
            __builtin_prefetch(bytes + (positions[i] = kl_bloom_position(bloom, keys[i], hash)) / 8, 1);
        for (size_t i = 0; i < count; i++) bytes[positions[i] / 8] |= (uint8_t)(1 << positions[i] % 8);
    }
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
            left += bloom->bytes[positions[i] / 8] >> positions[i] % 8 & 1;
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
            const kl_bloom_entry entry = entry_at(cascade, level * root->value_count + value);
            const kl_bloom bloom = kl_make_bloom(root, level, value, cascade->image + entry.at, entry.bits);
            kl_bloom_test(&bloom, keys, count, value, passed);
        }
        for (size_t i = 0; i < count; i++) {
            kl_deliver(block, indexes[i],
                       kl_answer_if(passed[i], root->values[kl_lowest_one_or_64(passed[i]) % KL_CASCADE_MOST_VALUES]));
            keys[left] = keys[i];
            indexes[left] = indexes[i];
            left += (passed[i] & (passed[i] - 1)) != 0;
        }
        count = left;
    }
}

static void many(const kl_reader *reader, kl_query query) {
    for (size_t first = 0; first < query.count; first += KL_CASCADE_BLOCK)
        find_block((const kl_cascade_reader *)reader, kl_query_slice(query, first, KL_CASCADE_BLOCK));
}

static kl_answer answer(const kl_reader *reader, kl_signature signature) {
    const uint64_t words[] = {signature.high, signature.low};
    kl_answer result = {0};
    many(reader, (kl_query){words, true, 1, &result.value, &result.found});
    return result;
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
