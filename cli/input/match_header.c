#include "input/match_header.h"

#include "input/convert.h"
#include "input/types.h"

static bool refuse_other_names(const row_walk *header, column_list recorded, const char *role, problem *why) {
    return refuse(
        header->text, header->row.text, why,
        "the table's %s is named %s, which the header %s does not have exactly once; choose its column%s with --%s",
        role, quote_names(recorded).text, keyless_quote(header->row.text).text, plural(recorded.count), role);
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
        return refuse_other_names(header, key, "key", why);
    columns_name_key(&found->columns, key);
    return true;
}

/* A lone value needs no name, since a row may then have only one column besides its key. */
static bool match_value_names(const row_walk *header, layout *found, problem *why) {
    const column_list values = header->text->set->options.value_types;
    if (!found->columns.is_value_implied) return true;
    if (!has_recorded_names(values, header->fields, header->count))
        return values.count == 1 || !are_all_named(values) || refuse_other_names(header, values, "value", why);
    columns_name_values(&found->columns, values);
    return true;
}

/* --header may be meant only for an update's records. It must not then keep the first key of a list from its removal.
 */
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
                  "its column with --key",
                  keyless_quote(header->row.text).text);
}

bool match_header(const row_walk *header, layout *found, problem *why) {
    if (!match_key_names(header, found, why)) return false;
    if (!match_value_names(header, found, why)) return false;
    return check_header_is_no_key(header, &found->columns, why);
}
