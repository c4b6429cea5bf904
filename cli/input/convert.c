#include "input/convert.h"

#include "input/fasta.h"
#include "input/odd_queries.h"
#include "input/quotes.h"
#include "input/types.h"
#include "support/cells.h"
#include "support/scan.h"

static const char NOT_UTF8[] = "is not UTF-8 text, or holds a zero byte";
static const char NAME_ENCODING[] = "name the input's encoding, as in --encoding windows-1252";

static bool field_is_text(keyless_bytes field) { return is_text(field.data, field.size); }

/* ---- Messages ---- */

/* Drops record `index` and those after it, and returns its place. */
static uint64_t stop_at(input_chunk *chunk, size_t index) {
    chunk->records.count = index;
    return chunk->records.places[index];
}

/* Spreadsheets write a long integer as 1.23E+15 or 1,23E+15. */
static bool is_in_scientific_form(keyless_bytes text) {
    return memmem(text.data, text.size, "E+", 2) || memmem(text.data, text.size, "e+", 2);
}

const char *header_advice(const input_options *options, keyless_bytes field, uint64_t place) {
    const bool may_be_header = place_line(place) == 1 && !options->header && !options->no_header && is_word(field);
    return may_be_header ? ", skip it with --header if it names the columns" : "";
}

/* Words a cell's column, as in ` in column "price"`. `number` is its place in the record from 1, or 0 to leave it out.
 */
static phrase word_column(const keyless_column *type, keyless_bytes name, size_t number) {
    if (name.size == 0 && type->name) name = bytes_of(type->name);
    if (name.size) return phrase_of(" in column %s", keyless_quote(name).text);
    return number ? phrase_of(" in column %zu", number) : phrase_of("%s", "");
}

static phrase name_key_column(const input_chunk *chunk, size_t number) {
    const input_options *options = &chunk->set->options;
    const keyless_column *type = &options->key_types.columns[number];
    const bool is_compound = options->key_types.count > 1;
    if (!chunk->format->has_columns || chunk->columns.key_count != options->key_types.count)
        return word_column(type, bytes_of(""), is_compound ? number + 1 : 0);
    const chosen_column *chosen = &chunk->columns.chosen[number];
    return word_column(type, chosen->name, has_key_arrays(options) ? chosen->index + 1 : 0);
}

static phrase name_value_column(const input_chunk *chunk, size_t number) {
    const input_options *options = &chunk->set->options;
    const chosen_column *chosen = &chunk->columns.chosen[chunk->columns.key_count + number];
    return word_column(&options->value_types.columns[number], chosen->name,
                       options->value_type ? 0 : chosen->index + 1);
}

static phrase word_fault(parse_result result, const keyless_column *type, const char *type_name) {
    switch (result) {
    case OUT_OF_RANGE: return phrase_of("is out of range for type %s", type_name);
    case INEXACT: return phrase_of("has more digits than type %s keeps", type_name);
    case LACKS_OFFSET: return phrase_of("needs an offset such as +01:00, or Z, for type %s", type_name);
    case HAS_OFFSET: return phrase_of("has an offset from UTC, but type %s has no time zone", type_name);
    default: break;
    }
    const char *example = example_of(type);
    return example ? phrase_of("does not fit type %s (%s)", type_name, example)
                   : phrase_of("does not fit type %s", type_name);
}

static phrase word_key_fault(parse_result result, const keyless_column *type) {
    if (type->dtype == KEYLESS_DTYPE_TEXT) return phrase_of("%s", NOT_UTF8);
    if (type->dtype != KEYLESS_DTYPE_INT64) return word_fault(result, type, keyless_column_type(type).text);
    return phrase_of("%s", result == OUT_OF_RANGE ? "is outside the range of type int, -2^63 to 2^64-1"
                                                  : "is not a decimal integer");
}

