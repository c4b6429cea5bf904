#include "answer_text.h"

#include <ctype.h>
#include <stdlib.h>

#include "support/bytes.h"

enum {
    LONGEST_BLOCK = 512,        /* answers */
    MOST_BLOCK_BYTES = 1 << 17, /* for long rows, so that a block stays in the L2 cache */
    ALIGNMENT = 16,
};

static bool is_json_string(const keyless_column *type) {
    return holds_strings(type) || type->dtype == KEYLESS_DTYPE_DATE || type->dtype == KEYLESS_DTYPE_TIMESTAMP ||
           type->dtype == KEYLESS_DTYPE_UUID;
}

static bool may_hold(const keyless_column *type, char byte) {
    if (type->dtype == KEYLESS_DTYPE_TIMESTAMP && byte == ':') return true;
    return isalnum((unsigned char)byte) || strchr(type->length ? "+-.[,]" : "+-.", byte);
}

static bool may_be_printed(const keyless_column *type, keyless_bytes text) {
    void *item = allocate(1, keyless_item_size(type));
    const bool is_cell = text.size > 0 && value_parser(type)(type, text, item) != NOT_A_NUMBER;
    free(item);
    return is_cell;
}

static bool is_plain(const keyless_column *type, answer_style style) {
    if (holds_strings(type)) return false;
    if (style.is_json) return !is_json_string(type) && !holds_floats(type);
    return !may_hold(type, style.fields.delimiter) && !(style.quotes_numbers && may_be_printed(type, style.missing));
}

answer_printer answer_printer_new(const keyless_table *table, answer_style style) {
    const unsigned value_columns = keyless_describe(table)->value_columns;
    answer_printer printer = {table, style, .count = value_columns ? value_columns : 1, .has_names = true};
    printer.columns = allocate(printer.count, sizeof *printer.columns);
    size_t row_size = 0;
    for (unsigned i = 0; i < printer.count; i++) {
        const keyless_column number = {.name = "", .dtype = KEYLESS_DTYPE_UINT64};
        keyless_column type = value_columns ? keyless_value_column(table, i) : number;
        if (type.dtype == KEYLESS_DTYPE_INT64 && keyless_describe(table)->value_type == KEYLESS_VALUE_UINT)
            type.dtype = KEYLESS_DTYPE_UINT64; /* which prints faster, with no sign to look for */
        printer.columns[i] = (printed_column){type, printer_for(&type), keyless_item_size(&type), cell_room(&type),
                                              .is_plain = is_plain(&type, style)};
        printer.has_names &= *type.name != '\0';
        row_size += printer.columns[i].item_size;
    }
    printer.block_length =
        row_size > MOST_BLOCK_BYTES / LONGEST_BLOCK ? MOST_BLOCK_BYTES / row_size + 1 : LONGEST_BLOCK;
    for (printed_column *column = printer.columns; column < printer.columns + printer.count; column++) {
        column->offset = printer.block_size;
        printer.block_size += (printer.block_length * (column->item_size + sizeof(bool)) / ALIGNMENT + 1) * ALIGNMENT;
    }
    return printer;
}

void answer_printer_free(answer_printer *printer) { free(printer->columns); }

void answer_reader_free(answer_reader *reader) {
    buffer_free(&reader->block);
    buffer_free(&reader->scratch);
}

void read_block(answer_reader *reader, size_t index) {
    const answer_printer *printer = reader->printer;
    const size_t left = reader->count - index, count = left < printer->block_length ? left : printer->block_length;
    const uint64_t *values = reader->given.values + index;
    char *block = buffer_reserve(&reader->block, printer->block_size);
    reader->start = index;
    reader->end = index + count;
    if (keyless_describe(printer->table)->kind != KEYLESS_MAP) {
        memcpy(block, values, count * sizeof *values);
        return;
    }
    for (unsigned i = 0; i < printer->count; i++) {
        const printed_column *column = &printer->columns[i];
        void *items = block + column->offset;
        bool *is_null = column->type.has_nulls ? (bool *)items + printer->block_length * column->item_size : NULL;
        keyless_read_column(printer->table, i, values, reader->given.found + index, count, items, is_null);
        for (size_t at = 0; !column->print && at < count; at++) __builtin_prefetch(((keyless_bytes *)items)[at].data);
    }
}

/* JSON has no number for inf and nan, so they become strings. Only they have an n. */
static void append_json_floats(buffer *out, keyless_bytes text) {
    for (const char *start = text.data, *end = start + text.size, *next; start < end; start = next) {
        for (next = start + 1; next < end && !strchr("[,]", *start) && !strchr(",]", *next);) next++;
        const keyless_bytes word = bytes_between(start, next);
        if (memchr(word.data, 'n', word.size))
            append_json_string(out, word);
        else
            buffer_append(out, word.data, word.size);
    }
}

static inline void append_string(const answer_style *style, const printed_column *column, keyless_bytes text,
                                 buffer *out) {
    const bool looks_null = text.size == 0 && column->type.has_nulls;
    append_field(out, style->fields, text, style->is_json || looks_null || same_bytes(text, style->missing));
}

static void append_with_care(answer_reader *reader, const printed_column *column, const void *item, buffer *out) {
    const answer_style *style = &reader->printer->style;
    char *start = buffer_reserve(&reader->scratch, column->room);
    const keyless_bytes text = bytes_between(start, column->print(&column->type, item, start));
    if (style->is_json && holds_floats(&column->type))
        append_json_floats(out, text);
    else
        append_field(out, style->fields, text,
                     style->is_json || (style->quotes_numbers && same_bytes(text, style->missing)));
}

static inline void append_item(answer_reader *reader, const printed_column *column, const void *item, buffer *out) {
    if (column->is_plain) {
        const char *end = column->print(&column->type, item, buffer_reserve(out, column->room));
        out->size = (size_t)(end - out->data);
    } else if (column->print) {
        append_with_care(reader, column, item, out);
    } else {
        append_string(&reader->printer->style, column, *(const keyless_bytes *)item, out);
    }
}

/* Several columns make an object, or an array if they lack names. */
static void append_json(answer_reader *reader, size_t index, buffer *out) {
    const answer_printer *printer = reader->printer;
    const bool is_list = printer->count > 1;
    if (is_list) buffer_push(out, printer->has_names ? '{' : '[');
    for (const printed_column *column = printer->columns; column < printer->columns + printer->count; column++) {
        if (column > printer->columns) buffer_append(out, ", ", 2);
        if (is_list && printer->has_names) {
            append_json_string(out, bytes_of(column->type.name));
            buffer_append(out, ": ", 2);
        }
        const void *item = item_of(reader, column, index);
        if (item)
            append_item(reader, column, item, out);
        else
            buffer_append(out, "null", 4);
    }
    if (is_list) buffer_push(out, printer->has_names ? '}' : ']');
}

void append_answer(answer_reader *reader, size_t index, buffer *out) {
    const answer_printer *printer = reader->printer;
    seek_answer(reader, index);
    if (printer->style.is_json) {
        append_json(reader, index, out);
        return;
    }
    for (const printed_column *column = printer->columns, *last = column + printer->count - 1;; column++) {
        const void *item = item_of(reader, column, index);
        if (item) append_item(reader, column, item, out);
        if (column == last) return;
        buffer_push(out, printer->style.fields.delimiter);
    }
}
