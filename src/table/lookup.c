// The public look-ups: they turn keys into signatures and pass them to the table's method.
#include "base/string_hash.h"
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

__attribute__((flatten)) static kl_answer find_bytes(const keyless_table *table, const void *key, size_t size) {
    if (KL_UNLIKELY(table->info.key_type == KEYLESS_KEY_INT)) return kl_answer_if(false, 0);
    return table->reader.lookups.find(&table->reader, kl_sign_bytes(key, size, table->info.seed));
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
    uint64_t signatures[2 * KL_SIGN_BLOCK];
    for (size_t first = 0; first < n; first += KL_SIGN_BLOCK) {
        const kl_query query = {signatures, true, kl_min(n - first, KL_SIGN_BLOCK), values ? values + first : NULL,
                                found ? found + first : NULL};
        KL_PICK_KERNEL(table->isa, kl_sign_strings)(keys + first, n - first, table->info.seed, signatures);
        table->reader.lookups.many(&table->reader, query);
    }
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