static phrase name_values(const input_options *options, size_t column) {
    if (options->value_types.count == 1) return name_stated_values(options);
    return phrase_of("%s", keyless_column_type(&options->value_types.columns[column]).text);
}

static bool refuse_key(input_chunk *chunk, size_t column, size_t index, parse_result result, problem *why) {
    const input_options *options = &chunk->set->options;
    const keyless_column *type = &options->key_types.columns[column];
    const keyless_bytes field = key_fields(&chunk->records, column)[index];
    const bool is_fixed = options->types_are_fixed;
    const keyless_quoted key = keyless_quote(field);
    const phrase where = name_key_column(chunk, column), fault = word_key_fault(result, type);
    const uint64_t place = stop_at(chunk, index);
    if (type->dtype == KEYLESS_DTYPE_TEXT)
        return fail_at(why, chunk->set, place, "key %s%s %s; %s%s", key.text, where.text, fault.text, NAME_ENCODING,
                       is_fixed ? "" : ", or keep the bytes with --key-type bytes");
    if (holds_integers(type) && is_in_scientific_form(field))
        return fail_at(why, chunk->set, place,
                       "key %s%s looks like an integer that a spreadsheet has rounded, so digits are lost; export the "
                       "column again as text%s",
                       key.text, where.text, is_fixed ? "" : ", or keep it as it is with --key-type text");
    return fail_at(why, chunk->set, place, "key %s%s %s; fix the line%s%s, or %s", key.text, where.text, fault.text,
                   header_advice(options, field, place), skipping_advice(options, ", pass over it with --skip-invalid"),
                   is_fixed ? "choose the column with --key" : "use --key-type text");
}

static bool takes_nulls(const input_options *options) {
    return !options->needs_numbers && !options->for_changes && !options->sums_values;
}

static bool refuse_value(input_chunk *chunk, size_t column, size_t index, parse_result result, problem *why) {
    const input_options *options = &chunk->set->options;
    const keyless_column *type = &options->value_types.columns[column];
    const keyless_bytes text = value_fields(&chunk->records, column)[index];
    const keyless_quoted value = keyless_quote(text);
    const phrase where = name_value_column(chunk, column), type_name = name_values(options, column);
    const phrase fault = word_fault(result, type, type_name.text);
    const uint64_t place = stop_at(chunk, index);
    if (type->dtype == KEYLESS_DTYPE_TEXT)
        return fail_at(why, chunk->set, place, "value %s%s %s; %s, or keep the bytes with --value-type bytes",
                       value.text, where.text, NOT_UTF8, NAME_ENCODING);
    if (marks_missing_number(text) && takes_nulls(options) && !options->types_are_fixed)
        return fail_at(why, chunk->set, place,
                       "value %s%s is a missing number; for a null, leave the cell empty%s, or keep it with "
                       "--value-type text",
                       value.text, where.text,
                       options->values_are_guessed && options->value_type ? " and give --value-type int" : "");
    if (marks_missing_number(text))
        return fail_at(why, chunk->set, place,
                       "value %s%s is a missing number, which type %s cannot hold here; fill it in or remove the line",
                       value.text, where.text, type_name.text);
    if (!example_of(type) && !is_word(text) && memchr(text.data, ',', text.size))
        return fail_at(why, chunk->set, place,
                       "value %s%s has a comma, so it does not fit type %s; write numbers with a decimal point and no "
                       "thousands separators",
                       value.text, where.text, type_name.text);
    if (options->values_are_guessed)
        return fail_at(why, chunk->set, place,
                       "value %s%s %s, which the first records suggested; fix the line, or choose with "
                       "--value-type uint|int|float%s%s",
                       value.text, where.text, fault.text,
                       options->needs_numbers ? " (a mutable map holds only numbers)" : "|text",
                       options->value_type ? "" : ", one for each column");
    return fail_at(why, chunk->set, place, "value %s%s %s; fix the line%s, or build with another --value-type",
                   value.text, where.text, fault.text, header_advice(options, text, place));
}

