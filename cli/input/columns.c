#include "input/columns.h"

#include <strings.h>

#include "input/lines.h"
#include "support/bytes.h"
#include "support/numbers.h"

static const size_t UNSETTLED = SIZE_MAX;

static bool add_column(columns *layout, const char *option, keyless_bytes text, problem *why) {
    uint64_t number = 0;
    bool is_name = parse_uint(text, &number) == NOT_A_NUMBER;
    if (is_name ? text.size == 0 : (number < 1 || number > MOST_COLUMNS))
        return fail(why, "%s: %s is not a column; give a header name, or a number from 1 to %d", option,
                    quote(text).text, MOST_COLUMNS);
    layout->chosen[layout->count++] = is_name ? (column){text, UNSETTLED} : (column){.index = (size_t)number - 1};
    return true;
}

static bool add_key_columns(columns *layout, const char *list, problem *why) {
    for (const char *end;; list = end + 1) {
        if (layout->count == MOST_KEY_COLUMNS) return fail(why, "--key takes at most %d columns", MOST_KEY_COLUMNS);
        end = strchrnul(list, ',');
        if (!add_column(layout, "--key", bytes_between(list, end), why)) return false;
        if (!*end) return true;
    }
}

static bool is_chosen(const columns *layout, size_t index) {
    for (size_t i = 0; i < layout->count; i++)
        if (layout->chosen[i].index == index) return true;
    return false;
}

static size_t first_free_column(const columns *layout) {
    size_t index = 0;
    while (is_chosen(layout, index)) index++;
    return index;
}

/* Fills in what follows from the columns that the user chose. */
static void settle(columns *layout) {
    column *key = &layout->chosen[0], *value = &layout->chosen[layout->key_count];
    if (layout->is_key_implied) key->index = UNSETTLED;
    if (layout->is_value_implied) value->index = UNSETTLED;
    if (layout->is_key_implied) key->index = first_free_column(layout);
    if (layout->is_value_implied) value->index = first_free_column(layout);
    layout->needed = 0;
    for (size_t i = 0; i < layout->count; i++)
        if (layout->chosen[i].index >= layout->needed) layout->needed = layout->chosen[i].index + 1;
}

bool columns_parse(columns *layout, const input_options *options, problem *why) {
    bool has_value = has_value_field(options);
    *layout =
        (columns){.is_key_implied = !options->key_columns, .is_value_implied = has_value && !options->value_column};
    layout->width = SIZE_MAX;
    layout->must_use_all = !options->for_queries && (has_value ? layout->is_value_implied : layout->is_key_implied);

    if (!options->key_columns)
        layout->count++;
    else if (!add_key_columns(layout, options->key_columns, why))
        return false;
    layout->key_count = layout->count;

    if (layout->is_value_implied) layout->count++;
    if (options->value_column && !add_column(layout, "--value", bytes_of(options->value_column), why)) return false;
    if (!columns_have_names(layout)) settle(layout);
    return true;
}

bool columns_have_names(const columns *layout) {
    for (size_t i = 0; i < layout->count; i++)
        if (layout->chosen[i].name.size) return true;
    return false;
}

static bool is_alike(keyless_bytes field, keyless_bytes name) {
    field = without_spaces(field);
    name = without_spaces(name);
    return field.size == name.size && strncasecmp(field.data, name.data, name.size) == 0;
}

typedef struct search {
    size_t matches, index;
} search;

static search find_name(keyless_bytes name, const keyless_bytes *fields, size_t count) {
    search exact = {0}, alike = {0};
    for (size_t index = 0; name.size && index < count; index++) {
        if (same_bytes(fields[index], name)) exact = (search){exact.matches + 1, index};
        if (is_alike(fields[index], name)) alike = (search){alike.matches + 1, index};
    }
    return exact.matches ? exact : alike;
}

size_t columns_count_names(const columns *layout, const keyless_bytes *fields, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < layout->count; i++) found += find_name(layout->chosen[i].name, fields, count).matches > 0;
    return found;
}

const column *columns_find_missing(const columns *layout, const keyless_bytes *fields, size_t count) {
    for (const column *wanted = layout->chosen; wanted < layout->chosen + layout->count; wanted++)
        if (wanted->name.size && find_name(wanted->name, fields, count).matches == 0) return wanted;
    return NULL;
}

bool columns_apply_header(columns *layout, const keyless_bytes *fields, size_t count, const char *where, problem *why) {
    for (column *wanted = layout->chosen; wanted < layout->chosen + layout->count; wanted++) {
        if (!wanted->name.size) continue;
        search found = find_name(wanted->name, fields, count);
        if (found.matches > 1)
            return fail(why, "%s: %zu columns are named %s; choose one by its number, with --header", where,
                        found.matches, quote(wanted->name).text);
        wanted->index = found.index;
    }
    settle(layout);
    return true;
}
