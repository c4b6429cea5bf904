#include "input/columns.h"

#include <strings.h>

#include "support/bytes.h"
#include "support/numbers.h"

static const size_t UNSETTLED = SIZE_MAX;

header_fingerprint fingerprint_header(keyless_bytes text) {
    const unsigned char *byte = text.data;
    header_fingerprint print = {.size = text.size, .hash = 0xcbf29ce484222325}; /* FNV-1a */
    for (size_t i = 0; i < text.size; i++) {
        print.hash = (print.hash ^ byte[i]) * 0x100000001b3;
        const uint64_t spread = (byte[i] + UINT64_C(1)) * 0x9e3779b97f4a7c15;
        print.unordered_hash += (spread ^ spread >> 32) * spread;
    }
    for (size_t i = 0; i < text.size && i < sizeof print.start; i++) {
        print.mask |= (uint64_t)UINT8_MAX << 8 * i;
        print.start |= (uint64_t)byte[i] << 8 * i;
    }
    return print;
}

static bool add_column(columns *choice, const char *option, keyless_bytes text, problem *why) {
    uint64_t number = 0;
    bool is_name = parse_uint(text, &number) == NOT_A_NUMBER;
    if (is_name ? text.size == 0 : (number < 1 || number > MOST_COLUMNS))
        return fail(why, "%s: %s is not a column; give a header name, or a number from 1 to %d", option,
                    keyless_quote(text).text, MOST_COLUMNS);
    choice->chosen[choice->count++] = is_name ? (column){text, UNSETTLED} : (column){.index = (size_t)number - 1};
    return true;
}

static bool add_key_columns(columns *choice, const char *list, problem *why) {
    for (const char *end;; list = end + 1) {
        if (choice->count == MOST_KEY_COLUMNS) return fail(why, "--key takes at most %d columns", MOST_KEY_COLUMNS);
        end = list + strcspn(list, ",");
        if (!add_column(choice, "--key", bytes_between(list, end), why)) return false;
        if (!*end) return true;
    }
}

static bool is_chosen(const columns *choice, size_t index) {
    for (size_t i = 0; i < choice->count; i++)
        if (choice->chosen[i].index == index) return true;
    return false;
}

static size_t first_free_column(const columns *choice) {
    size_t index = 0;
    while (is_chosen(choice, index)) index++;
    return index;
}

/* Fills in what follows from the columns that the user chose. */
static void settle(columns *choice) {
    column *key = &choice->chosen[0], *value = &choice->chosen[choice->key_count];
    if (choice->is_key_implied) key->index = UNSETTLED;
    if (choice->is_value_implied) value->index = UNSETTLED;
    if (choice->is_key_implied) key->index = first_free_column(choice);
    if (choice->is_value_implied) value->index = first_free_column(choice);
    choice->needed = 0;
    for (size_t i = 0; i < choice->count; i++)
        if (choice->chosen[i].index >= choice->needed) choice->needed = choice->chosen[i].index + 1;
}

bool columns_parse(columns *choice, const input_options *options, problem *why) {
    bool has_value = has_value_field(options);
    *choice =
        (columns){.is_key_implied = !options->key_columns, .is_value_implied = has_value && !options->value_column};
    choice->most_width = SIZE_MAX;
    choice->header.start = 1;
    choice->must_use_all = !options->for_queries && (has_value ? choice->is_value_implied : choice->is_key_implied);

    if (!options->key_columns)
        choice->count++;
    else if (!add_key_columns(choice, options->key_columns, why))
        return false;
    choice->key_count = choice->count;

    if (choice->is_value_implied) choice->count++;
    if (options->value_column && !add_column(choice, "--value", bytes_of(options->value_column), why)) return false;
    if (!columns_have_names(choice)) settle(choice);
    return true;
}

bool columns_have_names(const columns *choice) {
    for (size_t i = 0; i < choice->count; i++)
        if (choice->chosen[i].name.size) return true;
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

size_t columns_count_names(const columns *choice, const keyless_bytes *fields, size_t count) {
    size_t found = 0;
    for (size_t i = 0; i < choice->count; i++) found += find_name(choice->chosen[i].name, fields, count).matches > 0;
    return found;
}

const column *columns_find_missing(const columns *choice, const keyless_bytes *fields, size_t count) {
    for (const column *wanted = choice->chosen; wanted < choice->chosen + choice->count; wanted++)
        if (wanted->name.size && find_name(wanted->name, fields, count).matches == 0) return wanted;
    return NULL;
}

bool columns_apply_header(columns *choice, const keyless_bytes *fields, size_t count, const char *where, problem *why) {
    for (column *wanted = choice->chosen; wanted < choice->chosen + choice->count; wanted++) {
        if (!wanted->name.size) continue;
        search found = find_name(wanted->name, fields, count);
        if (found.matches > 1)
            return fail(why, "%s: %zu columns are named %s; choose one by its number, with --header", where,
                        found.matches, keyless_quote(wanted->name).text);
        wanted->index = found.index;
    }
    settle(choice);
    return true;
}