/* ---- Keys ---- */

static parse_result check_text(const keyless_column *type, keyless_bytes text, void *item) {
    (void)type, (void)item;
    return field_is_text(text) ? PARSED : NOT_A_NUMBER;
}

/* Returns NULL if the column's fields need no look. */
static cell_parser *parser_of_key(const input_options *options, size_t column, bool checks_text) {
    const keyless_column *type = &options->key_types.columns[column];
    if (type->dtype == KEYLESS_DTYPE_TEXT) return checks_text ? check_text : NULL;
    return holds_strings(type) ? NULL : key_parser(type);
}

/* A query keeps its text, for --with-key. */
static void skip_key(input_chunk *chunk, size_t index) {
    const records *found = &chunk->records;
    if (!chunk->set->options.for_queries) found->keys[index].data = NULL;
    found->lacks_key[index] = true;
    chunk->skipped++;
}

/* Divides a key at its tabs, into fields that lie `stride` apart. It changes nothing unless they are `count`. */
static bool split_key(keyless_bytes *fields, size_t stride, size_t count) {
    const char *start = fields->data, *end = start + fields->size;
    if (count_byte(start, fields->size, '\t') != count - 1) return false;
    for (size_t column = 0; column < count; column++) {
        const char *tab = column + 1 < count ? memchr(start, '\t', (size_t)(end - start)) : end;
        fields[column * stride] = bytes_between(start, tab);
        start = tab + 1;
    }
    return true;
}

/* A table's compound key may come as one field, with tabs in it. One that is skipped gets empty further columns. */
static bool split_keys(input_chunk *chunk, problem *why) {
    const input_options *options = &chunk->set->options;
    const records *found = &chunk->records;
    for (size_t i = 0; i < found->count; i++) {
        if (found->keys[i].size && split_key(&found->keys[i], found->room, found->key_count)) continue;
        for (size_t column = 1; column < found->key_count; column++) key_fields(found, column)[i] = (keyless_bytes){0};
        if (found->keys[i].size == 0) continue;
        if (!options->skip_invalid)
            return fail_at(why, chunk->set, stop_at(chunk, i),
                           "key %s is not the table's %zu columns (%s) with tabs between them; choose the columns, as "
                           "in --key %s%s",
                           keyless_quote(found->keys[i]).text, found->key_count, name_types(options->key_types).text,
                           suggest_key_columns(options->key_types).text,
                           skipping_advice(options, ", or pass over it with --skip-invalid"));
        skip_key(chunk, i);
    }
    return true;
}

/* A table of format 1 may have the empty key as a member. */
static void mark_missing_keys(const input_chunk *chunk) {
    const records found = chunk->records;
    const bool takes_empty_key = reads_for_version_1(&chunk->set->options) && queries_strings(&chunk->set->options);
    for (size_t i = 0; i < found.count; i++)
        found.lacks_key[i] = takes_empty_key ? !found.keys[i].data : is_empty_cell(found.keys[i]);
    for (size_t column = 1; column < found.key_count; column++) {
        const keyless_bytes *fields = key_fields(&found, column);
        for (size_t i = 0; i < found.count; i++) found.lacks_key[i] |= is_empty_cell(fields[i]);
    }
}

static bool parse_keys(input_chunk *chunk, size_t column, cell_parser *parse, char *items, problem *why) {
    const keyless_column *type = &chunk->set->options.key_types.columns[column];
    const records found = chunk->records;
    const keyless_bytes *fields = key_fields(&found, column);
    const size_t size = keyless_item_size(type);
    for (size_t i = 0; i < found.count; i++) {
        if (found.lacks_key[i]) continue;
        const parse_result result = parse(type, fields[i], items + i * size);
        if (__builtin_expect(result == PARSED, 1)) continue;
        if (!chunk->set->options.skip_invalid) return refuse_key(chunk, column, i, result, why);
        skip_key(chunk, i);
    }
    return true;
}

