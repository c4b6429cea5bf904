// Prepares the encoder of keys for those of a table, which look-ups and changes both need.
#ifndef KL_READ_KEY_ARRAYS_H
#define KL_READ_KEY_ARRAYS_H

#include "read/key_columns.h"
#include "read/values.h"

static inline keyless_status kl_expect_key_arrays(const keyless_table *table, kl_key_encoder *encoder,
                                                  const keyless_array *arrays, size_t count, keyless_error *error) {
    const keyless_info *info = &table->info;
    const bool has_tabs =
        info->base_version == 1 ? info->key_type <= KEYLESS_KEY_BYTES : info->key_delimiters[0] == '\t';
    const bool was_joined = has_tabs && !info->records_key_columns && count > 1 && count <= KEYLESS_MOST_KEY_COLUMNS;
    char wanted[KL_DECIMAL_ROOM], given[KL_DECIMAL_ROOM];
    if (count != info->key_columns && !was_joined)
        return kl_refuse(error, KEYLESS_ERROR_ARGUMENT, "the table's key has ", kl_decimal(info->key_columns, wanted),
                         info->key_columns == 1 ? " column, not " : " columns, not ",
                         kl_decimal((uint32_t)count, given));
    encoder->column_count = count;
    encoder->escapes = !was_joined;
    for (unsigned c = 0; c < count; c++) encoder->columns[c] = kl_key_column(table, was_joined ? 0 : c);
    return kl_check_key_types(encoder, arrays, error);
}

#endif
