#include "input/sequences.h"

sequence_value sequence_value_named(const char *word) {
    static const char *const NAMES[] = {
        [SEQUENCE_COUNT] = "count", [SEQUENCE_RECORD] = "record", [SEQUENCE_NAME] = "name"};
    for (sequence_value value = SEQUENCE_COUNT; word && value <= SEQUENCE_NAME; value++)
        if (strcmp(word, NAMES[value]) == 0) return value;
    return SEQUENCE_NO_VALUE;
}

bool has_line_options(const input_options *options) {
    return options->key_columns || options->delimiter || options->header || options->comment.size;
}

static bool settle_values(input_options *options, const char *name, problem *why) {
    options->sequence_value = options->row_numbers ? SEQUENCE_RECORD : sequence_value_named(options->value_column);
    options->row_numbers = false; /* they would count fragments */
    if (!options->sequence_value)
        return fail(why, "%s: a map from sequences needs --value count, --value record or --value name", name);
    const bool is_name = options->sequence_value == SEQUENCE_NAME;
    if (is_name && options->needs_numbers)
        return fail(why, "a mutable map holds only numbers; use --value record, or drop --mutable");
    if (!options->value_type) options->value_type = is_name ? KEYLESS_VALUE_TEXT : KEYLESS_VALUE_UINT;
    if (is_name == is_string_type(options->value_type) && options->value_type != KEYLESS_VALUE_FLOAT) return true;
    return fail(why, "%s: --value gives %s here, not values of type %s", name, is_name ? "text" : "integers",
                keyless_value_type_name(options->value_type));
}

bool settle_sequences(input_set *set, problem *why) {
    input_options *options = &set->options;
    const char *name = NULL, *other = NULL;
    for (input *source = set->inputs; source < set->inputs + set->count; source++) {
        if (holds_sequences(source))
            name = source->stream.name;
        else
            other = source->stream.name;
    }
    if (!name) return true;
    set->has_sequences = true;
    if (options->key_type != KEYLESS_KEY_KMER)
        return fail(why, "%s: format fasta gives k-mers; %s, or take whole lines as keys with --format lines", name,
                    options->types_are_fixed ? "use a table built with --key-type kmer:K"
                                             : "give their length, as in --key-type kmer:31");
    if (has_line_options(options))
        return fail(why, "%s: format fasta has no columns; drop --key, --delimiter, --header and --comment", name);
    if (options->for_changes)
        return fail(why, "%s: set takes a k-mer and its value on each line, not sequences; or build the table again",
                    name);
    if (!options->for_map) return true;
    if (other)
        return fail(why, "%s: is not FASTA or FASTQ, as %s is; a map takes its values from one sort of input", other,
                    name);
    return settle_values(options, name, why);
}

keyless_on_duplicate rule_for_repeats(const input_set *set, keyless_kind kind, keyless_on_duplicate given) {
    if (set->options.has_duplicate_rule || !set->has_sequences) return given;
    if (set->options.sequence_value == SEQUENCE_COUNT) return KEYLESS_DUPLICATE_SUM;
    return kind == KEYLESS_MPHF ? KEYLESS_DUPLICATE_FIRST : given;
}
