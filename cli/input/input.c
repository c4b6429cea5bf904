#include "input/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/format.h"
#include "input/sequences.h"
#include "input/unpacker.h"
#include "support/bytes.h"
#include "support/lock.h"

static const format *const FORMATS[] = {&FORMAT_LINES, &FORMAT_TSV, &FORMAT_CSV, &FORMAT_U64LE, &FORMAT_FASTA};

const format *format_number(size_t number) {
    return number < sizeof FORMATS / sizeof FORMATS[0] ? FORMATS[number] : NULL;
}

static bool has_column_option(const input_options *options) {
    return options->delimiter || options->key_columns || options->value_column;
}

static const format *choose_format(const input_options *options, const char *path) {
    if (options->format) return options->format;
    for (size_t number = 0; format_number(number); number++) {
        const format *candidate = format_number(number);
        if (candidate->extension && has_inner_extension(path, candidate->extension)) return candidate;
    }
    return options->for_map || has_column_option(options) ? &FORMAT_TSV : &FORMAT_LINES;
}

static bool check_format(const input_options *options, const input *source, problem *why) {
    const char *name = source->stream.name;
    const format *chosen = source->format;
    if (has_column_option(options) && !chosen->has_columns)
        return fail(why, "%s: format %s has no columns; drop --key, --value and --delimiter, or use --format tsv", name,
                    chosen->name);
    if (chosen->is_text) {
        if (!has_value_field(options) || chosen->has_columns) return true;
        return fail(why, "%s: format %s has no values for a map; use --format tsv%s", name, chosen->name,
                    options->for_changes ? "" : " or --row-numbers");
    }
    if (options->encoding) return fail(why, "%s: format %s is not text; drop --encoding", name, chosen->name);
    if (options->header || options->comment.size)
        return fail(why, "%s: format %s has no lines; drop --header and --comment", name, chosen->name);
    if (options->key_type != KEYLESS_KEY_INT)
        return fail(why, "%s: format %s holds keys of type int, not %s", name, chosen->name,
                    keyless_key_type_name(options->key_type));
    if (has_value_field(options) && is_string_type(options->value_type))
        return fail(why, "%s: format %s holds values of type uint, int or float, not %s", name, chosen->name,
                    keyless_value_type_name(options->value_type));
    return true;
}

/* A binary input settles the types that the user left open. Values in text are left for sample_inputs. */
static void settle_types(input_set *set) {
    input_options *options = &set->options;
    bool binary = false;
    for (size_t i = 0; i < set->count; i++) binary |= !set->inputs[i].format->is_text;
    if (!options->key_type) options->key_type = binary ? KEYLESS_KEY_INT : KEYLESS_KEY_TEXT;
    if (options->for_map && !options->value_type && (binary || options->row_numbers))
        options->value_type = KEYLESS_VALUE_UINT;
}

static bool check_value_options(const input_options *options, problem *why) {
    if (!options->for_map && (options->value_column || options->value_type || options->row_numbers))
        return fail(why, "--value, --value-type and --row-numbers are for a map");
    if (options->row_numbers && options->value_column)
        return fail(why, "--row-numbers and --value both give the value; use one of them");
    if (options->row_numbers && options->value_type && options->value_type != KEYLESS_VALUE_UINT &&
        options->value_type != KEYLESS_VALUE_INT)
        return fail(why, "--row-numbers gives integers, not values of type %s",
                    keyless_value_type_name(options->value_type));
    return true;
}

bool input_set_init(input_set *set, const input_options *options, char *const *paths, size_t count, problem *why) {
    *set = (input_set){.options = *options, .inputs = allocate(count, sizeof(input)), .part.to.input = count};
    if (!set->options.threads) set->options.threads = keyless_available_threads();
    set->options.readers = set->options.threads;
    set->options.longest_record = LONGEST_RECORD;
    set->options.window_bits = LARGEST_WINDOW_BITS;
    set->options.sample_bytes = UINT64_MAX;
    if (!check_value_options(options, why)) return false;
    if (count > place_input(UINT64_MAX)) return fail(why, "too many inputs; join them, or pipe them in");

    columns wanted;
    if (!columns_parse(&wanted, options, why)) return false;
    set->options.header |= columns_have_names(&wanted);

    bool standard_input_taken = false;
    for (size_t i = 0; i < count; i++) {
        input *source = &set->inputs[set->count++];
        source->format = choose_format(options, paths[i]);
        source->columns = wanted;
        if (!stream_init(&source->stream, paths[i], why)) return false;
        if (source->stream.is_standard_input && standard_input_taken)
            return fail(why, "standard input can be read only once; give '-' once");
        standard_input_taken |= source->stream.is_standard_input;
    }
    if (!settle_sequences(set, options, why)) return false;
    settle_types(set);
    for (size_t i = 0; i < count; i++)
        if (!holds_sequences(&set->inputs[i]) && !check_format(&set->options, &set->inputs[i], why)) return false;
    return true;
}

void input_set_free(input_set *set) {
    for (size_t i = 0; i < set->count; i++) stream_free(&set->inputs[i].stream);
    free(set->inputs);
}

const input *input_set_find(const input_set *set, const struct stat *file) {
    for (size_t i = 0; i < set->count; i++)
        if (is_same_file(&set->inputs[i].stream.status, file)) return &set->inputs[i];
    return NULL;
}

bool input_set_is_repeatable(const input_set *set) {
    for (size_t i = 0; i < set->count; i++)
        if (!stream_is_repeatable(&set->inputs[i].stream)) return false;
    return true;
}

uint64_t input_set_size(const input_set *set) {
    uint64_t size = 0;
    for (size_t i = 0; i < set->count; i++) {
        const stream *bytes = &set->inputs[i].stream;
        if (stream_is_repeatable(bytes)) size += (uint64_t)bytes->status.st_size;
    }
    return size;
}

static place_name name_place_after(const char *preposition, const input_set *set, uint64_t place) {
    const input *source = &set->inputs[place_input(place)];
    place_name name;
    (void)snprintf(name.text, sizeof name.text, "%s%s%s%" PRIu64, preposition, source->stream.name,
                   source->format->is_text ? ":" : ", record ", place_line(place));
    return name;
}

place_name name_place(const input_set *set, uint64_t place) { return name_place_after("", set, place); }

place_name name_other_place(const input_set *set, uint64_t place, uint64_t from) {
    if (place_input(place) != place_input(from)) return name_place_after("at ", set, place);
    place_name name;
    (void)snprintf(name.text, sizeof name.text, "%s %" PRIu64,
                   set->inputs[place_input(place)].format->is_text ? "on line" : "in record", place_line(place));
    return name;
}
