#include "input/sample.h"

#include <pthread.h>

#include "input/reader.h"
#include "support/bytes.h"
#include "support/numbers.h"

typedef struct sample {
    bool infers_type;
    uint64_t records, bytes;
    double stored_size;
    uint64_t integers, others; /* among the values of the first SAMPLE_RECORDS */
    uint64_t numbers;          /* among the same, however they are written */
    unsigned flags;            /* for keyless_infer_value_type */
    warning first_word;        /* if the first value is one */
    warning first_other;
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

void note_first_keys(input_set *set, const input_chunk *piece) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (set->options.key_type != KEYLESS_KEY_TEXT || place_line(piece->first_place) > SAMPLE_RECORDS) return;
    const records *found = &piece->records;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < found->count && place_line(found->places[i]) <= SAMPLE_RECORDS; i++)
        note_text(&set->warnings, piece, found->keys[i], found->places[i]);
    pthread_mutex_unlock(&lock);
}

static void note_value(sample *seen, keyless_bytes value, uint64_t place) {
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
    if (*(const char *)value.data == '-') seen->flags |= KEYLESS_SAW_NEGATIVE;
}

static bool note_records(void *context, task *work, problem *why) {
    (void)why;
    sample *seen = context;
    const records *found = &work->chunk.records;
    const size_t wanted = seen->records < SAMPLE_RECORDS ? SAMPLE_RECORDS - seen->records : 0;
    const size_t count = found->count < wanted ? found->count : wanted;
    const bool has_text_keys = work->chunk.set->options.key_type == KEYLESS_KEY_TEXT;
    for (size_t i = 0; i < count; i++) {
        if (has_text_keys) note_text(&seen->warnings, &work->chunk, found->keys[i], found->places[i]);
        if (!seen->infers_type) continue;
        note_text(&seen->warnings, &work->chunk, found->values[i], found->places[i]);
        note_value(seen, found->values[i], found->places[i]);
    }
    seen->records += found->count;
    seen->bytes += sampled_size(&work->chunk);
    seen->stored_size += work->chunk.stored_size;
    return true;
}

static bool infer_value_type(input_set *set, const sample *seen, problem *why) {
    input_options *options = &set->options;
    if (seen->first_word.place && options->needs_numbers && !options->header)
        return fail_at(why, set, seen->first_word.place,
                       "value %s is not a number, and a mutable map holds only numbers; skip a header with --header, "
                       "choose the column with --value, or drop --mutable",
                       seen->first_word.field.text);
    options->values_are_guessed = true;
    keyless_options map = {.size = sizeof map, .is_mutable = options->needs_numbers};
    keyless_infer_value_type(&map, seen->flags | KEYLESS_SAW_PARSED, KEYLESS_DTYPE_DEFAULT);
    options->value_type = map.value_type;
    return true;
}

static bool infers_type(const input_set *set) { return set->options.for_map && !set->options.value_type; }

bool needs_sample(const input_set *set) {
    return !set->has_sequences && (infers_type(set) || input_set_is_repeatable(set));
}

bool sample_inputs(input_set *set, uint64_t *expected, problem *why) {
    sample seen = {.infers_type = infers_type(set)};
    consumer target = {.consume = note_records, .context = &seen, .sample = SAMPLE_RECORDS};
    if (!read_records(set, &target, why)) return false;
    *expected = 0;
    if (seen.records < SAMPLE_RECORDS && seen.bytes < set->options.sample_bytes)
        *expected = seen.records;
    else if (input_set_is_repeatable(set))
        *expected = (uint64_t)((double)input_set_size(set) / seen.stored_size * (double)seen.records);
    if (seen.infers_type && !infer_value_type(set, &seen, why)) return false;
    if (set->options.value_type == KEYLESS_VALUE_TEXT && 2 * seen.numbers > seen.integers + seen.others)
        seen.warnings.odd_number = seen.first_other;
    set->warnings = seen.warnings;
    return true;
}

static void report(const input_set *set, const warning *first, const char *remark) {
    if (first->place) complain("%s: note: %s %s", name_place(set, first->place).text, first->field.text, remark);
}

void report_warnings(const input_set *set) {
    const warnings *seen = &set->warnings;
    report(set, &seen->padded, "starts or ends with a space, which is kept; fields are never trimmed");
    report(set, &seen->quoted, "keeps its quotes; if a spreadsheet added them, give --format csv");
    report(set, &seen->odd_number,
           "is not a plain integer, so all values are kept as text; --value-type chooses another type");
}
