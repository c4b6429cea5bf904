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
    choice->chosen[choice->count++] =
        is_name ? (chosen_column){text, UNSETTLED} : (chosen_column){.index = (size_t)number - 1};
    return true;
}

static bool add_columns(columns *choice, const char *option, const char *list, size_t most, problem *why) {
    if (count_items(list) > most) return fail(why, "%s takes at most %zu columns", option, most);
    for (const char *end;; list = end + 1) {
        end = list + strcspn(list, ",");
        if (!add_column(choice, option, bytes_between(list, end), why)) return false;
        if (!*end) return true;
    }
}

/* Text with commas that is no list of columns, such as "price, net,", can only be one name. */
static bool add_value_columns(columns *choice, const char *list, problem *why) {
    problem as_list;
    if (add_columns(choice, "--value", list, KEYLESS_MOST_VALUE_COLUMNS, &as_list)) {
        if (count_value_columns(choice) > 1) choice->value_list = bytes_of(list);
        return true;
    }
    if (count_items(list) > KEYLESS_MOST_VALUE_COLUMNS) return fail(why, "%s", as_list.message);
    choice->count = choice->key_count;
    return add_column(choice, "--value", bytes_of(list), why);
}

static bool is_chosen(const columns *choice, size_t index) {
    for (size_t i = 0; i < choice->count; i++)
        if (choice->chosen[i].index == index) return true;
    return false;
}

static size_t first_free_column(const columns *choice, size_t index) {
    while (is_chosen(choice, index)) index++;
    return index;
}

/* Fills in what follows from the columns that the user chose. */
static void settle(columns *choice) {
    chosen_column *key = &choice->chosen[0], *end = choice->chosen + choice->count;
    chosen_column *implied_values = choice->is_value_implied ? choice->chosen + choice->key_count : end;
    if (choice->is_key_implied) key->index = UNSETTLED;
    for (chosen_column *value = implied_values; value < end; value++) value->index = UNSETTLED;
    if (choice->is_key_implied) key->index = first_free_column(choice, 0);
    for (chosen_column *value = implied_values; value < end; value++)
        value->index = first_free_column(choice, value == implied_values ? 0 : value[-1].index);
    choice->needed = 0;
    for (size_t i = 0; i < choice->count; i++)
        if (choice->chosen[i].index >= choice->needed) choice->needed = choice->chosen[i].index + 1;
}

static size_t count_implied_values(const input_options *options) {
    return options->table && options->for_map ? keyless_describe(options->table)->value_columns : 1;
}

size_t columns_room(const input_options *options) {
    const size_t implied_keys = options->table ? keyless_describe(options->table)->key_columns : 1;
    return (options->key_columns ? count_items(options->key_columns) : implied_keys) +
           (options->value_columns ? count_items(options->value_columns) : count_implied_values(options));
}

bool columns_parse(columns *choice, const input_options *options, chosen_column *room, problem *why) {
    bool has_value = has_value_field(options);
    *choice = (columns){.chosen = memset(room, 0, columns_room(options) * sizeof *room),
                        .is_key_implied = !options->key_columns,
                        .is_value_implied = has_value && !options->value_columns};
    choice->most_width = SIZE_MAX;
    choice->header.start = 1;
    choice->must_use_all = !options->for_queries && (has_value ? choice->is_value_implied : choice->is_key_implied);

    if (!options->key_columns)
        choice->count++;
    else if (!add_columns(choice, "--key", options->key_columns, MOST_KEY_COLUMNS, why))
        return false;
    choice->key_count = choice->count;

    if (choice->is_value_implied) choice->count += count_implied_values(options);
    if (options->value_columns && !add_value_columns(choice, options->value_columns, why)) return false;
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

/* Returns how many of the chosen columns are looked for one by one. The others are items of a name that is a field. */
static size_t count_separate(const columns *choice, const keyless_bytes *fields, size_t count) {
    return find_name(choice->value_list, fields, count).matches ? choice->key_count : choice->count;
}

size_t columns_count_names(const columns *choice, const keyless_bytes *fields, size_t count) {
    const size_t separate = count_separate(choice, fields, count);
    size_t found = choice->count - separate;
    for (size_t i = 0; i < separate; i++) found += find_name(choice->chosen[i].name, fields, count).matches > 0;
    return found;
}

const chosen_column *columns_find_missing(const columns *choice, const keyless_bytes *fields, size_t count) {
    const chosen_column *end = choice->chosen + count_separate(choice, fields, count);
    for (const chosen_column *wanted = choice->chosen; wanted < end; wanted++)
        if (wanted->name.size && find_name(wanted->name, fields, count).matches == 0) return wanted;
    return NULL;
}

bool has_recorded_names(column_list recorded, const keyless_bytes *fields, size_t count) {
    for (size_t i = 0; i < recorded.count; i++)
        if (find_name(bytes_of(recorded.columns[i].name), fields, count).matches != 1) return false;
    return true;
}

bool has_column_name(keyless_bytes field, const char *name) { return name && *name && is_alike(field, bytes_of(name)); }

static void use_names(chosen_column *chosen, column_list recorded) {
    for (size_t i = 0; i < recorded.count; i++)
        chosen[i] = (chosen_column){bytes_of(recorded.columns[i].name), UNSETTLED};
}

void columns_name_key(columns *choice, column_list recorded) {
    const size_t values = count_value_columns(choice);
    memmove(choice->chosen + recorded.count, choice->chosen + choice->key_count, values * sizeof(chosen_column));
    use_names(choice->chosen, recorded);
    choice->key_count = recorded.count;
    choice->count = recorded.count + values;
    choice->is_key_implied = false;
    choice->must_use_all &= choice->is_value_implied;
}

void columns_name_values(columns *choice, column_list recorded) {
    use_names(choice->chosen + choice->key_count, recorded);
    choice->is_value_implied = choice->must_use_all = false;
}

bool columns_apply_header(columns *choice, const keyless_bytes *fields, size_t count, const char *where, problem *why) {
    if (count_separate(choice, fields, count) < choice->count) {
        choice->chosen[choice->key_count].name = choice->value_list;
        choice->count = choice->key_count + 1;
    }
    for (chosen_column *wanted = choice->chosen; wanted < choice->chosen + choice->count; wanted++) {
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
