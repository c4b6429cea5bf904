// From a map's answers to the items of its value columns.
#ifndef KL_READ_VALUES_H
#define KL_READ_VALUES_H

#include "read/raw_row.h"
#include "read/view.h"

static inline keyless_column kl_key_column(const keyless_table *table, unsigned index) {
    const keyless_info *info = &table->info;
    if (index >= info->key_columns) return kl_plain_column(KEYLESS_DTYPE_DEFAULT);
    keyless_column column = info->records_key_columns ? kl_recorded_column(table->columns, index)
                                                      : kl_plain_column(kl_implied_key_dtype(info->key_type));
    if (kl_is_encoded(info->key_type)) column.length = info->kmer_length + info->hex_digits;
    return column;
}

// A value column as the build left it.
static inline keyless_column kl_base_column(const keyless_table *table, unsigned index) {
    if (index >= table->info.value_columns) return kl_plain_column(KEYLESS_DTYPE_DEFAULT);
    keyless_column column = table->columns ? kl_recorded_column(table->columns, table->columns_head.key_columns + index)
                                           : kl_plain_column(kl_implied_dtype(&table->header));
    column.bits = table->info.value_bits;
    if (!table->rows) return column;
    const kl_row_field field = kl_row_field_at(table->rows, index);
    column.bits = kl_field_bits(&field) + (kl_is_vector(&column) ? 8 * (unsigned)kl_item_size(&column) : 0);
    return column;
}

static inline keyless_column kl_value_column(const keyless_table *table, unsigned index) {
    keyless_column column = kl_base_column(table, index);
    if (!table->info.changes || !column.dtype) return column;
    column.has_nulls |= table->changes.null_columns[index / 8] >> index % 8 & 1;
    if (table->info.value_dtype) column.dtype = table->info.value_dtype;
    return column;
}

KL_INLINE uint64_t kl_null_value(const keyless_table *table) {
    return table->info.changes ? table->changes.head.null_value : table->columns_head.null_value;
}

// The strings of a column that has them.
KL_INLINE kl_string_reader kl_strings_of_column(const keyless_table *table, unsigned index) {
    if (!table->rows) return kl_open_strings(table->bytes, kl_strings_of(&table->header), false);
    const kl_row_field field = kl_row_field_at(table->rows, index);
    return kl_open_strings(table->bytes, field.array, field.in_slots);
}

// A lone column's string with this number, or a change's raw row.
static inline keyless_bytes kl_stored_string(const keyless_table *table, uint64_t number) {
    const uint64_t first_new = kl_count_base_strings(table);
    const bool is_new = number >= first_new || table->info.value_type == KEYLESS_VALUE_ROW;
    const kl_string_reader strings =
        is_new ? kl_open_strings(table->bytes, table->changes.head.strings, false) : kl_strings_of_column(table, 0);
    return kl_string_at(&strings, is_new ? number - first_new : number);
}

static inline keyless_bytes kl_value_bytes(const keyless_table *table, uint64_t value) {
    const keyless_value_type type = table->info.value_type;
    if (type != KEYLESS_VALUE_TEXT && type != KEYLESS_VALUE_BYTES) return (keyless_bytes){"", 0};
    const keyless_bytes string = kl_stored_string(table, value);
    return kl_is_null_string(string) && kl_value_column(table, 0).has_nulls ? (keyless_bytes){"", 0} : string;
}

// ---- A block of answers, a column at a time ----

enum { KL_VALUE_BLOCK = 256 };

// Each item as a word, which for a string is its number and for a vector its row. It is arbitrary for a null.
typedef struct kl_value_block {
    size_t count;
    uint64_t words[KL_VALUE_BLOCK];
    uint8_t is_null[KL_VALUE_BLOCK]; // as bytes, on which compilers use vectors
} kl_value_block;

// A double that a float of 16 bits holds exactly, as that float's bits.
static inline uint64_t kl_half_bits(uint64_t bits) {
    const int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
    const uint64_t sign = bits >> 63 << 15, fraction = bits & kl_low_mask(52);
    if (exponent > 15) return sign | 0x7c00 | (fraction ? kl_max(fraction >> 42, 1) : 0);
    if (exponent >= -14) return sign | (uint64_t)(exponent + 15) << 10 | fraction >> 42;
    return sign | (exponent < -24 ? 0 : (fraction | (uint64_t)1 << 52) >> (28 - exponent));
}

// A lone column's floats are stored as doubles.
static inline void kl_narrow_floats(keyless_dtype dtype, kl_value_block *block) {
    for (size_t i = 0; dtype == KEYLESS_DTYPE_FLOAT16 && i < block->count; i++)
        block->words[i] = kl_half_bits(block->words[i]);
    for (size_t i = 0; dtype == KEYLESS_DTYPE_FLOAT32 && i < block->count; i++) {
        double wide;
        memcpy(&wide, block->words + i, sizeof wide);
        const float narrow = (float)wide;
        block->words[i] = kl_load_32(&narrow);
    }
}

