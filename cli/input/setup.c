#include "input/setup.h"

#include <stdlib.h>

#include "input/layout.h"
#include "input/read_ahead.h"
#include "input/sequences.h"
#include "input/unpacker.h"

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
    set->options.decoders = 1;
    set->options.ahead_bytes = MOST_AHEAD_BYTES;
    set->options.longest_record = LONGEST_RECORD;
    set->options.window_bits = LARGEST_WINDOW_BITS;
    set->options.sample_bytes = UINT64_MAX;
    if (!check_value_options(options, why)) return false;
    if (count > place_input(UINT64_MAX)) return fail(why, "too many inputs; join them, or pipe them in");

    columns wanted;
    if (!columns_parse(&wanted, options, why)) return false;
    const bool has_header = options->header || columns_have_names(&wanted);
    if (has_header && options->no_header)
        return fail(why, "--no-header contradicts --header and columns that are chosen by name; drop one");

    bool standard_input_taken = false;
    for (size_t i = 0; i < count; i++) {
        input *source = &set->inputs[set->count++];
        if (!stream_init(&source->stream, paths[i], why)) return false;
        if (source->stream.is_standard_input && standard_input_taken)
            return fail(why, "standard input can be read only once; give '-' once");
        standard_input_taken |= source->stream.is_standard_input;
    }
    for (size_t i = 0; i < count; i++)
        if (!start_layout(set, &set->inputs[i], why)) return false;
    if (!settle_sequences(set, why)) return false;
    set->options.header = has_header; /* only now, since --value count names no column of a sequence file */
    settle_types(set);
    for (size_t i = 0; i < count; i++)
        if (!holds_sequences(&set->inputs[i]) && !check_format(&set->options, &set->inputs[i], why)) return false;
    return true;
}

void input_set_free(input_set *set) {
    for (size_t i = 0; i < set->count; i++) stream_free(&set->inputs[i].stream);
    free(set->inputs);
}
