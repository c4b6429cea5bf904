#include "fuzz.h"

/* More than a block of the batch calls, with a ragged end. */
enum { QUERIES = 75 };

uint64_t take_number(keyless_bytes *rest, size_t width) {
    uint64_t number = 0;
    if (width > rest->size) width = rest->size;
    if (width == 0) return 0;
    memcpy(&number, rest->data, width);
    *rest = (keyless_bytes){(const char *)rest->data + width, rest->size - width};
    return number;
}

unsigned take_choice(keyless_bytes *rest, unsigned count) {
    return rest->size ? (uint8_t)(take_number(rest, 1) - '0') % count : 0;
}

keyless_bytes spell_key(keyless_key_type type, unsigned kmer_length, size_t id, char room[KEY_ROOM]) {
    if (type == KEYLESS_KEY_KMER) { /* with an A at each end, none is another's reverse complement */
        memset(room, 'A', KEY_ROOM);
        for (char *next = room + 1; id; id /= 4) *next++ = "ACGT"[id % 4];
        return (keyless_bytes){room, kmer_length};
    }
    const size_t size = id ? 4 + id % 35 * 2 : 0;
    memset(room, '0', KEY_ROOM);
    for (char *next = room; id; id /= 16) *next++ = "0123456789abcdef"[id % 16];
    return (keyless_bytes){room, size || type != KEYLESS_KEY_HEX ? size : 2};
}

bool get_by_id(const keyless_table *table, size_t id, uint64_t *value) {
    const keyless_info *info = keyless_describe(table);
    if (info->key_type == KEYLESS_KEY_INT) return keyless_get_u64(table, id, value);
    char room[KEY_ROOM];
    const keyless_bytes key = spell_key(info->key_type, info->kmer_length, id, room);
    return keyless_get_bytes(table, key.data, key.size, value);
}

keyless_status set_by_id(keyless_table *table, size_t id, uint64_t value) {
    const keyless_info *info = keyless_describe(table);
    if (info->key_type == KEYLESS_KEY_INT) return keyless_set_u64(table, id, value, NULL);
    char room[KEY_ROOM];
    const keyless_bytes key = spell_key(info->key_type, info->kmer_length, id, room);
    return keyless_set_bytes(table, key.data, key.size, value, NULL);
}

void use_portable_kernels(bool is_portable) { setenv("KEYLESS_CPU", is_portable ? "portable" : "", true); }

static void *allocate_exactly(size_t size) {
    void *block = malloc(size ? size : 1);
    REQUIRE(block, "out of memory");
    return block;
}

void *duplicate(const void *data, size_t size) { return memcpy(allocate_exactly(size), data, size); }

void *serialize(const keyless_table *table) {
    void *bytes = allocate_exactly(keyless_size_bytes(table));
    keyless_serialize(table, bytes);
    return bytes;
}

bool same_tables(const keyless_table *one, const keyless_table *other) {
    const size_t size = keyless_size_bytes(one);
    void *first = serialize(one), *second = serialize(other);
    const bool is_same = size == keyless_size_bytes(other) && memcmp(first, second, size) == 0;
    free(first);
    free(second);
    return is_same;
}

void require_one_line(const char *message) { REQUIRE(*message && !strpbrk(message, "\r\n"), "message: %s", message); }

typedef struct answer {
    uint64_t value;
    bool is_found;
} answer;

static void check_answer(const keyless_table *table, answer single, answer batch, uint64_t *digest) {
    const keyless_info *info = keyless_describe(table);
    REQUIRE(single.is_found == batch.is_found, "a batch finds other keys");
    REQUIRE(single.is_found || single.value == KEYLESS_ABSENT, "an absent key has a value");
    *digest = *digest * 31 + single.is_found;
    if (info->kind == KEYLESS_FILTER) return;
    REQUIRE(single.value == batch.value, "a batch gives other values");
    REQUIRE(info->kind != KEYLESS_MPHF || !single.is_found || single.value < info->keys, "index out of range");
    const keyless_bytes string = keyless_value_bytes(table, single.value);
    const uint8_t *letters = string.data;
    *digest = *digest * 31 + single.value + (string.size ? letters[0] + letters[string.size - 1] : 0);
}

static void check_integers(const keyless_table *table, uint64_t *digest) {
    uint64_t keys[QUERIES], values[QUERIES];
    bool found[QUERIES], contained[QUERIES];
    for (size_t i = 0; i < QUERIES; i++) keys[i] = i;
    keyless_get_many_u64(table, keys, QUERIES, values, found);
    keyless_contains_many_u64(table, keys, QUERIES, contained);
    const bool is_mphf = keyless_describe(table)->kind == KEYLESS_MPHF;
    for (size_t i = 0; i < QUERIES; i++) {
        answer single;
        single.is_found = keyless_get_u64(table, keys[i], &single.value);
        REQUIRE(contained[i] == found[i] && keyless_contains_u64(table, keys[i]) == found[i], "key %zu", i);
        REQUIRE(!is_mphf || keyless_index_u64(table, keys[i]) == single.value, "key %zu", i);
        check_answer(table, single, (answer){values[i], found[i]}, digest);
    }
}

