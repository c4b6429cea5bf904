#include "input/source.h"

#include "input/convert.h"
#include "input/names.h"
#include "input/reader.h"
#include "input/sample.h"
#include "input/sequences.h"
#include "input/types.h"
#include "support/cells.h"

static void watch_for_digests(input_set *set, const records *found) {
    for (size_t i = 0; i < found->count && !set->has_other_than_digests; i++)
        if (set->options.key_type != KEYLESS_KEY_TEXT || found->key_arrays || !looks_like_digest(found->keys[i]))
            set->has_other_than_digests = true;
}

/* A lone column that its key type describes is recorded only for its name. `lone` is room for that. */
static void describe_keys(const input_options *reading, keyless_options *options, keyless_column *lone) {
    const bool is_simple = !has_key_arrays(reading);
    *lone = (keyless_column){.name = reading->key_types.columns->name};
    options->key_type = is_simple ? reading->key_type : KEYLESS_KEY_DEFAULT;
    options->kmer_length = reading->kmer_length;
    options->hex_digits = reading->hex_digits;
    options->key_columns = is_simple ? lone : reading->key_types.columns;
    options->key_column_count = is_simple && !lone->name ? 0 : (unsigned)reading->key_types.count;
}

/* The same goes for a value column. */
static void describe_values(const input_options *reading, keyless_options *options, keyless_column *lone) {
    if (!reading->for_map) return;
    const bool is_simple = has_simple_values(reading);
    *lone = (keyless_column){.name = reading->value_types.columns->name};
    options->value_type = is_simple ? reading->value_type : KEYLESS_VALUE_DEFAULT;
    options->value_columns = is_simple ? lone : reading->value_types.columns;
    options->value_column_count = (unsigned)reading->value_types.count;
}

static keyless_batch batch_of_keys(const input_chunk *chunk) {
    const records *found = &chunk->records;
    keyless_batch batch = {
        .count = found->count, .places = found->places, .are_sequences = holds_sequences(chunk->source)};
    if (found->key_arrays)
        batch.key_arrays = found->key_arrays;
    else if (chunk->set->options.key_type == KEYLESS_KEY_INT)
        batch.keys_u64 = found->key_numbers;
    else
        batch.keys_bytes = found->keys;
    return batch;
}

/* A failed builder gives every thread the same error. So that the first fault in the input is the one reported, each
 * chunk tries its own keys on a fresh builder. */
static bool find_malformed_key(const input_chunk *chunk, problem *why) {
    const input_options *reading = &chunk->set->options;
    keyless_options options = {.size = sizeof options, .kind = KEYLESS_FILTER, .threads = 1};
    keyless_column lone;
    describe_keys(reading, &options, &lone);
    const keyless_batch keys = batch_of_keys(chunk);
    keyless_builder *trial = NULL;
    keyless_error error;
    keyless_status status = keyless_builder_new(&options, &trial, &why->library);
    if (status != KEYLESS_OK) return false;
    status = keyless_builder_add(trial, &keys, &error);
    keyless_builder_free(trial);
    why->library.status = KEYLESS_OK;
    if (status != KEYLESS_ERROR_KEY) return true;
    return fail_at(
        why, chunk->set, error.places[0], "%s; fix the line%s%s, or check %s--key and --delimiter", error.message,
        chunk->records.keys ? header_advice(reading, chunk->records.keys[0], error.places[0]) : "",
        skipping_advice(reading, ", pass over it with --skip-invalid"), reading->for_updates ? "" : "--key-type, ");
}

/* The library sees only fragments, and the last of a long sequence may be short. */
static uint64_t count_short_sequences(const input_chunk *chunk) {
    const fragment *fragments = fragments_of(chunk);
    uint64_t count = 0;
    for (size_t i = 0; i < chunk->records.count; i++)
        count +=
            fragments[i].is_last && fragments[i].offset + fragments[i].letters.size < chunk->set->options.kmer_length;
    return count;
}

static keyless_status add_batch(const feed *state, const keyless_batch *batch, uint64_t *places, keyless_error *error) {
    for (size_t i = 0; state->place_offset && i < batch->count; i++) places[i] += state->place_offset;
    const keyless_status status = keyless_builder_add(state->builder, batch, error);
    for (size_t i = 0; state->place_offset && i < batch->count; i++) places[i] -= state->place_offset;
    return status;
}

