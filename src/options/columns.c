#include "options/columns.h"

#include "os/error.h"
#include "read/columns.h"

#include <stdlib.h>

enum { LONGEST_NAME = 1024 };

static const char *or_empty(const char *text) { return text ? text : ""; }
static keyless_quoted quote(const char *text) { return kl_quote((keyless_bytes){text, strlen(text)}); }
static bool is_text(const char *text) { return kl_is_text((const uint8_t *)text, strlen(text)); }

// ---- Checks ----

static const char *find_fault(const keyless_column *columns, unsigned count, unsigned index, bool is_key) {
    const keyless_column *column = columns + index;
    const char *name = or_empty(column->name), *zone = or_empty(column->time_zone);
    if (strlen(name) > LONGEST_NAME || !is_text(name)) return "needs a name of up to 1024 bytes of UTF-8";
    for (unsigned earlier = 0; !is_key && *name && earlier < index; earlier++)
        if (strcmp(or_empty(columns[earlier].name), name) == 0) return "is there twice; rename one";
    if (*zone && column->dtype != KEYLESS_DTYPE_TIMESTAMP) return "cannot have a time zone";
    if (strlen(zone) > KL_LONGEST_ZONE || !is_text(zone)) return "needs a time zone of up to 64 bytes of UTF-8";
    return count == 1 && !column->dtype && !column->length ? NULL : kl_column_fault(column, is_key);
}

static keyless_status check_columns(const keyless_column *columns, unsigned count, bool is_key, keyless_error *error) {
    const char *role = is_key ? "key" : "value";
    const unsigned most = is_key ? KEYLESS_MOST_KEY_COLUMNS : KEYLESS_MOST_VALUE_COLUMNS;
    if (count > most) return kl_error(error, KEYLESS_ERROR_ARGUMENT, "a table has at most %u %s columns", most, role);
    if (count && !columns)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "the %s columns are counted, but not given", role);
    for (unsigned i = 0; i < count; i++) {
        const char *fault = find_fault(columns, count, i, is_key), *name = or_empty(columns[i].name);
        if (!fault) continue;
        const keyless_quoted type = keyless_column_type(columns + i);
        if (*name)
            return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s column %s (%s) %s", role, quote(name).text, type.text,
                            fault);
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s column %u (%s) %s", role, i + 1, type.text, fault);
    }
    return KEYLESS_OK;
}

static keyless_status check_metadata(const keyless_options *options, keyless_error *error) {
    const keyless_pair *pairs = options->metadata;
    uint64_t bytes = 0;
    if (options->metadata_count > KL_MOST_METADATA || (options->metadata_count && !pairs))
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "metadata takes up to 1024 pairs of a name and a text");
    for (unsigned i = 0; i < options->metadata_count; i++) {
        const char *name = or_empty(pairs[i].name), *text = or_empty(pairs[i].text);
        bytes += strlen(name) + strlen(text) + 2;
        if (bytes > KL_MIB) return kl_error(error, KEYLESS_ERROR_ARGUMENT, "metadata takes up to 1 MiB in all");
        if (!*name) return kl_error(error, KEYLESS_ERROR_ARGUMENT, "each item of metadata needs a name");
        if (!is_text(name) || !is_text(text))
            return kl_error(error, KEYLESS_ERROR_ARGUMENT, "metadata %s is not UTF-8 text", quote(name).text);
        for (unsigned earlier = 0; earlier < i; earlier++)
            if (strcmp(pairs[earlier].name, name) == 0)
                return kl_error(error, KEYLESS_ERROR_ARGUMENT, "metadata %s is given twice", quote(name).text);
    }
    return KEYLESS_OK;
}

// ---- The types that follow ----

// These two say what does not go together, or return NULL.
static const char *resolve_keys(keyless_options *options) {
    const keyless_column *columns = options->key_columns;
    if (!options->key_column_count || !columns->dtype) return NULL;
    keyless_key_type type = KEYLESS_KEY_DEFAULT;
    for (unsigned i = 0; i < options->key_column_count; i++) type = kl_joined_key_type(type, columns[i].dtype);
    unsigned *length = type == KEYLESS_KEY_KMER ? &options->kmer_length : &options->hex_digits;
    const bool has_length = kl_is_encoded(type) && columns->length;
    if ((options->key_type && options->key_type != type) || (has_length && *length && *length != columns->length))
        return "the key type does not suit the key's columns; leave it out";
    options->key_type = type;
    if (has_length) *length = columns->length;
    return NULL;
}

static keyless_value_type value_type_of(const keyless_column *columns, unsigned count) {
    const keyless_dtype dtype = columns->dtype;
    if (count > 1 || columns->length || kl_is_wide(dtype)) return KEYLESS_VALUE_ROW;
    if (kl_is_string(dtype)) return dtype == KEYLESS_DTYPE_TEXT ? KEYLESS_VALUE_TEXT : KEYLESS_VALUE_BYTES;
    if (kl_is_float(dtype)) return KEYLESS_VALUE_FLOAT;
    return kl_is_signed(dtype) ? KEYLESS_VALUE_INT : KEYLESS_VALUE_UINT;
}

