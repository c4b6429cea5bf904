#include "input/types.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/cells.h"

enum { MOST_DECIMAL_DIGITS = 38, MICROSECOND_SCALE = 6, LONGEST_VECTOR = 1 << 20 };

static const keyless_dtype KEY_DTYPES[] = {
    [KEYLESS_KEY_TEXT] = KEYLESS_DTYPE_TEXT, [KEYLESS_KEY_BYTES] = KEYLESS_DTYPE_BYTES,
    [KEYLESS_KEY_INT] = KEYLESS_DTYPE_INT64, [KEYLESS_KEY_HEX] = KEYLESS_DTYPE_HEX,
    [KEYLESS_KEY_KMER] = KEYLESS_DTYPE_KMER,
};

static const keyless_dtype VALUE_DTYPES[] = {
    [KEYLESS_VALUE_UINT] = KEYLESS_DTYPE_UINT64,   [KEYLESS_VALUE_INT] = KEYLESS_DTYPE_INT64,
    [KEYLESS_VALUE_FLOAT] = KEYLESS_DTYPE_FLOAT64, [KEYLESS_VALUE_TEXT] = KEYLESS_DTYPE_TEXT,
    [KEYLESS_VALUE_BYTES] = KEYLESS_DTYPE_BYTES,
};

/* ---- Lists ---- */

static column_list new_list(size_t count) { return (column_list){allocate(count, sizeof(keyless_column)), count}; }

/* A list owns its columns' strings. */
static keyless_column copy_column(keyless_column original) {
    if (original.name) original.name = copy_string(bytes_of(original.name));
    if (original.time_zone) original.time_zone = copy_string(bytes_of(original.time_zone));
    return original;
}

void column_list_free(column_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free((char *)list->columns[i].name);
        free((char *)list->columns[i].time_zone);
    }
    free(list->columns);
    *list = (column_list){0};
}

static column_list list_columns(const keyless_table *table, bool of_key) {
    const keyless_info *info = keyless_describe(table);
    const column_list list = new_list(of_key ? info->key_columns : info->value_columns);
    for (unsigned i = 0; i < list.count; i++)
        list.columns[i] = copy_column(of_key ? keyless_key_column(table, i) : keyless_value_column(table, i));
    return list;
}

phrase name_types(column_list list) {
    phrase names = {""};
    size_t size = 0;
    for (size_t i = 0; i < list.count && size < sizeof names.text; i++)
        size += (size_t)snprintf(names.text + size, sizeof names.text - size, "%s%s", i ? "," : "",
                                 keyless_column_type(&list.columns[i]).text);
    if (size >= sizeof names.text) memcpy(names.text + sizeof names.text - sizeof "...", "...", sizeof "...");
    return names;
}

static phrase name_table_types(const keyless_table *table, bool of_key) {
    column_list list = list_columns(table, of_key);
    const phrase names = name_types(list);
    column_list_free(&list);
    return names;
}

/* Whether the key type says all there is to say about reading the keys. */
static bool has_simple_table_keys(const keyless_table *table) {
    const keyless_column first = keyless_key_column(table, 0);
    return keyless_describe(table)->key_columns == 1 && (holds_strings(&first) || holds_integers(&first));
}

/* Whether the value type does so for the values. */
static bool has_simple_table_values(const keyless_table *table) {
    const keyless_value_type type = keyless_describe(table)->value_type;
    const keyless_dtype dtype = keyless_value_column(table, 0).dtype;
    return type != KEYLESS_VALUE_ROW &&
           (dtype == VALUE_DTYPES[type] || dtype == KEYLESS_DTYPE_INT64 || dtype == KEYLESS_DTYPE_UINT64);
}

phrase name_key_type(const keyless_table *table) {
    const keyless_info *info = keyless_describe(table);
    if (!has_simple_table_keys(table)) return name_table_types(table, true);
    const unsigned length = info->kmer_length ? info->kmer_length : info->hex_digits;
    return phrase_of(length ? "%s:%u" : "%s", keyless_key_type_name(info->key_type), length);
}

phrase name_value_type(const keyless_table *table) {
    if (!has_simple_table_values(table)) return name_table_types(table, false);
    return phrase_of("%s", keyless_value_type_name(keyless_describe(table)->value_type));
}

