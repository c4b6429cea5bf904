#include "input/sample.h"

#include "input/reader.h"
#include "support/bytes.h"
#include "support/numbers.h"

enum {
    SAMPLE_RECORDS = 10000,
    FEWEST_UNDER_HEADER = 2, /* numbers below a lone word that make it look like a header */
};

typedef struct sample {
    bool infers_type;
    uint64_t records, bytes;
    double stored_size;
    uint64_t integers, others; /* among the values of the first SAMPLE_RECORDS */
    uint64_t numbers, blanks;  /* among the same: numbers however spelled, and empty fields */
    bool has_negative, has_fraction;
    bool starts_with_word;
    quotation first_value;
    uint64_t first_place;
    doubt first_other;
    doubts doubts;
} sample;

static void note_value(sample *seen, keyless_bytes value, uint64_t place) {
    uint64_t number;
    if (seen->integers + seen->others == 0) {
        seen->starts_with_word = value.size > 0 && parse_float(value, &number) == NOT_A_NUMBER;
        seen->first_value = quote(value);
        seen->first_place = place;
    }
    bool is_integer = parse_wide_int(value, &number) != NOT_A_NUMBER;
    seen->numbers += is_integer || parse_float(value, &number) != NOT_A_NUMBER;
    seen->blanks += value.size == 0;
    if (!is_integer || !is_canonical(value)) {
        seen->has_fraction = seen->has_fraction || (!is_integer && parse_float(value, &number) == PARSED);
        seen->others++;
        note_doubt(&seen->first_other, value, place);
        return;
    }
    seen->integers++;
    seen->has_negative |= *(const char *)value.data == '-';
}

static bool note_records(void *context, task *work, problem *why) {
    (void)why;
    sample *seen = context;
    const records *found = &work->chunk.records;
    const size_t wanted = seen->records < SAMPLE_RECORDS ? SAMPLE_RECORDS - seen->records : 0;
    const size_t count = found->count < wanted ? found->count : wanted;
    for (size_t i = 0; seen->infers_type && i < count; i++) note_value(seen, found->values[i], found->places[i]);
    note_doubtful_text(&seen->doubts, &work->chunk, count);
    seen->records += found->count;
    seen->bytes += sampled_size(&work->chunk);
    seen->stored_size += work->chunk.stored_size;
    return true;
}

static bool infer_value_type(input_set *set, const sample *seen, problem *why) {
    input_options *options = &set->options;
    bool may_be_header = !options->header && seen->starts_with_word;
    if (may_be_header && options->needs_numbers)
        return fail_at(why, set, seen->first_place,
                       "value %s is not a number, and a mutable map holds only numbers; skip a header with --header, "
                       "choose the column with --value, or drop --mutable",
                       seen->first_value.text);
    bool is_lone_word = seen->starts_with_word && seen->numbers >= FEWEST_UNDER_HEADER &&
                        seen->numbers + seen->blanks + 1 == seen->integers + seen->others;
    if (is_lone_word && (may_be_header || !columns_have_names(&set->inputs[0].columns)))
        return fail_at(why, set, seen->first_place,
                       "value %s looks like a header over a column of numbers; %s, or keep it with --value-type text",
                       seen->first_value.text,
                       may_be_header ? "skip the line with --header"
                                     : "if --header took a title for it, name a column with --key or --value");
    options->values_are_guessed = true;
    if (seen->others > 0 && !options->needs_numbers)
        options->value_type = KEYLESS_VALUE_TEXT;
    else if (seen->has_fraction)
        options->value_type = KEYLESS_VALUE_FLOAT;
    else
        options->value_type = seen->has_negative ? KEYLESS_VALUE_INT : KEYLESS_VALUE_UINT;
    return true;
}

bool sample_inputs(input_set *set, uint64_t *expected, problem *why) {
    sample seen = {.infers_type = set->options.for_map && !set->options.value_type};
    bool repeatable = input_set_is_repeatable(set);
    *expected = 0;
    if (!seen.infers_type && !repeatable) return true;

    consumer target = {.consume = note_records, .context = &seen, .sample = SAMPLE_RECORDS};
    if (!read_records(set, &target, why)) return false;
    if (seen.records < SAMPLE_RECORDS && seen.bytes < set->options.sample_bytes)
        *expected = seen.records;
    else if (repeatable)
        *expected = (uint64_t)((double)input_set_size(set) / seen.stored_size * (double)seen.records);
    if (seen.infers_type && !infer_value_type(set, &seen, why)) return false;
    if (set->options.value_type == KEYLESS_VALUE_TEXT && 2 * seen.numbers > seen.integers + seen.others)
        seen.doubts.odd_number = seen.first_other;
    set->doubts = seen.doubts;
    return true;
}