// The first of a field's numbers, or the second.
static inline void kl_read_field_words(const keyless_table *table, const kl_row_field *field, unsigned which,
                                       const uint64_t *rows, size_t count, uint64_t *words) {
    const uint8_t *cells = table->slots.cells;
    const uint64_t stride = table->reader.cell.bits, mask = kl_low_mask(field->bits[which]), base = field->base[which];
    const uint64_t position = field->position + field->has_null_bit + (which ? field->bits[0] : 0u);
    // A load that starts here stays within the bytes that the look-up has fetched.
    const uint64_t start = kl_min(position, stride - kl_min(stride, KL_ONE_LOAD_BITS));
    const bool needs_two_loads = field->bits[which] > KL_ONE_LOAD_BITS;
    for (size_t i = 0; !needs_two_loads && i < count; i++) {
        const uint64_t at = rows[i] * stride + start;
        words[i] = (kl_load(cells + at / 8) >> at % 8 >> (position - start) & mask) + base;
    }
    for (size_t i = 0; needs_two_loads && i < count; i++)
        words[i] = (kl_load_bits(cells, rows[i] * stride + position) & mask) + base;
}

// Replaces the rows in the block by their words in a field. A wide item's upper words go to `uppers`.
static inline void kl_read_fields(const keyless_table *table, const keyless_column *column, const kl_row_field *field,
                                  kl_value_block *block, uint64_t *uppers) {
    const uint64_t keys = table->header.keys, stride = table->reader.cell.bits;
    const uint8_t *cells = table->slots.cells;
    const size_t count = block->count;
    for (size_t i = 0; i < count; i++) block->is_null[i] |= block->words[i] >= keys;
    for (size_t i = 0; i < count; i++) block->words[i] &= (uint64_t)block->is_null[i] - 1;
    if (!keys) return;
    for (size_t i = 0; field->has_null_bit && i < block->count; i++) {
        const uint64_t position = block->words[i] * stride + field->position;
        block->is_null[i] |= cells[position / 8] >> position % 8 & 1;
    }
    if (kl_is_vector(column) || (kl_is_string(column->dtype) && field->in_slots)) return;
    if (kl_is_wide(column->dtype)) kl_read_field_words(table, field, 1, block->words, block->count, uppers);
    kl_read_field_words(table, field, 0, block->words, block->count, block->words);
}

KL_INLINE void kl_put_sized(const kl_value_block *block, size_t size, uint8_t *__restrict items) {
    for (size_t i = 0, count = block->count; i < count; i++) {
        const uint64_t word = block->words[i] & ((uint64_t)block->is_null[i] - 1);
        memcpy(items + i * size, &word, size);
    }
}

static inline void kl_put_numbers(const kl_value_block *block, size_t size, uint8_t *items) {
    if (size == 1) kl_put_sized(block, 1, items);
    if (size == 2) kl_put_sized(block, 2, items);
    if (size == 4) kl_put_sized(block, 4, items);
    if (size == 8) kl_put_sized(block, 8, items);
}

static inline void kl_put_wide(const kl_value_block *block, const uint64_t *uppers, uint8_t *items) {
    for (size_t i = 0; i < block->count; i++) {
        kl_put(items + 16 * i, block->is_null[i] ? 0 : block->words[i]);
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): set unless all are null
        kl_put(items + 16 * i + 8, block->is_null[i] ? 0 : uppers[i] - (block->words[i] >> 63));
    }
}

static inline void kl_put_vectors(const kl_value_block *block, const uint8_t *vectors, size_t size, uint8_t *items) {
    enum { AHEAD = 8 };
    for (size_t i = 0; i < block->count; i++) {
        if (i + AHEAD < block->count) __builtin_prefetch(vectors + block->words[i + AHEAD] * size);
        if (block->is_null[i])
            memset(items + i * size, 0, size);
        else
            memcpy(items + i * size, vectors + block->words[i] * size, size);
    }
}

// Each step fetches what the next one reads, for the whole block.
static inline void kl_put_strings(kl_value_block *block, const kl_string_reader *strings, bool may_spell_null,
                                  keyless_bytes *items) {
    for (size_t i = 0; i < block->count; i++) {
        if (block->is_null[i] || block->words[i] >= strings->count)
            block->words[i] = strings->count;
        else if (strings->in_slots)
            kl_prefetch_list(&strings->offsets, block->words[i]);
        else
            __builtin_prefetch(strings->index + block->words[i] * kl_bit_width(strings->bytes) / 8);
    }
    for (size_t i = 0; strings->in_slots && strings->count && i < block->count; i++)
        kl_prefetch_unary(&strings->offsets, block->words[i]);
    for (size_t i = 0; i < block->count; i++) {
        items[i] = kl_string_at(strings, block->words[i]);
        __builtin_prefetch(items[i].data);
    }
    for (size_t i = 0; may_spell_null && i < block->count; i++) {
        if (!kl_is_null_string(items[i])) continue;
        block->is_null[i] = true;
        items[i].size = 0;
    }
}