phrase name_stated_values(const input_options *options) {
    if (options->table) return name_value_type(options->table);
    if (!options->value_type) return name_types(options->value_types);
    return phrase_of("%s", keyless_value_type_name(options->value_type));
}

bool are_all_named(column_list list) {
    for (size_t i = 0; i < list.count; i++)
        if (!list.columns[i].name || !*list.columns[i].name) return false;
    return list.count > 0;
}

keyless_quoted quote_names(column_list list) {
    buffer names = {0};
    for (size_t i = 0; i < list.count; i++) {
        if (i > 0) buffer_push(&names, ',');
        buffer_append(&names, list.columns[i].name, strlen(list.columns[i].name));
    }
    const keyless_quoted quoted = keyless_quote(bytes_in(&names));
    buffer_free(&names);
    return quoted;
}

phrase suggest_key_columns(column_list key) {
    if (key.count > 1 && are_all_named(key)) return phrase_of("%s", quote_names(key).text);
    phrase numbers = {"1,2"};
    for (size_t number = 3; number <= key.count; number++) numbers = phrase_of("%s,%zu", numbers.text, number);
    return numbers;
}

/* ---- Parsing ---- */

/* Returns the end of the first item: a comma that is not in brackets, or `end`. */
static const char *end_of_item(const char *next, const char *end) {
    for (int depth = 0; next < end && (depth > 0 || *next != ','); next++)
        depth += (*next == '(' || *next == '[') - (*next == ')' || *next == ']');
    return next;
}

static bool parse_parameter(keyless_bytes text, unsigned least, unsigned most, unsigned *parameter) {
    uint64_t number = 0;
    const bool is_number = parse_uint(text, &number) == PARSED;
    *parameter = (unsigned)number;
    return is_number && number >= least && number <= most;
}

static bool parse_unit(keyless_bytes text, unsigned *scale) {
    static const char *const UNITS[] = {"s", "ms", "us", "ns"};
    for (*scale = 0; *scale / 3 < sizeof UNITS / sizeof UNITS[0]; *scale += 3)
        if (same_bytes(text, bytes_of(UNITS[*scale / 3]))) return true;
    return false;
}

/* Reads what follows the name of the column's dtype. */
static bool parse_parameters(keyless_bytes text, keyless_column *type) {
    const bool is_decimal = type->dtype == KEYLESS_DTYPE_DECIMAL;
    const bool is_time = type->dtype == KEYLESS_DTYPE_TIMESTAMP || type->dtype == KEYLESS_DTYPE_DURATION;
    if (is_time) type->scale = MICROSECOND_SCALE;
    if (text.size == 0) return !is_decimal;
    const char *start = text.data, *end = start + text.size - 1;
    if (*start != (is_decimal ? '(' : '[') || *end != (is_decimal ? ')' : ']')) return false;
    const char *comma = end_of_item(start + 1, end);
    const keyless_bytes first = without_spaces(bytes_between(start + 1, comma));
    const keyless_bytes second = without_spaces(bytes_between(comma + (comma < end), end));
    if (is_decimal)
        return parse_parameter(first, 1, MOST_DECIMAL_DIGITS, &type->precision) &&
               (comma == end || parse_parameter(second, 0, type->precision, &type->scale));
    if (type->dtype == KEYLESS_DTYPE_TIMESTAMP && second.size)
        type->time_zone = copy_string(second);
    else if (comma < end)
        return false;
    if (is_time) return parse_unit(first, &type->scale);
    return type->dtype <= KEYLESS_DTYPE_FLOAT64 && parse_parameter(first, 1, LONGEST_VECTOR, &type->length);
}

/* Takes a type as keyless_column_type spells it, apart from the strings. */
static bool parse_column_type(const char *text, keyless_column *type) {
    const keyless_bytes name = {text, strcspn(text, "([")};
    for (type->dtype = KEYLESS_DTYPE_BOOL; keyless_dtype_name(type->dtype); type->dtype++)
        if (!holds_strings(type) && same_bytes(name, bytes_of(keyless_dtype_name(type->dtype))))
            return parse_parameters(bytes_of(text + name.size), type);
    return false;
}

