#include "reader.h"

#include "lookups.h"

#include <stdlib.h>
#include <string.h>

struct keyless_reader {
    keyless_table table;
    const keyless_lookups *lookups;
    keyless_dtype lone_key; /* the dtype of a key of one column, or 0 */
};

static int fail(const keyless_error *error, char *message) {
    memcpy(message, error->message, READER_MESSAGE_BYTES);
    return (int)error->status;
}

static int fail_out_of_memory(char *message) {
    static const keyless_error error = {.status = KEYLESS_ERROR_MEMORY, .message = "out of memory"};
    return fail(&error, message);
}

static const keyless_lookups *pick_lookups(void) {
#ifdef READER_WITH_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma"))
        return &keyless_avx2_lookups;
#endif
    return &keyless_portable_lookups;
}

int keyless_reader_open(const void *bytes, size_t size, bool verify, keyless_reader **result, char *message) {
    keyless_reader *reader = malloc(sizeof *reader);
    keyless_error error;
    *result = NULL;
    if (!reader) return fail_out_of_memory(message);
    if (keyless_view_in(&reader->table, bytes, size, verify ? 0 : KEYLESS_NO_VERIFY, &error)) {
        free(reader);
        return fail(&error, message);
    }
    reader->lookups = pick_lookups();
    reader->lone_key = keyless_describe(&reader->table)->key_columns == 1 ? keyless_key_column(&reader->table, 0).dtype
                                                                          : KEYLESS_DTYPE_DEFAULT;
    *result = reader;
    return KEYLESS_OK;
}

void keyless_reader_close(keyless_reader *reader) { free(reader); }

/* ---- Describing ---- */

static keyless_column column_at(const keyless_table *table, unsigned index) {
    const unsigned keys = keyless_describe(table)->key_columns;
    return index < keys ? keyless_key_column(table, index) : keyless_value_column(table, index - keys);
}

uint64_t keyless_reader_get_number(const keyless_reader *reader, keyless_reader_number fact, unsigned column) {
    const keyless_info *info = keyless_describe(&reader->table);
    const keyless_column own = column_at(&reader->table, column);
    const bool has_integer_values = info->value_type == KEYLESS_VALUE_UINT || info->value_type == KEYLESS_VALUE_INT;
    const uint64_t facts[] = {
        [READER_KIND] = info->kind,
        [READER_KEYS] = info->keys,
        [READER_CHECK_BITS] = info->check_bits,
        [READER_SEED] = info->seed,
        [READER_FORMAT_VERSION] = info->format_version,
        [READER_CHANGES] = info->changes,
        [READER_KEY_COLUMNS] = info->key_columns,
        [READER_VALUE_COLUMNS] = info->value_columns,
        [READER_METADATA] = info->metadata,
        [READER_DTYPE] = own.dtype,
        [READER_SCALE] = own.scale,
        [READER_PRECISION] = own.precision,
        [READER_LENGTH] = own.length,
        [READER_HAS_NULLS] = own.has_nulls,
        [READER_ITEM_BYTES] = keyless_item_size(&own),
        [READER_ANSWER_IS_ITEM] = has_integer_values && column == info->key_columns && !own.has_nulls,
    };
    return (size_t)fact < sizeof facts / sizeof *facts ? facts[fact] : 0;
}

size_t keyless_reader_get_text(const keyless_reader *reader, keyless_reader_text fact, unsigned index, char *room,
                               size_t size) {
    const keyless_column column = column_at(&reader->table, index);
    const keyless_quoted type = keyless_column_type(&column);
    const keyless_pair pair = keyless_metadata(&reader->table, index);
    const char *const texts[] = {
        [READER_METHOD] = keyless_method_name(keyless_describe(&reader->table)->method),
        [READER_COLUMN_NAME] = column.name,
        [READER_COLUMN_TYPE] = type.text,
        [READER_TIME_ZONE] = column.time_zone,
        [READER_METADATA_NAME] = pair.name,
        [READER_METADATA_TEXT] = pair.text,
    };
    const size_t length = (size_t)fact < sizeof texts / sizeof *texts ? strlen(texts[fact]) : 0;
    if (length && size) memcpy(room, texts[fact], length < size ? length : size);
    return length;
}