/* Each column is checked up to the first fault in those before it, so the fault that remains is the first of all. */
static bool convert_keys(input_chunk *chunk, bool checks_text, problem *why) {
    const input_options *options = &chunk->set->options;
    records *found = &chunk->records;
    bool is_sound = found->key_count == 1 || has_key_fields(chunk) || split_keys(chunk, why);
    mark_missing_keys(chunk);
    if (options->key_type == KEYLESS_KEY_INT) {
        const keyless_column wide = {.dtype = KEYLESS_DTYPE_INT64};
        memset(found->key_numbers, 0, found->count * sizeof *found->key_numbers);
        return parse_keys(chunk, 0, key_parser(&wide), (char *)found->key_numbers, why);
    }
    keyless_array *arrays = reserve_arrays(&chunk->key_items, options->key_types, found->keys, found);
    for (size_t column = 0; column < found->key_count; column++) {
        cell_parser *parse = parser_of_key(options, column, checks_text);
        if (parse) is_sound &= parse_keys(chunk, column, parse, (char *)arrays[column].items, why);
        arrays[column].is_null = options->table ? found->lacks_key : NULL;
        arrays[column].type = options->table ? &options->key_types.columns[column] : NULL;
    }
    if (has_key_arrays(options)) found->key_arrays = arrays;
    return is_sound;
}

bool convert_key(const input_options *options, keyless_bytes key, lone_record *room, problem *why) {
    const column_list types = options->key_types;
    *room = (lone_record){.fields = {key}};
    room->record = (records){.count = 1,
                             .room = 1,
                             .key_count = types.count,
                             .keys = room->fields,
                             .key_numbers = room->items[0],
                             .value_numbers = &room->value,
                             .key_arrays = has_key_arrays(options) ? room->arrays : NULL};
    if (types.count > 1 && !split_key(room->fields, 1, types.count))
        return fail(why,
                    "key %s is not the table's %zu columns (%s); give them in one argument, with tabs between them",
                    keyless_quote(key).text, types.count, name_types(types).text);
    for (size_t column = 0; column < types.count; column++) {
        const keyless_column *type = &types.columns[column];
        const keyless_bytes *field = &room->fields[column];
        void *item = holds_strings(type) ? (void *)field : room->items[column];
        room->arrays[column] = (keyless_array){.items = item, .type = type};
        cell_parser *parse = parser_of_key(options, column, true);
        if (!parse) continue;
        const parse_result result = field->size || holds_strings(type) ? parse(type, *field, item) : NOT_A_NUMBER;
        if (result != PARSED)
            return fail(why, "key %s%s %s; the table has keys of type %s", keyless_quote(*field).text,
                        word_column(type, bytes_of(""), types.count > 1 ? column + 1 : 0).text,
                        word_key_fault(result, type).text, name_key_type(options->table).text);
    }
    return true;
}

/* ---- Values ---- */

/* A lone column of strings has no nulls. Nor has one whose type was inferred, as an empty cell would have made it text.
 */
static bool has_null_cells(const input_options *options, const keyless_column *type) {
    if (options->value_types.count > 1) return true;
    return takes_nulls(options) && !holds_strings(type) && !options->values_are_guessed;
}

static bool is_plain(const keyless_column *type, keyless_bytes text) {
    return holds_floats(type) ? is_plain_float(text) : is_canonical(text);
}

