#include "input/sequences.h"

#include "input/decoder.h"
#include "support/bytes.h"

enum { PEEK_SIZE = 64 << 10 };

static bool has_sequence_extension(const char *path) {
    static const char *const EXTENSIONS[] = {".fa", ".fasta", ".fna", ".fq", ".fastq"};
    for (size_t i = 0; i < sizeof EXTENSIONS / sizeof EXTENSIONS[0]; i++)
        if (has_inner_extension(path, EXTENSIONS[i])) return true;
    return false;
}

static sequence_value value_named(const char *word) {
    static const char *const NAMES[] = {
        [SEQUENCE_COUNT] = "count", [SEQUENCE_RECORD] = "record", [SEQUENCE_NAME] = "name"};
    for (sequence_value value = SEQUENCE_COUNT; word && value <= SEQUENCE_NAME; value++)
        if (strcmp(word, NAMES[value]) == 0) return value;
    return SEQUENCE_NO_VALUE;
}

static bool has_line_options(const input_options *options) {
    return options->key_columns || options->delimiter || options->header || options->comment.size;
}

/* Finds the first byte after any byte-order mark and blank lines, or 0, and leaves the input to be read again. */
static bool peek(const input_set *set, input *source, char *first, problem *why) {
    if (!stream_start(&source->stream, true, why)) return false;
    decoder text;
    decoder_init(&text, set, source, -1);
    buffer head = {0};
    bool is_read = true;
    *first = 0;
    for (size_t seen = 0; !*first && seen < PEEK_SIZE; seen++) {
        if (seen == head.size)
            is_read = decoder_read(&text, &head, PEEK_SIZE, place_of((size_t)(source - set->inputs), 1), why);
        if (!is_read || seen == head.size) break;
        if (!strchr("\xef\xbb\xbf\r\n", head.data[seen])) *first = head.data[seen];
    }
    decoder_free(&text);
    stream_stop(&source->stream);
    buffer_free(&head);
    return is_read;
}

static bool detect_sequences(const input_set *set, const input_options *options, input *source, problem *why) {
    if (options->format) return true;
    bool is_sequence = has_sequence_extension(source->stream.name);
    if (!is_sequence && options->key_type == KEYLESS_KEY_KMER && !has_line_options(options)) {
        char first;
        if (!peek(set, source, &first, why)) return false;
        is_sequence = first == '>' || first == '@' || (!first && value_named(options->value_column));
    }
    if (is_sequence) source->format = &FORMAT_FASTA;
    return true;
}

static bool settle_values(input_options *options, const char *name, problem *why) {
    options->sequence_value = options->row_numbers ? SEQUENCE_RECORD : value_named(options->value_column);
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

bool settle_sequences(input_set *set, const input_options *given, problem *why) {
    input_options *options = &set->options;
    const char *name = NULL, *other = NULL;
    for (input *source = set->inputs; source < set->inputs + set->count; source++) {
        if (!detect_sequences(set, given, source, why)) return false;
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
    if (has_line_options(given))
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
    if (given != KEYLESS_DUPLICATE_ERROR || !set->has_sequences) return given;
    if (set->options.sequence_value == SEQUENCE_COUNT) return KEYLESS_DUPLICATE_SUM;
    return kind == KEYLESS_MPHF ? KEYLESS_DUPLICATE_FIRST : given;
}
