#include "frames.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_STRING = 48 };

static bool is_string(keyless_dtype dtype) { return dtype == KEYLESS_DTYPE_TEXT || dtype == KEYLESS_DTYPE_BYTES; }

/* With few distinct items, numbers lie on both sides of 0. Otherwise their bytes are random, but no float is a NaN. */
static void make_number(const frame_column *column, uint64_t pick, uint8_t *item, size_t size) {
    const keyless_dtype dtype = column->type.dtype;
    const bool is_float = dtype >= KEYLESS_DTYPE_FLOAT16 && dtype <= KEYLESS_DTYPE_FLOAT64;
    const bool is_unsigned = dtype >= KEYLESS_DTYPE_UINT8 && dtype <= KEYLESS_DTYPE_UINT64;
    const __int128 small = (__int128)pick - (is_unsigned ? 0 : column->variety / 2);
    for (size_t i = 0; i < size; i++) {
        item[i] = (uint8_t)(column->variety && !is_float && i < 16 ? small >> 8 * i : scramble(pick + scramble(i)));
        if (dtype == KEYLESS_DTYPE_BOOL) item[i] &= 1;
        if (is_float) item[i] &= 0xbf;
    }
}

static void make_column(frame *made, unsigned c, const frame_column *column, const records *set) {
    const size_t size = keyless_item_size(&column->type);
    uint8_t *items = allocate(set->count, size);
    bool *is_null = column->null_every ? allocate(set->count, sizeof *is_null) : NULL;
    made->text[c] = is_string(column->type.dtype) ? allocate(set->count, LONGEST_STRING) : NULL;
    for (size_t i = 0; i < set->count; i++) {
        const uint64_t word = scramble(set->values[i] + scramble(c)),
                       pick = column->variety ? word % column->variety : word;
        if (is_null) is_null[i] = scramble(word) % column->null_every == 0;
        if (!made->text[c]) {
            make_number(column, is_null && is_null[i] ? i : pick, items + i * size, size);
            continue;
        }
        char *text = made->text[c] + i * LONGEST_STRING;
        const int length =
            snprintf(text, LONGEST_STRING, "%.*s%.0" PRIx64, (int)(pick % 23), "a string of some length", pick);
        memcpy(items + i * size, &(keyless_bytes){text, (size_t)length}, size);
    }
    made->types[c] = column->type;
    made->arrays[c] = (keyless_array){items, is_null, NULL};
}

frame *add_frame(records *set, keyless_options *options, const frame_column *columns, unsigned count) {
    frame *made = allocate(1, sizeof *made);
    for (; made->count < count; made->count++) make_column(made, made->count, columns + made->count, set);
    set->frame = made;
    options->value_columns = made->types;
    options->value_column_count = count;
    return made;
}

void free_frame(frame *made) {
    for (unsigned c = 0; c < made->count; c++) {
        free((void *)made->arrays[c].items);
        free((void *)made->arrays[c].is_null);
        free(made->text[c]);
    }
    free(made);
}

const keyless_array *slice_frame(const frame *whole, size_t start) {
    static _Thread_local keyless_array slices[MOST_FRAME_COLUMNS];
    for (unsigned c = 0; c < whole->count; c++) {
        const keyless_array *array = whole->arrays + c;
        slices[c].items = (const uint8_t *)array->items + start * keyless_item_size(whole->types + c);
        slices[c].is_null = array->is_null ? array->is_null + start : NULL;
    }
    return slices;
}

static bool same_item(keyless_dtype dtype, const void *one, const void *other, size_t size) {
    if (!is_string(dtype)) return memcmp(one, other, size) == 0;
    const keyless_bytes *left = one, *right = other;
    return left->size == right->size && memcmp(left->data, right->data, left->size) == 0;
}

void assert_holds_frame(const keyless_table *table, const records *set) {
    const frame *expected = set->frame;
    answers result = ask(table, set);
    assert_int_equal(result.hits, set->count);
    assert_int_equal(keyless_describe(table)->value_columns, expected->count);
    bool *is_null = allocate(set->count, sizeof *is_null);
    for (unsigned c = 0; c < expected->count; c++) {
        const keyless_column column = keyless_value_column(table, c);
        assert_string_equal(keyless_column_type(&column).text, keyless_column_type(expected->types + c).text);
        const keyless_array *array = expected->arrays + c;
        const size_t size = keyless_item_size(&column);
        uint8_t *items = allocate(set->count, size);
        keyless_read_column(table, c, result.values, result.found, set->count, items, is_null);
        for (size_t i = 0; i < set->count; i++) {
            const uint8_t *wanted = (const uint8_t *)array->items + i * size;
            REQUIRE(is_null[i] == (array->is_null && array->is_null[i]), "column %u, row %zu: null or not", c, i);
            REQUIRE(is_null[i] || same_item(column.dtype, items + i * size, wanted, size), "column %u, row %zu", c, i);
        }
        free(items);
    }
    free(is_null);
    free_answers(&result);
}