static bool parse_values(input_chunk *chunk, size_t column, keyless_array *array, bool checks_text, problem *why) {
    const input_options *options = &chunk->set->options;
    const keyless_column *type = &options->value_types.columns[column];
    const bool is_string = holds_strings(type), may_be_null = has_null_cells(options, type);
    const bool must_be_plain = options->values_are_guessed && !is_string;
    cell_parser *check = checks_text && type->dtype == KEYLESS_DTYPE_TEXT ? check_text : NULL;
    cell_parser *parse = is_string ? check : value_parser(type);
    bool *is_null = (bool *)array->is_null;
    array->is_null = NULL;
    if (!parse && !may_be_null) return true;

    const records found = chunk->records;
    const keyless_bytes *fields = value_fields(&found, column);
    const size_t size = keyless_item_size(type);
    char *items = (char *)array->items;
    memset(is_null, 0, found.count * sizeof *is_null);
    for (size_t i = 0; i < found.count; i++) {
        parse_result result = is_string ? PARSED : NOT_A_NUMBER;
        if (fields[i].size == 0 && may_be_null) {
            is_null[i] = !is_string || !chunk->format->has_quotes || !is_quoted_empty(fields[i]);
            if (is_null[i]) array->is_null = is_null;
            continue;
        }
        if (fields[i].size && parse) result = parse(type, fields[i], items + i * size);
        if (result == PARSED && (!must_be_plain || is_plain(type, fields[i]))) continue;
        if (found.keys[i].data) return refuse_value(chunk, column, i, result, why);
    }
    return true;
}

static bool convert_values(input_chunk *chunk, bool checks_text, problem *why) {
    const input_options *options = &chunk->set->options;
    const column_list types = options->value_types;
    records *found = &chunk->records;
    if (found->count == 0) return true;
    if (count_value_columns(&chunk->columns) != types.count)
        return fail_at(why, chunk->set, stop_at(chunk, 0),
                       "--value chooses %zu column%s here, but the table has %zu; check it against the header",
                       count_value_columns(&chunk->columns), plural(count_value_columns(&chunk->columns)), types.count);
    if (!types.columns[0].dtype) return true; /* these are the records that the types are inferred from */
    keyless_array *arrays = reserve_arrays(&chunk->value_items, types, found->values, found);
    bool is_sound = true;
    for (size_t column = 0; column < types.count; column++)
        is_sound &= parse_values(chunk, column, &arrays[column], checks_text, why);
    found->value_arrays = arrays;
    if (has_value_numbers(options)) found->value_numbers = (uint64_t *)arrays->items;
    return is_sound;
}

bool convert_value(const input_options *options, keyless_bytes value, lone_record *room, problem *why) {
    const keyless_column *type = options->value_types.columns;
    const parse_result result = value.size ? value_parser(type)(type, value, &room->value) : NOT_A_NUMBER;
    return result == PARSED ||
           fail(why, "value %s %s; give another, or build with another --value-type", keyless_quote(value).text,
                word_fault(result, type, name_values(options, 0).text).text);
}

/* ---- Records ---- */

static bool has_text_column(column_list types) {
    for (size_t i = 0; i < types.count; i++)
        if (types.columns[i].dtype == KEYLESS_DTYPE_TEXT) return true;
    return false;
}

bool convert_records(input_chunk *chunk, problem *why) {
    const input_options *options = &chunk->set->options;
    if (options->sequence_value == SEQUENCE_FILE)
        for (size_t i = 0; i < chunk->records.count; i++) chunk->records.values[i] = chunk->source->short_name;
    if (!chunk->format->is_text || holds_sequences(chunk->source)) return true;
    const bool has_values = has_value_field(options);
    /* One check of the encoding covers a whole chunk. Only if it fails are the fields checked, since unused ones may
     * hold anything. */
    const bool has_text = has_text_column(options->key_types) || (has_values && has_text_column(options->value_types));
    const bool is_suspect = has_text && !field_is_text(bytes_between(chunk->start, chunk->end));

    /* Values are checked after a bad key too: one of them may be an earlier fault. */
    const bool needs_keys = options->for_queries || options->key_type == KEYLESS_KEY_INT || has_key_arrays(options);
    const bool keys_fit = !(needs_keys || is_suspect) || convert_keys(chunk, is_suspect, why);
    if (options->for_queries && !options->quiet && has_text) note_odd_queries(chunk);
    return (!has_values || convert_values(chunk, is_suspect, why)) && keys_fit;
}
