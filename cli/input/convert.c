#include "input/convert.h"

#include <stdatomic.h>

#include "input/fasta.h"
#include "support/bytes.h"
#include "support/numbers.h"
#include "support/scan.h"

static const char NOT_UTF8[] = "is not UTF-8 text, or holds a zero byte";
static const char NAME_ENCODING[] = "name the input's encoding, as in --encoding windows-1252";

static bool field_is_text(keyless_bytes field) { return is_text(field.data, field.size); }

/* Returns what is wrong with a key, or NULL. */
static inline const char *key_fault(keyless_bytes key, keyless_key_type type, uint64_t *number) {
    if (type == KEYLESS_KEY_TEXT) return field_is_text(key) ? NULL : NOT_UTF8;
    if (type != KEYLESS_KEY_INT) return NULL;
    parse_result result = parse_wide_int(key, number);
    if (result == PARSED) return NULL;
    return result == OUT_OF_RANGE ? "is outside the range of type int, -2^63 to 2^64-1" : "is not a decimal integer";
}

bool convert_key(keyless_bytes key, keyless_key_type type, uint64_t *number, problem *why) {
    const char *fault = key_fault(key, type, number);
    return !fault || fail(why, "key %s %s; the table has keys of type %s", keyless_quote(key).text, fault,
                          keyless_key_type_name(type));
}

static number_parser *parser_for(keyless_value_type type) {
    if (type == KEYLESS_VALUE_FLOAT) return parse_float;
    return type == KEYLESS_VALUE_INT ? parse_int : parse_uint;
}

static const char *number_fault(parse_result result) {
    return result == OUT_OF_RANGE ? "is out of range for" : "does not fit";
}

bool convert_value(keyless_bytes value, keyless_value_type type, uint64_t *number, problem *why) {
    parse_result result = parser_for(type)(value, number);
    return result == PARSED || fail(why, "value %s %s type %s; give another, or build with another --value-type",
                                    keyless_quote(value).text, number_fault(result), keyless_value_type_name(type));
}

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

static bool refuse_key(input_chunk *chunk, size_t index, const char *fault, problem *why) {
    bool is_fixed = chunk->set->options.types_are_fixed;
    keyless_quoted key = keyless_quote(chunk->records.keys[index]);
    uint64_t place = stop_at(chunk, index);
    if (fault == NOT_UTF8)
        return fail_at(why, chunk->set, place, "key %s %s; %s%s", key.text, fault, NAME_ENCODING,
                       is_fixed ? "" : ", or keep the bytes with --key-type bytes");
    if (chunk->set->options.key_type == KEYLESS_KEY_INT && is_in_scientific_form(chunk->records.keys[index]))
        return fail_at(why, chunk->set, place,
                       "key %s looks like an integer that a spreadsheet has rounded, so digits are lost; export the "
                       "column again as text%s",
                       key.text, is_fixed ? "" : ", or keep it as it is with --key-type text");
    return fail_at(why, chunk->set, place, "key %s %s; fix the line%s, pass over it with --skip-invalid, or %s",
                   key.text, fault, header_advice(&chunk->set->options, chunk->records.keys[index], place),
                   is_fixed ? "choose the column with --key" : "use --key-type text");
}

/* A query keeps its text, for --with-key. */
static void skip_key(input_chunk *chunk, size_t index) {
    const records *found = &chunk->records;
    if (!chunk->set->options.for_queries) found->keys[index].data = NULL;
    if (chunk->skipped++ == 0) memset(found->is_skipped, 0, found->count * sizeof *found->is_skipped);
    found->is_skipped[index] = true;
}

static bool convert_keys(input_chunk *chunk, problem *why) {
    const records found = chunk->records;
    const keyless_key_type type = chunk->set->options.key_type;
    for (size_t i = 0; i < found.count; i++) {
        found.key_numbers[i] = 0;
        const char *fault = found.keys[i].data ? key_fault(found.keys[i], type, &found.key_numbers[i]) : NULL;
        if (__builtin_expect(!fault, 1)) continue;
        if (found.keys[i].size == 0 && chunk->set->options.for_queries)
            found.keys[i].data = NULL;
        else if (chunk->set->options.skip_invalid)
            skip_key(chunk, i);
        else
            return refuse_key(chunk, i, fault, why);
    }
    return true;
}

static bool check_text_values(input_chunk *chunk, problem *why) {
    const records found = chunk->records;
    for (size_t i = 0; i < found.count; i++)
        if (found.keys[i].data && !field_is_text(found.values[i]))
            return fail_at(why, chunk->set, stop_at(chunk, i),
                           "value %s %s; %s, or keep the bytes with --value-type bytes",
                           keyless_quote(found.values[i]).text, NOT_UTF8, NAME_ENCODING);
    return true;
}