/* The library knows the key types and value types, and sets one in `simple`. Any other type leaves that at 0. */
static bool parse_type(const char *text, bool is_key, keyless_column *type, keyless_options *simple, problem *why) {
    keyless_error error;
    *simple = (keyless_options){.size = sizeof *simple};
    if (keyless_set_option(simple, is_key ? "key-type" : "value-type", text, &error) == KEYLESS_OK) {
        type->dtype = is_key ? KEY_DTYPES[simple->key_type] : VALUE_DTYPES[simple->value_type];
        type->length = simple->kmer_length + (simple->hex_digits == KEYLESS_ANY_DIGITS ? 0 : simple->hex_digits);
        return true;
    }
    *simple = (keyless_options){0};
    const bool is_type = parse_column_type(text, type);
    const bool is_for_values = holds_floats(type) || type->dtype == KEYLESS_DTYPE_DURATION || type->length;
    if (is_type && !(is_key && is_for_values)) return true;
    return fail(why,
                "--%s-type takes, for each column, one of %s, bool, int8 to uint64, date, timestamp[UNIT], "
                "timestamp[UNIT, ZONE], decimal(DIGITS,SCALE) and uuid, with UNIT s, ms, us or ns; not %s",
                is_key ? "key" : "value",
                is_key ? "text, bytes, int, hex, hex:N (even, up to 8192), hex:any, kmer:K (up to 64)"
                       : "uint, int, float, text, bytes, float16, float32, float32[LENGTH], duration[UNIT]",
                keyless_quote(bytes_of(text)).text);
}

static bool parse_list(const char *text, bool is_key, column_list *list, keyless_options *simple, problem *why) {
    const char *end = text + strlen(text);
    column_list_free(list);
    list->columns = allocate(count_items(text), sizeof *list->columns);
    for (const char *start = text, *comma; start <= end; start = comma + 1) {
        comma = end_of_item(start, end);
        char *item = copy_string(without_spaces(bytes_between(start, comma)));
        const bool is_type = parse_type(item, is_key, &list->columns[list->count++], simple, why);
        free(item);
        if (!is_type) return false;
    }
    if (list->count > 1) *simple = (keyless_options){0};
    return true;
}

bool parse_key_types(input_options *options, const char *list, problem *why) {
    keyless_options simple = {};
    if (!parse_list(list, true, &options->key_types, &simple, why)) return false;
    const bool is_int = options->key_types.count == 1 && options->key_types.columns->dtype == KEYLESS_DTYPE_INT64;
    options->key_type = is_int ? KEYLESS_KEY_INT : simple.key_type;
    options->kmer_length = simple.kmer_length;
    options->hex_digits = simple.hex_digits;
    return true;
}

bool parse_value_types(input_options *options, const char *list, problem *why) {
    keyless_options simple = {};
    if (!parse_list(list, false, &options->value_types, &simple, why)) return false;
    options->value_type = simple.value_type;
    return true;
}

/* ---- A table's types ---- */

/* Plain `hex` leaves the number of digits open, and plain `int` the width of a key. */
static bool names_type(const keyless_column *stated, const keyless_column *actual, bool is_key) {
    if (stated->dtype == KEYLESS_DTYPE_HEX && stated->length == 0) return actual->dtype == KEYLESS_DTYPE_HEX;
    if (stated->dtype == KEYLESS_DTYPE_INT64 && is_key) return holds_integers(actual);
    return strcmp(keyless_column_type(stated).text, keyless_column_type(actual).text) == 0;
}

static bool names_types(column_list stated, const keyless_table *table, bool of_key) {
    column_list actual = list_columns(table, of_key);
    bool is_named = stated.count <= 1 || stated.count == actual.count;
    for (size_t i = 0; is_named && stated.count && i < actual.count; i++)
        is_named = names_type(&stated.columns[i % stated.count], &actual.columns[i], of_key);
    column_list_free(&actual);
    return is_named;
}

