// The public look-ups: they turn keys into signatures and pass them to the table's method.
#include "read/encoding.h"
#include "table/table.h"

KL_INLINE kl_answer absent(const kl_reader *reader, kl_signature signature) {
    (void)reader, (void)signature;
    return kl_answer_if(false, 0);
}

static void absent_many(const kl_reader *reader, kl_query query) {
    for (size_t i = 0; i < query.count; i++) kl_deliver(query, i, absent(reader, (kl_signature){0}));
}

KL_DEFINE_NAMED_LOOKUPS(kl_absent_lookups, absent, absent_many);

uint64_t keyless_index_u64(const keyless_table *table, uint64_t key) {
    return table->reader.lookups.index(&table->reader, key);
}

bool keyless_contains_u64(const keyless_table *table, uint64_t key) {
    return table->reader.lookups.contains(&table->reader, key);
}

bool keyless_get_u64(const keyless_table *table, uint64_t key, uint64_t *value) {
    return table->reader.lookups.get(&table->reader, key, value);
}

// NOLINTNEXTLINE(readability-non-const-parameter): written through the query
void keyless_get_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *values, bool *found) {
    const kl_query query = {keys, false, n, values, found};
    if (n) (table->info.key_type == KEYLESS_KEY_INT ? table->reader.lookups.many : absent_many)(&table->reader, query);
}

void keyless_index_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *indexes) {
    keyless_get_many_u64(table, keys, n, indexes, NULL);
}

void keyless_contains_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, bool *found) {
    keyless_get_many_u64(table, keys, n, NULL, found);
}

// ---- Strings ----

// Answers for the first KL_SIGN_BLOCK of n strings, and returns how many that was.
static KL_NOINLINE size_t find_strings(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                       uint64_t *values, bool *found) {
    uint64_t signatures[2 * KL_SIGN_BLOCK];
    KL_PICK_KERNEL(table->isa, kl_sign_strings)(keys, n, table->info.seed, &table->reader.first_read, signatures);
    table->reader.lookups.many(&table->reader, (kl_query){signatures, true, kl_min(n, KL_SIGN_BLOCK), values, found});
    return kl_min(n, KL_SIGN_BLOCK);
}

// The letters that each hex key or k-mer must have, or 0.
static unsigned key_length(const keyless_table *table) { return table->info.kmer_length + table->info.hex_digits; }

// A block of hex keys or k-mers, ready to be looked up.
typedef struct decoded_block {
    size_t count, malformed;
    bool is_valid[KL_SIGN_BLOCK];
    uint64_t words[2 * KL_SIGN_BLOCK]; // integer keys, or signatures
} decoded_block;

// Decodes the first of n keys, or else of n windows. The bytes in between take much stack, which is free again before
// the look-up needs it.
static KL_NOINLINE void decode_block(const keyless_table *table, const keyless_bytes *keys, const uint8_t *windows,
                                     size_t n, decoded_block *decoded) {
    kl_key_block block;
    if (keys)
        kl_read_keys(table->info.key_type, key_length(table), keys, n, &block);
    else
        kl_read_windows(key_length(table), windows, n, &block);
    decoded->count = block.count;
    decoded->malformed = block.malformed;
    memcpy(decoded->is_valid, block.is_valid, block.count);
    if (kl_signs_integers(table->info.key_type, table->info.kmer_length))
        memcpy(decoded->words, block.words, block.count * sizeof *block.words);
    else
        KL_PICK_KERNEL(table->isa, kl_sign_strings)
    (block.strings, block.count, table->info.seed, &table->reader.first_read, decoded->words);
}

static void find_block(const keyless_table *table, const decoded_block *block, uint64_t *values, bool *found) {
    const bool is_signed = !kl_signs_integers(table->info.key_type, table->info.kmer_length);
    const kl_query query = {block->words, is_signed, block->count, values, found};
    table->reader.lookups.many(&table->reader, query);
    for (size_t i = 0; block->malformed && i < block->count; i++)
        if (!block->is_valid[i]) kl_deliver(query, i, kl_answer_if(false, 0));
}