/* ---- Looking up ---- */

static bool is_integer(keyless_dtype dtype) { return dtype >= KEYLESS_DTYPE_BOOL && dtype <= KEYLESS_DTYPE_UINT64; }

/* Strings that lie end to end become keyless_bytes, this many at a time. */
enum { BLOCK = 2048 };

static const void *items_of(const keyless_reader_keys *keys, const keyless_column *type, size_t first, size_t n,
                            keyless_bytes *room) {
    const char *items = keys->items;
    if (!keys->ends) return first ? items + first * keyless_item_size(type) : items;
    for (size_t i = 0, start = first ? keys->ends[first - 1] : 0; i < n; start = keys->ends[first + i++])
        room[i] = (keyless_bytes){items ? items + start : "", keys->ends[first + i] - start};
    return room;
}

int keyless_reader_find(const keyless_reader *reader, const keyless_reader_keys *columns, size_t count, size_t n,
                        uint64_t *answers, bool *found, char *message) {
    if (count == 1 && is_integer(reader->lone_key) &&
        (columns->dtype == KEYLESS_DTYPE_INT64 || columns->dtype == KEYLESS_DTYPE_UINT64)) {
        reader->lookups->get_many_u64(&reader->table, columns->items, n, answers, found);
        return KEYLESS_OK;
    }
    keyless_column types[KEYLESS_MOST_KEY_COLUMNS];
    keyless_array arrays[KEYLESS_MOST_KEY_COLUMNS];
    const size_t given = count < KEYLESS_MOST_KEY_COLUMNS ? count : KEYLESS_MOST_KEY_COLUMNS,
                 most = n < BLOCK ? n : BLOCK;
    for (size_t c = 0; c < given; c++)
        types[c] = (keyless_column){.dtype = (keyless_dtype)columns[c].dtype,
                                    .scale = columns[c].scale,
                                    .precision = 38,
                                    .time_zone = columns[c].has_zone ? "UTC" : ""};
    keyless_bytes *room = malloc((given * most + 1) * sizeof *room);
    if (!room) return fail_out_of_memory(message);
    keyless_error error;
    keyless_status status = KEYLESS_OK;
    for (size_t first = 0; !status && (first < n || !first); first += BLOCK) { /* with no keys, it checks the types */
        const size_t block = n - first < BLOCK ? n - first : BLOCK;
        for (size_t c = 0; c < given; c++)
            arrays[c] =
                (keyless_array){items_of(columns + c, types + c, first, block, room + c * most), NULL, types + c};
        status =
            reader->lookups->get_many_columns(&reader->table, arrays, count, block, answers ? answers + first : NULL,
                                              found ? found + first : NULL, &error);
    }
    free(room);
    return status ? fail(&error, message) : KEYLESS_OK;
}

int keyless_reader_find_integer(const keyless_reader *reader, uint64_t key, uint64_t *answer) {
    return is_integer(reader->lone_key) ? reader->lookups->get_u64(&reader->table, key, answer) : READER_ASK_FIND;
}

int keyless_reader_find_string(const keyless_reader *reader, const void *key, size_t size, uint64_t *answer) {
    const bool is_encoded = reader->lone_key == KEYLESS_DTYPE_HEX || reader->lone_key == KEYLESS_DTYPE_KMER;
    if (!is_encoded && reader->lone_key != KEYLESS_DTYPE_TEXT && reader->lone_key != KEYLESS_DTYPE_BYTES)
        return READER_ASK_FIND;
    if (reader->lookups->get_bytes(&reader->table, key, size, answer)) return READER_PRESENT;
    return is_encoded && !keyless_check_keys(&reader->table, &(keyless_bytes){key, size}, 1, NULL) ? READER_ASK_FIND
                                                                                                   : READER_ABSENT;
}

void keyless_reader_read(const keyless_reader *reader, unsigned column, const uint64_t *answers, const bool *found,
                         size_t n, void *items, bool *is_null) {
    reader->lookups->read_column(&reader->table, column, answers, found, n, items, is_null);
}
