// The public calls for columns, which calls.h includes.
#ifndef KL_READ_COLUMN_CALLS_H
#define KL_READ_COLUMN_CALLS_H

#include "read/key_arrays.h"

KEYLESS_API size_t keyless_item_size(const keyless_column *column) { return kl_item_size(column); }

static inline void kl_append_to(keyless_quoted *to, const char *first, const char *second) {
    kl_append_text(to->text, sizeof to->text, first);
    kl_append_text(to->text, sizeof to->text, second);
}

KEYLESS_API keyless_quoted keyless_column_type(const keyless_column *column) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    const keyless_dtype dtype = column->dtype;
    keyless_quoted type = {""};
    char digits[KL_DECIMAL_ROOM];
    if (keyless_dtype_name(dtype)) kl_append_to(&type, keyless_dtype_name(dtype), "");
    if (dtype == KEYLESS_DTYPE_DECIMAL) {
        kl_append_to(&type, "(", kl_decimal(column->precision, digits));
        kl_append_to(&type, ",", kl_decimal(column->scale, digits));
        kl_append_to(&type, ")", "");
    } else if (dtype == KEYLESS_DTYPE_TIMESTAMP || dtype == KEYLESS_DTYPE_DURATION) {
        kl_append_to(&type, "[", units[column->scale / 3 % 4]);
        if (kl_has_zone(column)) kl_append_to(&type, ", ", column->time_zone);
        for (char *next = type.text; *next; next++) // a table's zone may hold characters that a terminal obeys
            if (*next < ' ' || *next > '~') *next = '?';
        kl_append_to(&type, "]", "");
    } else if (column->length) {
        kl_append_to(&type, kl_is_vector(column) ? "[" : ":", kl_decimal(column->length, digits));
        kl_append_to(&type, kl_is_vector(column) ? "]" : "", "");
    }
    return type;
}

KEYLESS_API keyless_column keyless_key_column(const keyless_table *table, unsigned index) {
    return kl_key_column(table, index);
}

KEYLESS_API keyless_column keyless_value_column(const keyless_table *table, unsigned index) {
    return kl_value_column(table, index);
}

KEYLESS_API keyless_pair keyless_metadata(const keyless_table *table, unsigned index) {
    if (index >= table->info.metadata) return (keyless_pair){"", ""};
    const char *name = table->metadata;
    for (unsigned skipped = 0; skipped < 2 * index; skipped++) name += strlen(name) + 1;
    return (keyless_pair){name, name + strlen(name) + 1};
}

KEYLESS_API keyless_bytes keyless_value_bytes(const keyless_table *table, uint64_t value) {
    return kl_value_bytes(table, value);
}

KEYLESS_API void keyless_read_column(const keyless_table *table, unsigned index, const uint64_t *values,
                                     const bool *found, size_t n, void *items, bool *is_null) {
    KL_CALL(table, read_column)(table, index, values, found, n, items, is_null);
}

// ---- Looking up keys that come as columns ----

// The look-ups call a lone column's malformed keys absent by themselves. This finds the first, to report it.
KL_OUTLINE void kl_find_malformed_key(const keyless_table *table, kl_key_encoder *encoder) {
    const unsigned length = kl_key_length(table);
    for (size_t first = 0, end; first < encoder->count; first = end + 1) {
        for (end = first; end < encoder->count && !encoder->faults[end];) end++;
        size_t sound = first;
        if (encoder->strings)
            sound += kl_count_well_formed(table->info.key_type, length, encoder->strings + first, end - first);
        while (encoder->integers && sound < end && encoder->integers[sound] <= kl_low_mask(2 * length)) sound++;
        if (sound == end) continue;
        kl_note_key_fault(encoder, sound, 0, KL_MALFORMED_KEY);
        return;
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the answers are written through a query
KEYLESS_API keyless_status keyless_get_many_columns(const keyless_table *table, const keyless_array *keys, size_t count,
                                                    size_t n, uint64_t *values, bool *found, keyless_error *error) {
    kl_key_encoder *encoder = kl_new_key_encoder();
    if (!encoder) return kl_refuse(error, KEYLESS_ERROR_MEMORY, "out of memory", "", "", "");
    keyless_status status = kl_expect_key_arrays(table, encoder, keys, count, error);
    const kl_query all = {NULL, false, n, values, found};
    for (size_t first = 0; first < n && (!status || status == KEYLESS_ERROR_KEY); first += encoder->count) {
        if (!kl_encode_keys(encoder, keys, first, n - first)) {
            status = kl_refuse(error, KEYLESS_ERROR_MEMORY, "out of memory", "", "", "");
            break;
        }
        uint64_t *block_values = values ? values + first : NULL;
        bool *block_found = found ? found + first : NULL;
        if (encoder->integers)
            keyless_get_many_u64(table, encoder->integers, encoder->count, block_values, block_found);
        else
            keyless_get_many_bytes(table, encoder->strings, encoder->count, block_values, block_found);
        if (!status && kl_is_encoded(table->info.key_type)) kl_find_malformed_key(table, encoder);
        for (size_t i = 0; encoder->has_faults && i < encoder->count; i++) {
            if (encoder->faults[i]) kl_deliver(all, first + i, kl_answer_if(false, 0));
            if (encoder->faults[i] == KL_MALFORMED_KEY && !status)
                status = kl_malformed_field_error(encoder, keys, first, i, first + i, error);
        }
    }
    kl_free_key_encoder(encoder);
    return status;
}

#endif