bool adopt_table_types(input_options *options, const keyless_table *table, problem *why) {
    const keyless_info *info = keyless_describe(table);
    if (!names_types(options->key_types, table, true) ||
        (options->hex_digits == KEYLESS_ANY_DIGITS && info->hex_digits))
        return fail(why, "the table has keys of type %s; drop --key-type", name_key_type(table).text);
    options->kmer_length = info->kmer_length;
    options->hex_digits = info->hex_digits;
    /* A new key must fit its column, so an update reads narrow integers by their own type. */
    const keyless_column first = keyless_key_column(table, 0);
    const bool must_fit =
        options->for_updates && holds_integers(&first) && keyless_item_size(&first) < sizeof(uint64_t);
    options->key_type = has_simple_table_keys(table) && !must_fit ? info->key_type : KEYLESS_KEY_DEFAULT;
    options->table = table;
    options->types_are_fixed = true;
    if (!options->for_map) return true;
    if (options->value_type != info->value_type && !names_types(options->value_types, table, false))
        return fail(why, "the table has values of type %s; drop --value-type", name_value_type(table).text);
    options->value_type = info->value_type;
    return true;
}

/* ---- Settling ---- */

/* One stated type serves all the columns. */
static bool spread_types(column_list *list, size_t count, const char *option, problem *why) {
    const column_list stated = *list;
    *list = new_list(count);
    if (stated.count > 1 && stated.count != count)
        return fail(why, "--%s-type has %zu types for %zu column%s; give one for each column of --%s, or one for all",
                    option, stated.count, count, plural(count), option);
    for (size_t i = 0; stated.count && i < count; i++) list->columns[i] = copy_column(stated.columns[i % stated.count]);
    return true;
}

/* A query that is too large for its column is merely absent, so it is parsed as the widest type of its kind. Keys of
 * type int are always read into 64 bits. */
static void widen_for_queries(keyless_column *type) {
    if (holds_integers(type)) type->dtype = KEYLESS_DTYPE_INT64;
    if (type->dtype == KEYLESS_DTYPE_DECIMAL) type->precision = MOST_DECIMAL_DIGITS;
}

/* The key type of several columns is text or bytes if all are, since their lines may then be looked up whole. */
static keyless_key_type common_key_type(column_list list) {
    keyless_key_type type = KEYLESS_KEY_TEXT;
    for (size_t i = 0; i < list.count; i++) {
        const keyless_dtype dtype = list.columns[i].dtype;
        if (dtype != KEYLESS_DTYPE_TEXT && dtype != KEYLESS_DTYPE_BYTES) return KEYLESS_KEY_DEFAULT;
        if (dtype == KEYLESS_DTYPE_BYTES) type = KEYLESS_KEY_BYTES;
    }
    return type;
}

bool settle_key_types(input_options *options, size_t key_columns, problem *why) {
    column_list *list = &options->key_types;
    if (options->table)
        *list = list_columns(options->table, true);
    else if (!spread_types(list, key_columns, "key", why))
        return false;
    for (keyless_column *type = list->columns; type < list->columns + list->count; type++) {
        if (!type->dtype) type->dtype = KEY_DTYPES[options->key_type];
        if (options->for_queries || options->key_type == KEYLESS_KEY_INT) widen_for_queries(type);
    }
    if (list->count > 1) {
        options->key_type = common_key_type(*list);
        options->kmer_length = options->hex_digits = 0;
    }
    if (key_columns == 1 || key_columns == list->count || !has_key_arrays(options)) return true;
    return fail(why, "--key has %zu columns, but the table's key has %zu, of type %s", key_columns, list->count,
                name_types(*list).text);
}

void use_value_type(input_options *options, keyless_value_type type) {
    options->value_type = type;
    options->value_types.columns[0].dtype = VALUE_DTYPES[type];
}

bool has_simple_values(const input_options *options) {
    return options->table ? has_simple_table_values(options->table) : options->value_type != KEYLESS_VALUE_DEFAULT;
}

bool has_integer_values(const input_options *options) {
    return has_value_numbers(options) && holds_integers(options->value_types.columns);
}

bool settle_value_types(input_options *options, size_t value_columns, problem *why) {
    if (options->table) {
        options->value_types = options->for_map ? list_columns(options->table, false) : (column_list){0};
        if (options->for_map && has_simple_table_values(options->table)) use_value_type(options, options->value_type);
        return true;
    }
    if (!spread_types(&options->value_types, value_columns, "value", why)) return false;
    if (value_columns > 1) options->value_type = KEYLESS_VALUE_DEFAULT;
    if (options->value_type) use_value_type(options, options->value_type);
    return true;
}
