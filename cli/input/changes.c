#include "input/changes.h"

#include "input/reader.h"
#include "input/types.h"
#include "support/cells.h"

input_options options_for_removals(input_options reading, const char *key_columns) {
    input_options keys = reading;
    keys.for_removals = true;
    if (key_columns) keys.key_columns = key_columns;
    keys.for_map = keys.row_numbers = keys.skip_invalid = false;
    keys.value_columns = NULL;
    keys.value_types = (column_list){0};
    keys.value_type = KEYLESS_VALUE_DEFAULT;
    return keys;
}

/* ---- A lone column of numbers, whose type may widen ---- */

/* The places of the first negative integer, the first from 2^63 up, and the first float that the table's type cannot
 * hold. Each is 0 if there is no such value. */
typedef struct number_survey {
    keyless_column type; /* the table's */
    uint64_t negative, large, wide_float;
} number_survey;

static void note_place(uint64_t *first, bool is_seen, uint64_t place) {
    if (is_seen && !*first) *first = place;
}

static void note_number(number_survey *seen, keyless_bytes text, uint64_t place) {
    uint64_t number = 0;
    if (holds_floats(&seen->type)) {
        const parse_result result = value_parser(&seen->type)(&seen->type, text, &number);
        note_place(&seen->wide_float, result == INEXACT || result == OUT_OF_RANGE, place);
    } else if (parse_wide_int(text, &number) == PARSED && number >> 63) {
        note_place(*(const char *)text.data == '-' ? &seen->negative : &seen->large, true, place);
    }
}

static bool note_numbers(void *context, task *work, problem *why) {
    (void)why;
    number_survey *seen = context;
    const records *found = &work->chunk.records;
    if (!await_turn(work)) return false;
    for (size_t i = 0; i < found->count; i++) {
        if (!found->keys)
            note_place(&seen->large, found->value_numbers[i] >> 63, found->places[i]);
        else if (found->values[i].size)
            note_number(seen, found->values[i], found->places[i]);
    }
    return true;
}

/* Reads all the values as text. A pipe is kept in memory for the next reading, as the changes will be. */
static bool survey_numbers(input_set *set, number_survey *seen, problem *why) {
    set->options.value_types.columns->dtype = KEYLESS_DTYPE_DEFAULT;
    const uint64_t sample = input_set_is_repeatable(set) ? 0 : UINT64_MAX;
    return read_records(set, &(consumer){note_numbers, seen, .is_ordered = true, .sample = sample}, why);
}

/* The library must be told beforehand whether integers are signed. Narrow floats stay narrow unless a value has more
 * digits, since 0.1 as a double would widen the column for nothing. */
static bool widen_values(change_feed *state, problem *why) {
    input_set *set = state->added.set;
    input_options *reading = &set->options;
    if (!reading->for_map || reading->value_type == KEYLESS_VALUE_ROW) return true;
    number_survey seen = {.type = *reading->value_types.columns};
    const bool is_integer = holds_integers(&seen.type);
    const bool is_narrow_float = holds_floats(&seen.type) && seen.type.dtype != KEYLESS_DTYPE_FLOAT64;
    const bool may_turn_signed = is_integer && reading->value_type == KEYLESS_VALUE_UINT;
    const bool has_fields = has_value_field(reading) && !set->has_sequences;
    if (has_fields && (may_turn_signed || is_narrow_float) && !survey_numbers(set, &seen, why)) return false;
    reading->value_types.columns->dtype = seen.wide_float ? KEYLESS_DTYPE_FLOAT64 : seen.type.dtype;
    if (is_integer) use_value_type(reading, seen.negative && !seen.large ? KEYLESS_VALUE_INT : reading->value_type);
    state->widening_place = seen.large ? seen.large : seen.negative;
    return true;
}

/* ---- Reading ---- */

static keyless_status read_changes(void *context, keyless_builder *builder, keyless_error *error) {
    change_feed *state = context;
    const keyless_status status = state->added.source.read(&state->added, builder, error);
    return status == KEYLESS_OK ? state->removed.source.read(&state->removed, builder, error) : status;
}

bool change_feed_start(change_feed *state, input_set *added, input_set *removed, keyless_options *options,
                       problem *why) {
    *state = (change_feed){.source = {.read = read_changes, .context = state}};
    connect_feed(&state->added, added, why);
    connect_feed(&state->removed, removed, why);
    state->removed.place_offset = place_of(added->count, 0);
    state->removed.checks_keys = options->skip_invalid;
    for (size_t i = 0; i < removed->count; i++) removed->inputs[i].is_excluded = true;
    if (added->options.sequence_value == SEQUENCE_COUNT)
        return fail(why, "an update replaces values, so --value count would lose the earlier counts; build the table "
                         "again from all the sequences");
    if (!widen_values(state, why)) return false;
    options->threads = added->options.threads;
    options->report = &added->report;
    options->value_columns = added->options.value_types.columns;
    options->value_column_count = (unsigned)added->options.value_types.count;
    return true;
}

/* ---- Messages ---- */

static bool is_removal(const change_feed *state, uint64_t place) { return place >= state->removed.place_offset; }

static place_name name_change(const change_feed *state, uint64_t place) {
    const feed *from = is_removal(state, place) ? &state->removed : &state->added;
    return name_place(from->set, place - from->place_offset);
}

static bool refuse_conflict(const change_feed *state, const keyless_error *error, problem *why) {
    const uint64_t first = error->places[0], second = error->places[1];
    const char *noun = error->key[0] ? "key " : "a key";
    if (is_removal(state, second))
        return fail(why, "%s: %s%s is both added and removed (added at %s); leave it out of one of the two",
                    name_change(state, second).text, noun, error->key, name_change(state, first).text);
    const input_set *set = state->added.set;
    return fail_at(why, set, second, "%s%s has two values (first %s); choose one with --on-duplicate first|last", noun,
                   error->key, name_other_place(set, first, second).text);
}

bool change_feed_check(const change_feed *state, keyless_status status, const keyless_error *error) {
    problem *why = state->added.why;
    if (status == KEYLESS_OK) return true;
    if (state->added.input_failed || state->removed.input_failed) return false;
    if (status == KEYLESS_ERROR_DUPLICATE) return refuse_conflict(state, error, why);
    const bool is_about_record = status == KEYLESS_ERROR_KEY || status == KEYLESS_ERROR_RANGE;
    if (is_about_record && error->places[0] != KEYLESS_UNKNOWN_PLACE)
        return fail(why, "%s: %s", name_change(state, error->places[0]).text, error->message);
    if (status == KEYLESS_ERROR_RANGE && state->widening_place)
        return fail_at(why, state->added.set, state->widening_place, "%s", error->message);
    return fail(why, "%s", error->message);
}