static void check_strings(const keyless_table *table, const keyless_bytes *keys, const uint64_t *values,
                          const bool *found, size_t count, uint64_t *digest) {
    for (size_t i = 0; i < count; i++) {
        answer single;
        single.is_found = keyless_get_bytes(table, keys[i].data, keys[i].size, &single.value);
        check_answer(table, single, (answer){values[i], found[i]}, digest);
    }
}

static uint64_t digest_of(keyless_bytes string) {
    uint64_t digest = string.size;
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): each caller's bytes have this size
    for (size_t i = 0; i < string.size; i++) digest = digest * 31 + ((const uint8_t *)string.data)[i];
    return digest;
}

static uint64_t digest_of_text(const char *text) { return digest_of((keyless_bytes){text, strlen(text)}); }

/* Reads every byte of the column's items, from a block of just their size. */
static uint64_t check_column(const keyless_table *table, unsigned index, const uint64_t *values, const bool *found,
                             size_t count) {
    const keyless_column column = keyless_value_column(table, index);
    const size_t size = keyless_item_size(&column);
    const bool holds_strings = column.dtype == KEYLESS_DTYPE_TEXT || column.dtype == KEYLESS_DTYPE_BYTES;
    void *items = allocate_exactly(count * size);
    bool is_null[QUERIES];
    keyless_read_column(table, index, values, found, count, items, is_null);
    uint64_t digest = digest_of_text(column.name) + digest_of_text(keyless_column_type(&column).text);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(found[i] || is_null[i], "an absent key has an item in column %u", index);
        const keyless_bytes item =
            // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a string's item is a whole keyless_bytes
            holds_strings ? ((keyless_bytes *)items)[i] : (keyless_bytes){(uint8_t *)items + i * size, size};
        digest = digest * 31 + is_null[i] + digest_of(item);
    }
    free(items);
    return digest;
}

/* Asks with integers for each key column, or with strings where the column needs them. */
static void check_columns(const keyless_table *table, uint64_t *digest) {
    static const keyless_column integer = {.dtype = KEYLESS_DTYPE_UINT64};
    const keyless_info *info = keyless_describe(table);
    char rooms[QUERIES][KEY_ROOM];
    keyless_bytes strings[QUERIES];
    uint64_t ids[QUERIES], values[QUERIES];
    bool found[QUERIES];
    for (size_t id = 0; id < QUERIES; id++) {
        ids[id] = id;
        strings[id] = spell_key(info->key_type, info->kmer_length, id, rooms[id]);
    }
    keyless_array keys[KEYLESS_MOST_KEY_COLUMNS];
    for (unsigned i = 0; i < info->key_columns; i++) {
        const keyless_column column = keyless_key_column(table, i);
        const bool takes_strings = column.dtype == KEYLESS_DTYPE_TEXT || column.dtype == KEYLESS_DTYPE_BYTES ||
                                   column.dtype == KEYLESS_DTYPE_HEX || column.dtype == KEYLESS_DTYPE_KMER;
        keys[i] = takes_strings ? (keyless_array){.items = strings} : (keyless_array){.items = ids, .type = &integer};
        *digest += digest_of_text(column.name);
    }
    for (unsigned i = 0; i < info->metadata; i++)
        *digest += digest_of_text(keyless_metadata(table, i).name) + digest_of_text(keyless_metadata(table, i).text);

    keyless_error error;
    const keyless_status status =
        keyless_get_many_columns(table, keys, info->key_columns, QUERIES, values, found, &error);
    if (status != KEYLESS_OK) require_one_line(error.message);
    if (status != KEYLESS_OK && status != KEYLESS_ERROR_KEY) return;
    for (unsigned i = 0; i < info->value_columns; i++)
        *digest = *digest * 31 + check_column(table, i, values, found, QUERIES);
}

uint64_t check_lookups(const keyless_table *table) {
    static const char sequence[] = "ACAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAcgtNGATTAC";
    _Static_assert(sizeof sequence - 1 <= QUERIES, "there is room for each window");
    const keyless_info *info = keyless_describe(table);
    const size_t count = info->key_type == KEYLESS_KEY_INT ? 1 : QUERIES;
    char rooms[QUERIES][KEY_ROOM];
    keyless_bytes keys[QUERIES];
    uint64_t values[QUERIES], digest = 0;
    bool found[QUERIES];
    if (info->key_type == KEYLESS_KEY_INT) check_integers(table, &digest);

    for (size_t i = 0; i < count; i++) keys[i] = spell_key(info->key_type, info->kmer_length, i, rooms[i]);
    keyless_get_many_bytes(table, keys, count, values, found);
    check_strings(table, keys, values, found, count, &digest);

    const size_t windows = keyless_get_kmers(table, sequence, sizeof sequence - 1, values, found, NULL);
    for (size_t i = 0; i < windows; i++) keys[i] = (keyless_bytes){sequence + i, info->kmer_length};
    check_strings(table, keys, values, found, windows, &digest);
    check_columns(table, &digest);
    return digest;
}