static const char *resolve_values(keyless_options *options) {
    const keyless_column *columns = options->value_columns;
    if (options->value_column_count && options->kind != KEYLESS_MAP) return "only a map has value columns";
    if (!options->value_column_count || !columns->dtype)
        return options->value_type == KEYLESS_VALUE_ROW ? "value type row follows from value columns; give those"
                                                        : NULL;
    const keyless_value_type type = value_type_of(columns, options->value_column_count);
    const bool is_row = type == KEYLESS_VALUE_ROW;
    if (!options->value_type) options->value_type = type;
    if (is_row ? options->value_type != type : !kl_dtype_suits(columns->dtype, options->value_type))
        return "the value type does not suit the value columns; leave it out";
    const bool is_arithmetic =
        options->is_mutable || options->on_duplicate == KEYLESS_DUPLICATE_SUM || options->counts_records;
    if (is_arithmetic && (is_row || columns->dtype == KEYLESS_DTYPE_DATE || columns->dtype == KEYLESS_DTYPE_TIMESTAMP))
        return "only one column of integers, floats or durations can be summed or mutable";
    if (is_row && options->method && options->method != KEYLESS_METHOD_SLOTS)
        return "several value columns, vectors, decimals and UUIDs need method slots; leave the method at auto";
    options->value_dtype = is_row ? KEYLESS_DTYPE_DEFAULT : columns->dtype;
    return NULL;
}

keyless_status kl_resolve_columns(keyless_options *options, keyless_error *error) {
    keyless_status status = check_columns(options->key_columns, options->key_column_count, true, error);
    if (!status) status = check_columns(options->value_columns, options->value_column_count, false, error);
    if (!status) status = check_metadata(options, error);
    if (status) return status;
    const char *conflict = resolve_keys(options);
    if (!conflict) conflict = resolve_values(options);
    return conflict ? kl_error(error, KEYLESS_ERROR_ARGUMENT, "%s", conflict) : KEYLESS_OK;
}

// ---- The copy ----

// With no room, this only counts the bytes.
typedef struct string_pool {
    char *room;
    size_t used;
} string_pool;

static const char *keep(string_pool *pool, const char *text) {
    const size_t size = strlen(or_empty(text)) + 1;
    pool->used += size;
    return pool->room ? memcpy(pool->room + pool->used - size, or_empty(text), size) : NULL;
}

static void copy_some(keyless_column *to, const keyless_column *from, unsigned count, string_pool *pool) {
    for (unsigned i = 0; i < count; i++) {
        const unsigned precision = from[i].dtype == KEYLESS_DTYPE_DECIMAL ? from[i].precision : 0;
        const char *name = keep(pool, from[i].name), *zone = keep(pool, from[i].time_zone);
        if (to)
            to[i] = (keyless_column){name, from[i].dtype, from[i].scale, precision, from[i].length, .time_zone = zone};
    }
}

static void copy_all(const keyless_options *options, keyless_column *columns, keyless_pair *pairs, string_pool *pool) {
    copy_some(columns, options->key_columns, options->key_column_count, pool);
    copy_some(columns ? columns + options->key_column_count : NULL, options->value_columns, options->value_column_count,
              pool);
    for (unsigned i = 0; i < options->metadata_count; i++) {
        const char *name = keep(pool, options->metadata[i].name), *text = keep(pool, options->metadata[i].text);
        if (pairs) pairs[i] = (keyless_pair){name, text};
    }
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const keyless_pair *)left)->name, ((const keyless_pair *)right)->name);
}

bool kl_copy_columns(keyless_options *options, void **block) {
    const size_t count = options->key_column_count + options->value_column_count;
    string_pool pool = {0};
    copy_all(options, NULL, NULL, &pool);
    *block = NULL;
    if (!pool.used) return true;
    keyless_column *columns = *block =
        malloc(count * sizeof *columns + options->metadata_count * sizeof(keyless_pair) + pool.used);
    if (!columns) return false;
    keyless_pair *pairs = (keyless_pair *)(columns + count);
    copy_all(options, columns, pairs, &(string_pool){(char *)(pairs + options->metadata_count), 0});
    qsort(pairs, options->metadata_count, sizeof *pairs, compare_names);
    keyless_column *values = columns + options->key_column_count;
    if (options->key_column_count && !columns->dtype) columns->dtype = kl_implied_key_dtype(options->key_type);
    if (options->key_column_count == 1) columns->length = options->kmer_length; // the section "keys" has the digits
    options->key_columns = columns;
    options->value_columns = values;
    options->metadata = pairs;
    return true;
}