static bool add_records(void *context, task *work, problem *why) {
    const feed *state = context;
    const input_options *options = &state->set->options;
    const records *found = &work->chunk.records;
    keyless_batch batch = batch_of_keys(&work->chunk);
    batch.is_excluded = work->chunk.source->is_excluded;
    if (work->chunk.skipped) keyless_builder_skip(state->builder, work->chunk.skipped);
    if (found->count == 0) return true;
    if (!batch.is_excluded && !state->set->has_members) state->set->has_members = true;
    if (!state->is_sampled) note_first_keys(state->set, &work->chunk);
    watch_for_digests(state->set, found);
    if (batch.is_excluded) state->set->excluded_records += count_ended_records(&work->chunk);
    if (batch.are_sequences) state->set->short_sequences += count_short_sequences(&work->chunk);
    if (found->value_arrays && (!has_simple_values(options) || found->value_arrays->is_null))
        batch.value_arrays = found->value_arrays;
    else if (is_string_type(options->value_type))
        batch.values_bytes = found->values;
    else if (options->for_map && options->sequence_value != SEQUENCE_COUNT)
        batch.values_u64 = found->value_numbers;
    if (state->checks_keys && !find_malformed_key(&work->chunk, why)) return false;
    const keyless_status status = add_batch(state, &batch, found->places, &why->library);
    return status == KEYLESS_ERROR_KEY ? find_malformed_key(&work->chunk, why) : status == KEYLESS_OK;
}

bool check_has_members(const input_set *set, problem *why) {
    return set->has_members || !set->protected_table ||
           fail(why,
                "%s: has keys, but the input has no records; check the command that made the input, or empty the "
                "table with --force",
                set->protected_table);
}

static keyless_status read_inputs(void *context, keyless_builder *builder, keyless_error *error) {
    feed *state = context;
    state->builder = builder;
    state->input_failed = false;
    state->set->excluded_records = 0;
    state->set->short_sequences = 0;
    const bool is_read = read_records(state->set, &(consumer){.consume = add_records, .context = state}, state->why);
    if (is_read && (state->is_partial || check_has_members(state->set, state->why))) return KEYLESS_OK;
    *error = state->why->library;
    state->why->library.status = KEYLESS_OK;
    if (error->status == KEYLESS_OK) {
        state->input_failed = true;
        *error = (keyless_error){.status = KEYLESS_ERROR_ARGUMENT,
                                 .message = "the input is faulty",
                                 .places = {KEYLESS_UNKNOWN_PLACE, KEYLESS_UNKNOWN_PLACE}};
    }
    return error->status;
}

static bool is_place(const input_set *set, uint64_t place) { return place_input(place) < set->count; }

static const char *name_inputs(const input_set *set) {
    return set->count == 1 ? set->inputs[0].stream.name : "the inputs";
}

typedef struct conflict_wording {
    const char *fault, *earlier, *advice;
} conflict_wording;

static conflict_wording word_conflict(const input_set *set, const keyless_options *options) {
    if (options->has_exclusions)
        return (conflict_wording){"is both included and excluded", "included",
                                  "remove it from one list, or keep it as a member with --on-duplicate first"};
    if (options->kind == KEYLESS_MAP && set->has_sequences)
        return (conflict_wording){"has two values", "first",
                                  "leave such k-mers out with --on-duplicate drop, or choose a value with first|last"};
    if (options->kind == KEYLESS_MAP)
        return (conflict_wording){"has two values", "first", "choose one with --on-duplicate first|last"};
    return (conflict_wording){"is repeated", "first", "count it once with --on-duplicate first"};
}

static bool refuse_repeat(const input_set *set, conflict_wording words, const keyless_error *error, problem *why) {
    const char *noun = error->key[0] ? "key " : "a key";
    uint64_t first = error->places[0], second = error->places[1];
    if (is_place(set, first) && is_place(set, second))
        return fail_at(why, set, second, "%s%s %s (%s %s); %s", noun, error->key, words.fault, words.earlier,
                       name_other_place(set, first, second).text, words.advice);
    return fail(why, "%s: %s%s %s; %s%s", name_inputs(set), noun, error->key, words.fault, words.advice,
                input_set_is_repeatable(set) ? "" : ", or read from a file, not a pipe, to learn where");
}

