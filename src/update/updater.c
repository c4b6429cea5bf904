// The builder that an update borrows, to read records as a build of that table would.
#include "options/options.h"
#include "read/values.h"
#include "update/patch.h"

#include <stdlib.h>

static keyless_status refuse(keyless_error *error, const char *message) {
    return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s", message);
}

// Whether values of the given type may go into the table's column. If that is its only column, and holds integers or
// floats, their width does not matter.
static bool is_same_kind(const keyless_table *table, const keyless_column *own, const keyless_column *given) {
    if (table->info.value_type != KEYLESS_VALUE_ROW && !given->length)
        if ((kl_is_integer(own->dtype) && kl_is_integer(given->dtype)) ||
            (kl_is_float(own->dtype) && kl_is_float(given->dtype)))
            return true;
    return own->dtype == given->dtype && own->scale == given->scale && own->length == given->length &&
           kl_has_zone(own) == kl_has_zone(given);
}

static keyless_status adopt_value_columns(const keyless_table *table, const keyless_options *given,
                                          keyless_column *columns, keyless_error *error) {
    const unsigned count = table->info.value_columns;
    if (given->value_column_count && (given->value_column_count != count || !given->value_columns))
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "the table has %u value columns, not %u", count,
                        given->value_column_count);
    for (unsigned i = 0; i < count; i++) {
        columns[i] = kl_value_column(table, i);
        if (!given->value_column_count || !given->value_columns[i].dtype) continue;
        if (!is_same_kind(table, columns + i, given->value_columns + i))
            return kl_error(error, KEYLESS_ERROR_ARGUMENT,
                            "value column %u has type %s in the table, not %s; cast the values to that type", i + 1,
                            keyless_column_type(columns + i).text, keyless_column_type(given->value_columns + i).text);
        columns[i].dtype = given->value_columns[i].dtype;
    }
    return KEYLESS_OK;
}

static keyless_options adopt_options(const keyless_table *table, const keyless_options *given,
                                     const keyless_column *columns) {
    const keyless_info *info = &table->info;
    const bool is_hex = info->key_type == KEYLESS_KEY_HEX;
    return (keyless_options){.size = sizeof *given,
                             .kind = info->kind,
                             .value_type = given->value_type,
                             .on_duplicate = given->on_duplicate,
                             .threads = given->threads,
                             .seed = info->seed,
                             .memory = given->memory,
                             .progress = given->progress,
                             .progress_context = given->progress_context,
                             .hex_digits = is_hex && !info->hex_digits ? KEYLESS_ANY_DIGITS : 0,
                             .skip_invalid = given->skip_invalid,
                             .report = given->report,
                             .key_columns = columns,
                             .value_columns = columns + info->key_columns,
                             .key_column_count = info->key_columns,
                             .value_column_count = info->value_columns};
}

keyless_status kl_new_updater(const keyless_table *table, const keyless_options *given, keyless_source source,
                              keyless_builder **builder, keyless_error *error) {
    const keyless_info *info = &table->info;
    keyless_options stated = {0};
    *builder = NULL;
    if (info->kind == KEYLESS_MPHF)
        return refuse(error,
                      "an mphf cannot be updated, since its numbers have no gaps; build a map of row numbers instead");
    keyless_status status = given ? kl_copy_options(given, &stated, error) : KEYLESS_OK;
    if (status) return status;
    if (stated.on_duplicate > KEYLESS_DUPLICATE_LAST)
        return refuse(error, "an update replaces values, so its rule for repeated keys is error, first or last");
    keyless_column *columns = calloc(info->key_columns + info->value_columns, sizeof *columns);
    if (!columns) return kl_out_of_memory(error);
    for (unsigned i = 0; i < info->key_columns; i++) columns[i] = kl_key_column(table, i);
    status = adopt_value_columns(table, &stated, columns + info->key_columns, error);
    const keyless_options options = adopt_options(table, &stated, columns);
    if (!status) status = kl_new_builder(&options, source, NULL, builder, error);
    free(columns);
    if (*builder) (*builder)->updated = table;
    return status;
}
