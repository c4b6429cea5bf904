#include "input/sample.h"

#include <pthread.h>
#include <stdlib.h>

#include "input/reader.h"
#include "input/types.h"
#include "support/floats.h"

/* What one value column holds in the first SAMPLE_RECORDS. */
typedef struct column_sample {
    uint64_t integers, others;
    uint64_t numbers;   /* however they are written */
    unsigned flags;     /* for keyless_infer_value_type */
    warning first_word; /* if the first value is one */
    warning first_other;
} column_sample;

typedef struct sample {
    uint64_t records, bytes;
    double stored_size;
    column_sample *columns; /* those whose types are inferred */
    size_t column_count;
    warnings warnings;
} sample;

static void warn(warning *first, keyless_bytes field, uint64_t place) {
    if (!first->place || place < first->place) *first = (warning){place, keyless_quote(field)};
}

static void note_text(warnings *seen, const input_chunk *piece, keyless_bytes field, uint64_t place) {
    if (without_spaces(field).size < field.size) warn(&seen->padded, field, place);
    if (is_in_quotes(field) && !piece->format->has_quotes && !piece->set->options.format)
        warn(&seen->quoted, field, place);
}

static void note_key(warnings *seen, const input_chunk *piece, size_t index) {
    const column_list types = piece->set->options.key_types;
    for (size_t column = 0; column < types.count; column++)
        if (types.columns[column].dtype == KEYLESS_DTYPE_TEXT)
            note_text(seen, piece, key_fields(&piece->records, column)[index], piece->records.places[index]);
}

void note_first_keys(input_set *set, const input_chunk *piece) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (place_line(piece->first_place) > SAMPLE_RECORDS) return;
    const records *found = &piece->records;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < found->count && place_line(found->places[i]) <= SAMPLE_RECORDS; i++)
        note_key(&set->warnings, piece, i);
    pthread_mutex_unlock(&lock);
}

static void note_value(column_sample *seen, keyless_bytes value, uint64_t place) {
    uint64_t number;
    if (seen->integers + seen->others == 0 && is_word(value)) warn(&seen->first_word, value, place);
    bool is_integer = parse_wide_int(value, &number) != NOT_A_NUMBER;
    seen->numbers += is_integer || parse_float(value, &number) != NOT_A_NUMBER;
    if (!is_integer || !is_canonical(value)) {
        seen->flags |= KEYLESS_SAW_TEXT;
        if (!is_integer && parse_float(value, &number) == PARSED) seen->flags |= KEYLESS_SAW_FLOAT;
        seen->others++;
        warn(&seen->first_other, value, place);
        return;
    }
    seen->integers++;
    if (*(const char *)value.data == '-')
        seen->flags |= KEYLESS_SAW_NEGATIVE;
    else if (parse_int(value, &number) != PARSED)
        seen->flags |= KEYLESS_SAW_UNSIGNED;
}

static bool note_records(void *context, task *work, problem *why) {
    (void)why;
    sample *seen = context;
    const records *found = &work->chunk.records;
    const size_t wanted = seen->records < SAMPLE_RECORDS ? SAMPLE_RECORDS - seen->records : 0;
    const size_t count = found->count < wanted ? found->count : wanted;
    for (size_t i = 0; i < count; i++) {
        note_key(&seen->warnings, &work->chunk, i);
        for (size_t column = 0; column < seen->column_count; column++) {
            const keyless_bytes value = value_fields(found, column)[i];
            if (value.size == 0 && seen->column_count > 1) continue; /* a null */
            note_text(&seen->warnings, &work->chunk, value, found->places[i]);
            note_value(&seen->columns[column], value, found->places[i]);
        }
    }
    seen->records += found->count;
    seen->bytes += sampled_size(&work->chunk);
    seen->stored_size += work->chunk.stored_size;
    return true;
}