static KL_NOINLINE size_t find_encoded(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                       uint64_t *values, bool *found) {
    decoded_block block;
    decode_block(table, keys, NULL, n, &block);
    find_block(table, &block, values, found);
    return block.count;
}

size_t keyless_check_keys(const keyless_table *table, const keyless_bytes *keys, size_t n, keyless_error *error) {
    const keyless_key_type type = table->info.key_type;
    size_t count = type == KEYLESS_KEY_INT ? 0 : n;
    if (kl_is_encoded(type)) count = kl_count_well_formed(type, key_length(table), keys, n);
    if (count < n) kl_malformed_error(error, type, key_length(table), keys[count], count);
    return count;
}

KL_NOINLINE bool kl_sign_encoded(const keyless_table *table, const void *key, size_t size, kl_signature *signature) {
    if (!kl_is_encoded(table->info.key_type)) return false;
    kl_key_block block;
    kl_read_keys(table->info.key_type, key_length(table), &(keyless_bytes){key, size}, 1, &block);
    *signature = kl_signs_integers(table->info.key_type, table->info.kmer_length)
                     ? kl_sign_u64(block.words[0], table->reader.salt)
                     : kl_sign_bytes(block.strings[0].data, block.strings[0].size, table->info.seed);
    return !block.malformed;
}

__attribute__((flatten)) static kl_answer find_bytes(const keyless_table *table, const void *key, size_t size) {
    kl_signature signature;
    return kl_sign_key(table, key, size, &signature) ? table->reader.lookups.find(&table->reader, signature)
                                                     : kl_answer_if(false, 0);
}

uint64_t keyless_index_bytes(const keyless_table *table, const void *key, size_t size) {
    return find_bytes(table, key, size).value;
}

bool keyless_contains_bytes(const keyless_table *table, const void *key, size_t size) {
    return find_bytes(table, key, size).found;
}

bool keyless_get_bytes(const keyless_table *table, const void *key, size_t size, uint64_t *value) {
    const kl_answer answer = find_bytes(table, key, size);
    *value = answer.value;
    return answer.found;
}

void keyless_get_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n, uint64_t *values,
                            bool *found) {
    if (table->info.key_type == KEYLESS_KEY_INT) {
        absent_many(&table->reader, (kl_query){NULL, true, n, values, found});
        return;
    }
    for (size_t first = 0; first < n;)
        first += (kl_is_encoded(table->info.key_type) ? find_encoded : find_strings)(
            table, keys + first, n - first, values ? values + first : NULL, found ? found + first : NULL);
}

size_t keyless_get_kmers(const keyless_table *table, const void *sequence, size_t size, uint64_t *values, bool *found,
                         bool *is_kmer) {
    const unsigned k = table->info.kmer_length;
    const size_t windows = k ? kl_count_windows(size, k) : 0;
    decoded_block block;
    for (size_t first = 0; first < windows; first += block.count) {
        decode_block(table, NULL, (const uint8_t *)sequence + first, windows - first, &block);
        find_block(table, &block, values ? values + first : NULL, found ? found + first : NULL);
        if (is_kmer) memcpy(is_kmer + first, block.is_valid, block.count);
    }
    return windows;
}

void keyless_index_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n, uint64_t *indexes) {
    keyless_get_many_bytes(table, keys, n, indexes, NULL);
}

void keyless_contains_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n, bool *found) {
    keyless_get_many_bytes(table, keys, n, NULL, found);
}

keyless_bytes keyless_value_bytes(const keyless_table *table, uint64_t value) {
    const kl_header *header = &table->header;
    if (value >= header->strings) return (keyless_bytes){"", 0};
    const uint8_t *index = table->storage.bytes + header->strings_at;
    const unsigned bits = kl_bit_width(header->string_bytes);
    const uint64_t end = kl_min(kl_load_bits(index, (value + 1) * bits) & kl_low_mask(bits), header->string_bytes);
    const uint64_t start = kl_min(kl_load_bits(index, value * bits) & kl_low_mask(bits), end);
    return (keyless_bytes){index + kl_string_index_bytes(header) + start, end - start};
}