static inline void kl_read_value_block(const keyless_table *table, unsigned index, const keyless_column *column,
                                       kl_value_block *block, uint8_t *items) {
    uint64_t uppers[KL_VALUE_BLOCK];
    const uint8_t *vectors = table->bytes;
    if (table->rows) {
        const kl_row_field field = kl_row_field_at(table->rows, index);
        kl_read_fields(table, column, &field, block, uppers);
        if (kl_is_vector(column)) vectors += field.array.at;
    } else if (!kl_is_string(column->dtype)) {
        const uint64_t null_value = kl_null_value(table);
        for (size_t i = 0; column->has_nulls && i < block->count; i++)
            block->is_null[i] |= block->words[i] == null_value;
        kl_narrow_floats(column->dtype, block);
    }
    if (kl_is_string(column->dtype)) {
        const kl_string_reader strings = kl_strings_of_column(table, index);
        const bool may_spell_null = column->has_nulls && table->info.value_type != KEYLESS_VALUE_ROW;
        kl_put_strings(block, &strings, may_spell_null, (keyless_bytes *)(void *)items);
    } else if (kl_is_vector(column)) {
        kl_put_vectors(block, vectors, kl_item_size(column), items);
    } else if (kl_is_wide(column->dtype)) {
        kl_put_wide(block, uppers, items);
    } else {
        kl_put_numbers(block, kl_item_size(column), items);
    }
}

// ---- The strings and rows of an update ----

// Writes the item unless it is null, and returns whether it is. `at` is where it lies in a raw row.
static inline bool kl_read_raw_item(const keyless_column *column, unsigned index, size_t at, keyless_bytes row,
                                    uint8_t *item) {
    if (row.size < at + kl_raw_item_size(column) || kl_is_raw_null(row, index)) return true;
    const uint8_t *raw = (const uint8_t *)row.data + at;
    if (!kl_is_string(column->dtype))
        memcpy(item, raw, kl_item_size(column));
    else if ((uint64_t)kl_load_32(raw) + kl_load_32(raw + sizeof(uint32_t)) <= row.size)
        *(keyless_bytes *)(void *)item = kl_raw_string(row, at);
    return false;
}

// The base has given these answers an empty item.
KL_OUTLINE void kl_read_new_values(const keyless_table *table, unsigned index, const uint64_t *values,
                                   const bool *found, size_t n, uint8_t *items, bool *is_null) {
    const keyless_column column = kl_value_column(table, index);
    const bool has_rows = table->info.value_type == KEYLESS_VALUE_ROW;
    const uint64_t first = kl_count_base_strings(table), count = table->changes.head.strings.count;
    size_t at = (size_t)kl_divide_up(table->info.value_columns, 8);
    for (unsigned before = 0; before < index; before++) {
        const keyless_column earlier = kl_base_column(table, before);
        at += kl_raw_item_size(&earlier);
    }
    for (size_t i = 0; i < n; i++) {
        if (KL_LIKELY(values[i] - first >= count) || (found && !found[i])) continue;
        const keyless_bytes stored = kl_stored_string(table, values[i]);
        uint8_t *item = items + i * kl_item_size(&column);
        const bool is_missing = has_rows ? kl_read_raw_item(&column, index, at, stored, item)
                                         : column.has_nulls && kl_is_null_string(stored);
        if (!has_rows && !is_missing) memcpy(item, &stored, sizeof stored);
        if (is_null) is_null[i] = is_missing;
    }
}

static inline void kl_read_column(const keyless_table *table, unsigned index, const uint64_t *values, const bool *found,
                                  size_t n, void *items, bool *is_null) {
    const keyless_column column = kl_value_column(table, index);
    kl_value_block block;
    for (size_t first = 0; column.dtype && first < n; first += block.count) {
        block.count = (size_t)kl_min(n - first, KL_VALUE_BLOCK);
        for (size_t i = 0, count = block.count; i < count; i++) block.words[i] = values[first + i];
        if (!found) memset(block.is_null, false, block.count);
        for (size_t i = 0, count = found ? block.count : 0; i < count; i++)
            block.is_null[i] = ((const uint8_t *)found)[first + i] ^ 1;
        kl_read_value_block(table, index, &column, &block, (uint8_t *)items + first * kl_item_size(&column));
        if (is_null) memcpy(is_null + first, block.is_null, block.count);
    }
    if (table->changes.head.strings.count && column.dtype && kl_has_string_values(table->info.value_type))
        kl_read_new_values(table, index, values, found, n, (uint8_t *)items, is_null);
}

#endif