static keyless_value_type infer_value_type(const input_options *options, const column_sample *seen) {
    keyless_options map = {.size = sizeof map, .is_mutable = options->needs_numbers};
    keyless_infer_value_type(&map, seen->flags | KEYLESS_SAW_PARSED, KEYLESS_DTYPE_DEFAULT);
    return map.value_type;
}

/* Among several columns, one that has shown only nulls is text, which takes whatever comes later. */
static keyless_dtype infer_dtype(const input_options *options, const column_sample *seen) {
    const keyless_value_type type = infer_value_type(options, seen);
    if (type == KEYLESS_VALUE_TEXT || seen->integers == 0) return KEYLESS_DTYPE_TEXT;
    return type == KEYLESS_VALUE_UINT && seen->flags & KEYLESS_SAW_UNSIGNED ? KEYLESS_DTYPE_UINT64
                                                                            : KEYLESS_DTYPE_INT64;
}

static bool infer_value_types(input_set *set, sample *seen, problem *why) {
    input_options *options = &set->options;
    const warning *first_word = &seen->columns->first_word;
    if (first_word->place && options->needs_numbers && !options->header)
        return fail_at(why, set, first_word->place,
                       "value %s is not a number, and a mutable map holds only numbers; skip a header with --header, "
                       "choose the column with --value, or drop --mutable",
                       first_word->field.text);
    options->values_are_guessed = true;
    for (size_t i = 0; i < seen->column_count; i++) {
        const column_sample *values = &seen->columns[i];
        keyless_column *type = &options->value_types.columns[i];
        if (seen->column_count == 1)
            use_value_type(options, infer_value_type(options, values));
        else
            type->dtype = infer_dtype(options, values);
        const bool has_numbers = 2 * values->numbers > values->integers + values->others;
        if (type->dtype == KEYLESS_DTYPE_TEXT && has_numbers && !seen->warnings.odd_number.place)
            seen->warnings.odd_number = values->first_other;
    }
    return true;
}

static bool infers_type(const input_set *set) {
    return set->options.for_map && !set->options.value_types.columns->dtype;
}

bool needs_sample(const input_set *set) {
    return !set->has_sequences && (infers_type(set) || input_set_is_repeatable(set));
}

static bool take_sample(input_set *set, sample *seen, uint64_t *expected, problem *why) {
    consumer target = {.consume = note_records, .context = seen, .sample = SAMPLE_RECORDS};
    if (!read_records(set, &target, why)) return false;
    *expected = 0;
    if (seen->records < SAMPLE_RECORDS && seen->bytes < set->options.sample_bytes)
        *expected = seen->records;
    else if (input_set_is_repeatable(set))
        *expected = (uint64_t)((double)input_set_size(set) / seen->stored_size * (double)seen->records);
    if (seen->column_count && !infer_value_types(set, seen, why)) return false;
    set->warnings = seen->warnings;
    return true;
}

bool sample_inputs(input_set *set, uint64_t *expected, problem *why) {
    sample seen = {.column_count = infers_type(set) ? set->options.value_types.count : 0};
    seen.columns = allocate(seen.column_count, sizeof *seen.columns);
    const bool is_taken = take_sample(set, &seen, expected, why);
    free(seen.columns);
    return is_taken;
}

static void report(const input_set *set, const warning *first, const char *remark) {
    if (first->place) complain("%s: note: %s %s", name_place(set, first->place).text, first->field.text, remark);
}

void report_warnings(const input_set *set) {
    const warnings *seen = &set->warnings;
    report(set, &seen->padded, "starts or ends with a space, which is kept; fields are never trimmed");
    report(set, &seen->quoted, "keeps its quotes; if a spreadsheet added them, give --format csv");
    const char *scope = set->options.value_types.count > 1 ? " of its column" : "";
    report(
        set, &seen->odd_number,
        phrase_of("is not a plain integer, so all values%s are kept as text; --value-type chooses another type", scope)
            .text);
}
