#include "input/sequences.h"

#include <stdlib.h>
#include <strings.h>

#include "input/types.h"
#include "support/scan.h"

const char *const FASTA_EXTENSIONS[] = {".fa", ".fasta", ".fna", ".fq", ".fastq", NULL};

sequence_value sequence_value_named(const char *word) {
    static const char *const NAMES[] = {
        [SEQUENCE_COUNT] = "count", [SEQUENCE_RECORD] = "record", [SEQUENCE_NAME] = "name", [SEQUENCE_FILE] = "file"};
    for (sequence_value value = SEQUENCE_COUNT; word && value <= SEQUENCE_FILE; value++)
        if (strcmp(word, NAMES[value]) == 0) return value;
    return SEQUENCE_NO_VALUE;
}

bool has_line_options(const input_options *options) {
    return options->key_columns || options->delimiter || options->header || options->comment.size;
}

static bool settle_values(input_options *options, const char *name, problem *why) {
    options->sequence_value = options->row_numbers ? SEQUENCE_RECORD : sequence_value_named(options->value_columns);
    options->row_numbers = false; /* they would count fragments */
    if (!options->sequence_value)
        return fail(why, "%s: a map from sequences needs --value %srecord, name or file", name,
                    options->for_updates ? "" : "count, ");
    const bool is_name = options->sequence_value == SEQUENCE_NAME || options->sequence_value == SEQUENCE_FILE;
    if (is_name && options->needs_numbers)
        return fail(why, "a mutable map holds only numbers; use --value record, or drop --mutable");
    if (!options->value_types.columns->dtype)
        use_value_type(options, is_name ? KEYLESS_VALUE_TEXT : KEYLESS_VALUE_UINT);
    if (is_name ? is_string_type(options->value_type) : has_integer_values(options)) return true;
    return fail(why, "%s: --value gives %s here, not values of type %s", name, is_name ? "text" : "64-bit integers",
                name_stated_values(options).text);
}

/* Drops the name's last extension if it is in the list, which ends with NULL, and is not all of the name. */
static keyless_bytes without_extension(keyless_bytes name, const char *const *extensions) {
    for (; *extensions; extensions++) {
        const size_t size = strlen(*extensions);
        if (name.size > size && strncasecmp((const char *)name.data + name.size - size, *extensions, size) == 0)
            return (keyless_bytes){name.data, name.size - size};
    }
    return name;
}

/* The shell gives the pipe of <(command) a number for a name. */
static bool has_own_name(const stream *bytes) {
    const keyless_bytes path = bytes_of(bytes->name);
    return !bytes->is_standard_input && !same_bytes(path, bytes_of("/dev/stdin")) &&
           !starts_with(path, bytes_of("/dev/fd/")) && !starts_with(path, bytes_of("/proc/self/fd/"));
}

static bool name_file(input *source, keyless_value_type type, problem *why) {
    static const char *const COMPRESSED[] = {".gz", ".bgz", ".zst", NULL};
    const char *path = source->stream.name;
    if (!has_own_name(&source->stream))
        return fail(why, "%s: has no name for --value file; give a file or a named pipe", path);
    const keyless_bytes unpacked = without_extension(bytes_of(without_folder(path)), COMPRESSED);
    source->short_name = without_extension(unpacked, FASTA_EXTENSIONS);
    return type != KEYLESS_VALUE_TEXT || is_text(source->short_name.data, source->short_name.size) ||
           fail(why, "%s: the file's name is not UTF-8 text; rename it, or keep the bytes with --value-type bytes",
                path);
}

typedef struct named_file {
    keyless_bytes name;
    size_t number;
} named_file;

/* Puts files of one name next to each other, in the order given. */
static int compare_files(const void *left, const void *right) {
    const named_file *first = left, *second = right;
    if (first->name.size != second->name.size) return first->name.size < second->name.size ? -1 : 1;
    const int order = memcmp(first->name.data, second->name.data, first->name.size);
    return order ? order : (first->number > second->number) - (first->number < second->number);
}

static bool check_names_differ(const input_set *set, problem *why) {
    named_file *files = allocate(set->count, sizeof *files);
    for (size_t i = 0; i < set->count; i++) files[i] = (named_file){set->inputs[i].short_name, i};
    qsort(files, set->count, sizeof *files, compare_files);
    size_t at = 1;
    while (at < set->count && !same_bytes(files[at - 1].name, files[at].name)) at++;
    const bool differ =
        at >= set->count ||
        fail(why, "%s and %s would both have the value %s; rename one, or join them if they belong together",
             set->inputs[files[at - 1].number].stream.name, set->inputs[files[at].number].stream.name,
             keyless_quote(files[at].name).text);
    free(files);
    return differ;
}

static bool name_files(input_set *set, problem *why) {
    for (size_t i = 0; i < set->count; i++)
        if (!name_file(&set->inputs[i], set->options.value_type, why)) return false;
    return check_names_differ(set, why);
}

bool settle_sequences(input_set *set, problem *why) {
    input_options *options = &set->options;
    const char *name = NULL;
    const input *other = NULL;
    for (input *source = set->inputs; source < set->inputs + set->count; source++) {
        if (holds_sequences(source))
            name = source->stream.name;
        else
            other = source;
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
        return fail(why, "%s: is not FASTA or FASTQ, as %s is; a map takes its values from one sort of input",
                    other->stream.name, name);
    if (!settle_values(options, name, why)) return false;
    return options->sequence_value != SEQUENCE_FILE || name_files(set, why);
}

keyless_on_duplicate rule_for_repeats(const input_set *set, keyless_kind kind, keyless_on_duplicate given) {
    if (set->options.has_duplicate_rule || !set->has_sequences) return given;
    if (set->options.sequence_value == SEQUENCE_COUNT) return KEYLESS_DUPLICATE_SUM;
    return kind == KEYLESS_MPHF ? KEYLESS_DUPLICATE_FIRST : given;
}
