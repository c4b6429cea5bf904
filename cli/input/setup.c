#include "input/setup.h"

#include <stdlib.h>

#include "input/layout.h"
#include "input/read_ahead.h"
#include "input/sequences.h"
#include "input/types.h"
#include "input/unpacker.h"

static bool has_doubles(const input_options *options) {
    return has_value_numbers(options) && options->value_types.columns->dtype == KEYLESS_DTYPE_FLOAT64;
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
                    name_types(options->key_types).text);
    if (has_value_field(options) && !has_integer_values(options) && !has_doubles(options))
        return fail(why, "%s: format %s holds values of type uint, int or float, not %s", name, chosen->name,
                    name_stated_values(options).text);
    return true;
}

/* A binary input settles the types that the user left open. Values in text are left for sample_inputs. */
static bool settle_types(input_set *set, const input_options *stated, size_t key_columns, problem *why) {
    input_options *options = &set->options;
    bool binary = false;
    for (size_t i = 0; i < set->count; i++) binary |= !set->inputs[i].format->is_text;
    if (!stated->key_types.count && !stated->key_type && !stated->table)
        options->key_type = binary ? KEYLESS_KEY_INT : KEYLESS_KEY_TEXT;
    options->key_types = stated->key_types;
    if (!settle_key_types(options, key_columns, why)) return false;
    if (options->for_map && !options->value_types.columns->dtype && (binary || options->row_numbers))
        use_value_type(options, KEYLESS_VALUE_UINT);
    return !options->row_numbers || has_integer_values(options) ||
           fail(why, "--row-numbers gives 64-bit integers, not values of type %s", name_stated_values(options).text);
}

static bool check_value_options(const input_options *options, problem *why) {
    if (!options->for_map && (options->value_columns || options->value_types.count || options->row_numbers))
        return fail(why, "--value, --value-type and --row-numbers are for a map");
    if (options->row_numbers && options->value_columns)
        return fail(why, "--row-numbers and --value both give the value; use one of them");
    return true;
}

/* Reads --key and --value before any input is opened. The result tells what they choose, but lists no columns. */
static bool check_columns(const input_options *options, columns *wanted, bool *has_names, problem *why) {
    chosen_column *room = allocate(columns_room(options), sizeof *room);
    const bool is_parsed = columns_parse(wanted, options, room, why);
    *has_names = is_parsed && columns_have_names(wanted);
    wanted->chosen = NULL;
    free(room);
    return is_parsed;
}

bool input_set_init(input_set *set, const input_options *options, char *const *paths, size_t count, problem *why) {
    *set = (input_set){.options = *options, .inputs = allocate(count, sizeof(input)), .part.to.input = count};
    set->stated_value_types = options->value_types;
    set->stated_value_type = options->value_type;
    set->options.key_types = set->options.value_types = (column_list){0}; /* the set frees only lists of its own */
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
    bool has_names;
    if (!check_columns(options, &wanted, &has_names, why)) return false;
    const bool has_header = options->header || has_names;
    if (has_header && options->no_header)
        return fail(why, "--no-header contradicts --header and columns that are chosen by name; drop one");
    const size_t value_count = options->row_numbers ? 1 : count_value_columns(&wanted);
    set->options.value_types = options->value_types;
    if (!settle_value_types(&set->options, value_count, why)) return false;

    bool standard_input_taken = false;
    for (size_t i = 0; i < count; i++) {
        input *source = &set->inputs[set->count++];
        source->column_room = allocate(columns_room(options), sizeof(chosen_column));
        if (!stream_init(&source->stream, paths[i], why)) return false;
        if (source->stream.is_standard_input && standard_input_taken)
            return fail(why, "standard input can be read only once; give '-' once");
        standard_input_taken |= source->stream.is_standard_input;
    }
    for (size_t i = 0; i < count; i++)
        if (!start_layout(set, &set->inputs[i], why)) return false;
    if (!settle_sequences(set, why)) return false;
    set->options.header = has_header; /* only now, since --value count names no column of a sequence file */
    if (!settle_types(set, options, wanted.key_count, why)) return false;
    for (size_t i = 0; i < count; i++)
        if (!holds_sequences(&set->inputs[i]) && !check_format(&set->options, &set->inputs[i], why)) return false;
    return true;
}

void input_set_free(input_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        stream_free(&set->inputs[i].stream);
        free(set->inputs[i].column_room);
    }
    column_list_free(&set->options.key_types);
    column_list_free(&set->options.value_types);
    free(set->inputs);
}