static bool refuse_number(input_chunk *chunk, size_t index, parse_result result, problem *why) {
    const input_options *options = &chunk->set->options;
    const keyless_bytes text = chunk->records.values[index];
    keyless_quoted value = keyless_quote(text);
    const char *fault = number_fault(result);
    const char *type = keyless_value_type_name(options->value_type);
    uint64_t place = stop_at(chunk, index);
    if (marks_missing_number(text))
        return fail_at(why, chunk->set, place,
                       "value %s is a missing number, which type %s cannot hold; fill it in or remove the line%s",
                       value.text, type,
                       options->needs_numbers || options->types_are_fixed ? "" : ", or keep it with --value-type text");
    if (!is_word(text) && memchr(text.data, ',', text.size))
        return fail_at(why, chunk->set, place,
                       "value %s has a comma, so it does not fit type %s; write numbers with a decimal point and no "
                       "thousands separators",
                       value.text, type);
    if (options->values_are_guessed)
        return fail_at(why, chunk->set, place,
                       "value %s %s type %s, which the first records suggested; fix the line, or choose with "
                       "--value-type uint|int|float%s",
                       value.text, fault, type,
                       options->needs_numbers ? " (a mutable map holds only numbers)" : "|text");
    return fail_at(why, chunk->set, place, "value %s %s type %s; fix the line%s, or build with another --value-type",
                   value.text, fault, type, header_advice(options, text, place));
}

static bool convert_numbers(input_chunk *chunk, keyless_value_type type, problem *why) {
    number_parser *parse = parser_for(type);
    const records found = chunk->records;
    const bool must_be_plain = chunk->set->options.values_are_guessed;
    bool (*is_plain)(keyless_bytes) = type == KEYLESS_VALUE_FLOAT ? is_plain_float : is_canonical;
    for (size_t i = 0; i < found.count; i++) {
        parse_result result = parse(found.values[i], &found.value_numbers[i]);
        if (result == PARSED && (!must_be_plain || is_plain(found.values[i]))) continue;
        if (found.keys[i].data) return refuse_number(chunk, i, result, why);
    }
    return true;
}

/* Reports the first query that is absent only because of the spaces or quotes around it. */
static void note_odd_queries(const input_chunk *chunk) {
    const keyless_table *table = chunk->set->options.table;
    const records *found = &chunk->records;
    for (size_t i = 0; i < found->count && place_line(found->places[i]) <= SAMPLE_RECORDS; i++) {
        const keyless_bytes key = found->keys[i];
        if (key.size == 0) continue;
        keyless_bytes bare = without_spaces(key);
        if (is_in_quotes(bare)) bare = (keyless_bytes){(const char *)bare.data + 1, bare.size - 2};
        if (bare.size == key.size || keyless_contains_bytes(table, key.data, key.size)) continue;
        if (!keyless_contains_bytes(table, bare.data, bare.size)) continue;
        if (!atomic_exchange(&chunk->source->has_noted_odd_query, true))
            complain("%s: note: %s is absent, but %s is present; spaces are never trimmed, and quotes only with "
                     "--format csv",
                     name_place(chunk->set, found->places[i]).text, keyless_quote(key).text, keyless_quote(bare).text);
        return;
    }
}

bool convert_records(input_chunk *chunk, problem *why) {
    const input_options *options = &chunk->set->options;
    if (options->sequence_value == SEQUENCE_FILE)
        for (size_t i = 0; i < chunk->records.count; i++) chunk->records.values[i] = chunk->source->short_name;
    if (!chunk->format->is_text || holds_sequences(chunk->source)) return true;
    const keyless_key_type key_type = options->key_type;
    const keyless_value_type value_type = has_value_field(options) ? options->value_type : KEYLESS_VALUE_DEFAULT;
    if (key_type == KEYLESS_KEY_TEXT && options->for_queries && !options->quiet) note_odd_queries(chunk);
    /* One check of the encoding covers a whole chunk. Only if it fails are the fields checked, since unused ones may
     * hold anything. */
    bool suspect = (key_type == KEYLESS_KEY_TEXT || value_type == KEYLESS_VALUE_TEXT) &&
                   !field_is_text(bytes_between(chunk->start, chunk->end));

    /* Values are checked after a bad key too: one of them may be an earlier fault. */
    bool keys_fit = !(key_type == KEYLESS_KEY_INT || suspect) || convert_keys(chunk, why);
    switch (value_type) {
    case KEYLESS_VALUE_UINT:
    case KEYLESS_VALUE_INT:
    case KEYLESS_VALUE_FLOAT: return convert_numbers(chunk, value_type, why) && keys_fit;
    case KEYLESS_VALUE_TEXT: return (!suspect || check_text_values(chunk, why)) && keys_fit;
    default: return keys_fit;
    }
}