/* A sum has two places, and a single value has one. */
static bool refuse_misfit(const input_set *set, const keyless_options *options, const keyless_error *error,
                          problem *why) {
    if (options->on_duplicate == KEYLESS_DUPLICATE_SUM && is_place(set, error->places[1]))
        return fail_at(why, set, error->places[1], "the sum for key %s does not fit type %s%s", error->key,
                       name_stated_values(&set->options).text,
                       options->value_bits ? " in this width; raise --value-bits" : "; use --value-type float");
    if (is_place(set, error->places[0])) return fail_at(why, set, error->places[0], "%s", error->message);
    return fail(why, "%s", error->message);
}

void connect_feed(feed *state, input_set *set, problem *why) {
    *state = (feed){.source = {read_inputs, state, input_set_is_repeatable(set), 0}, .set = set, .why = why};
}

static bool check_repeat_options(const input_set *set, const keyless_options *options, problem *why) {
    if (options->counts_records && options->on_duplicate != KEYLESS_DUPLICATE_SUM)
        return fail(why, "--value count adds up a k-mer's repeats; drop --on-duplicate");
    if (options->on_duplicate == KEYLESS_DUPLICATE_SUM &&
        (!set->options.for_map || set->options.value_types.count > 1 ||
         holds_strings(set->options.value_types.columns)))
        return fail(why, "--on-duplicate sum needs a map with one column of numeric values%s",
                    set->options.values_are_guessed ? ", and these are not all plain integers; give --value-type" : "");
    if (options->on_duplicate == KEYLESS_DUPLICATE_DROP && options->kind != KEYLESS_MAP)
        return fail(why, "--on-duplicate drop is for a map; to keep only the keys that occur once, give --max-count 1");
    if (!has_count_limit(options) && !options->histogram) return true;
    if (options->has_exclusions)
        return fail(why, "--min-count, --max-count and --histogram do not work with --exclude; drop them, or it");
    if (options->max_count && options->min_count > options->max_count)
        return fail(why, "--min-count is above --max-count, so no key would be kept; swap them");
    const bool forbids_repeats = set->options.has_duplicate_rule && options->on_duplicate == KEYLESS_DUPLICATE_ERROR;
    if (options->kind == KEYLESS_MPHF && forbids_repeats)
        return fail(why, "--min-count, --max-count and --histogram count a key's repeats; drop --on-duplicate error");
    return true;
}

bool feed_start(feed *state, input_set *set, keyless_options *options, problem *why) {
    connect_feed(state, set, why);
    if (!name_columns(set, why)) return false;
    if (options->is_mutable && set->options.value_types.count > 1)
        return fail(why, "--mutable is for a map with one column of values; choose one with --value, or drop it");
    state->is_sampled = needs_sample(set);
    if (state->is_sampled && !sample_inputs(set, &state->source.expected, why)) return false;

    describe_keys(&set->options, options, &state->lone_key);
    describe_values(&set->options, options, &state->lone_value);
    options->report = &set->report;
    options->on_duplicate = rule_for_repeats(set, options->kind, options->on_duplicate);
    options->threads = set->options.threads;
    options->counts_records = set->options.sequence_value == SEQUENCE_COUNT;
    return check_repeat_options(set, options, why);
}

bool feed_check(const feed *state, const keyless_options *options, keyless_status status, const keyless_error *error) {
    if (status == KEYLESS_OK) return true;
    if (status == KEYLESS_ERROR_DUPLICATE)
        return refuse_repeat(state->set, word_conflict(state->set, options), error, state->why);
    if (state->input_failed) return false;
    if (status == KEYLESS_ERROR_RANGE) return refuse_misfit(state->set, options, error, state->why);
    if (status == KEYLESS_ERROR_KEY) return fail(state->why, "%s: %s", name_inputs(state->set), error->message);
    return fail(state->why, "%s%s", error->message, status == KEYLESS_ERROR_MEMORY ? " (see --memory)" : "");
}

bool build_from_inputs(input_set *set, const keyless_options *options, keyless_output *output, problem *why) {
    feed state;
    keyless_options settled = *options;
    keyless_error error;
    if (!feed_start(&state, set, &settled, why)) return false;
    const keyless_status status = keyless_build(&settled, &state.source, output, &error);
    return feed_check(&state, &settled, status, &error);
}

bool import_with_inputs(input_set *set, const char *name, keyless_bytes content, keyless_table **table, problem *why) {
    feed state;
    connect_feed(&state, set, why);
    keyless_error error;
    if (keyless_import_bbhash(content.data, content.size, &state.source, table, &error) == KEYLESS_OK) return true;
    return !state.input_failed && fail(why, "%s: %s", name, error.message);
}
