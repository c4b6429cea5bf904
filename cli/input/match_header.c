#include "input/match_header.h"

#include "input/convert.h"
#include "input/types.h"

static bool refuse_other_names(const row_walk *header, column_list recorded, const char *role, const char *option,
                               problem *why) {
    return refuse(
        header->text, header->row.text, why,
        "the table's %s is named %s, which the header %s does not have exactly once; choose its column%s with %s", role,
        quote_names(recorded).text, keyless_quote(header->row.text).text, plural(recorded.count), option);
}

/* Where a header offers several columns, only the names that the table records can choose among them. */
static bool match_key_names(const row_walk *header, layout *found, problem *why) {
    const input_options *options = &header->text->set->options;
    const column_list key = options->key_types;
    const keyless_bytes line = header->row.text;
    if (!found->columns.is_key_implied || !are_all_named(key) || options->format == &FORMAT_LINES) return true;
    const bool has_choice = found->format->has_columns && header->row.filled > 1;
    if (!has_choice && !(key.count > 1 && memchr(line.data, '\t', line.size))) return true;
    if (!has_choice || !has_recorded_names(key, header->fields, header->count))
        return refuse_other_names(header, key, "key", key_option(options), why);
    columns_name_key(&found->columns, key);
    return true;
}

/* A column of another name may well mean something else, even if it is the only one besides the key. */
static bool match_value_names(const row_walk *header, layout *found, problem *why) {
    const column_list values = header->text->set->options.value_types;
    if (!found->columns.is_value_implied) return true;
    if (!has_recorded_names(values, header->fields, header->count))
        return !are_all_named(values) || refuse_other_names(header, values, "value", "--value", why);
    columns_name_values(&found->columns, values);
    return true;
}

/* The user may mean --header only for an update's records, and not for its list of keys to remove. Skipping that list's
 * first line would then leave a key in the table. */
static bool check_header_is_no_key(const row_walk *header, const columns *choice, problem *why) {
    const input_options *options = &header->text->set->options;
    if (!options->for_removals || columns_have_names(choice) || header->count < choice->needed) return true;
    buffer text = {0};
    for (size_t i = 0; i < choice->key_count; i++) {
        const keyless_bytes field = header->fields[choice->chosen[i].index];
        buffer_append(&text, field.data, field.size);
        buffer_push(&text, '\t');
    }
    lone_record key;
    bool is_present = false;
    if (convert_key(options, (keyless_bytes){text.data, text.size - 1}, &key, &(problem){0}))
        (void)keyless_get_many_columns(options->table, key.arrays, key.record.key_count, 1, &key.value, &is_present,
                                       NULL);
    buffer_free(&text);
    return !is_present ||
           refuse(header->text, header->row.text, why,
                  "--header would skip %s, which the table calls present; put a header above it, or if it is one, name "
                  "its column with --remove-key",
                  keyless_quote(header->row.text).text);
}

static bool names_key(const keyless_table *table, keyless_bytes field) {
    for (unsigned i = 0; i < keyless_describe(table)->key_columns; i++)
        if (has_column_name(field, keyless_key_column(table, i).name)) return true;
    return false;
}

static bool names_value(const keyless_table *table, keyless_bytes field) {
    for (unsigned i = 0; i < keyless_describe(table)->value_columns; i++)
        if (has_column_name(field, keyless_value_column(table, i).name)) return true;
    return false;
}

/* A lone column needs no name to be the key, but one that has a value's name is something else. */
static bool check_lone_column(const row_walk *first, const columns *choice, problem *why) {
    const input_options *options = &first->text->set->options;
    const keyless_bytes field = first->fields[0];
    if (first->row.filled > 1 || !choice->is_key_implied || options->format == &FORMAT_LINES) return true;
    if (!names_value(options->table, field) || names_key(options->table, field)) return true;
    return refuse(
        first->text, first->row.text, why,
        "%s names a value of the table, not its key; if this column holds keys all the same, name it with %s%s",
        keyless_quote(field).text, key_option(options),
        options->header ? "" : ", or give --no-header if the line is a key");
}

/* The columns of --key or --value stand for the table's, in order. A list that has one of the table's names in another
 * place is most likely a mistake, so it is refused. */
static bool check_order(const row_walk *header, const chosen_column *chosen, size_t count, column_list recorded,
                        const char *option, problem *why) {
    for (size_t i = 0; count == recorded.count && i < count; i++) {
        if (has_column_name(chosen[i].name, recorded.columns[i].name)) continue;
        for (size_t other = 0; other < count; other++)
            if (has_column_name(chosen[i].name, recorded.columns[other].name))
                return refuse(
                    header->text, header->row.text, why,
                    "%s has %s in place %zu, and the table has it in place %zu; list the columns in the table's "
                    "order, or by their numbers with --header if they are to change places",
                    option, keyless_quote(chosen[i].name).text, i + 1, other + 1);
    }
    return true;
}

bool check_has_no_names(const row_walk *first, const layout *found, problem *why) {
    const input_options *options = &first->text->set->options;
    const columns *choice = &found->columns;
    if (!check_lone_column(first, choice, why)) return false;
    /* Where the key's column is known, a header among queries is merely absent. */
    const bool is_harmless = choice->is_key_implied ? first->row.filled == 1 : options->for_queries;
    if (is_harmless || !found->format->has_columns) return true;
    const phrase advice = choice->is_key_implied ? phrase_of("name the key's column with %s", key_option(options))
                                                 : phrase_of("skip it with --header");
    for (size_t i = 0; i < first->count; i++)
        if (names_key(options->table, first->fields[i]) || names_value(options->table, first->fields[i]))
            return refuse(
                first->text, first->row.text, why,
                "%s looks like a header, since the table has a column %s; %s, or give --no-header if it is a record",
                keyless_quote(first->row.text).text, keyless_quote(first->fields[i]).text, advice.text);
    return true;
}

bool match_header(const row_walk *header, layout *found, problem *why) {
    const input_options *options = &header->text->set->options;
    const columns *choice = &found->columns;
    const chosen_column *values = choice->chosen + choice->key_count;
    if (!check_order(header, choice->chosen, choice->key_count, options->key_types, key_option(options), why))
        return false;
    if (!check_order(header, values, count_value_columns(choice), options->value_types, "--value", why)) return false;
    if (!check_lone_column(header, choice, why)) return false;
    if (!match_key_names(header, found, why)) return false;
    if (!match_value_names(header, found, why)) return false;
    return check_header_is_no_key(header, &found->columns, why);
}
