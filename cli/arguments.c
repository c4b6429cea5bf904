#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "input/setup.h"
#include "input/types.h"
#include "option_values.h"
#include "support/bytes.h"

/* What getopt_long returns for an option. Those of one name, in different commands, share a code. */
static int option_code(option_id id) {
    if (OPTIONS[id].letter) return OPTIONS[id].letter;
    int first = 0;
    while (strcmp(OPTIONS[first].name, OPTIONS[id].name) != 0) first++;
    return UCHAR_MAX + 1 + first;
}

static option_id find_option(int code, command_bit command) {
    option_id id = 0;
    while (id < OPTION_COUNT && !(option_code(id) == code && (OPTIONS[id].commands & command))) id++;
    return id;
}

/* Operands come in order, as code 1. Each digit is an option that takes the rest of its word, so that a negative number
 * is an operand too. */
static int next_code(int argc, char **argv, const struct option *known) {
    /* musl's getopt_long would stop at a lone dash, and leave the options after it unread. */
    if (optind < argc && strcmp(argv[optind], "-") == 0) {
        optind++;
        return 1;
    }
    return getopt_long(argc, argv, "-:o:qvh0::1::2::3::4::5::6::7::8::9::", known, NULL);
}

/* A glob after --exclude would make members of all its files but the first. */
static bool refuse_input_after_exclude(const char *path, problem *why) {
    return fail(why,
                "--exclude takes one file, so %s would be an input and its keys members; give each excluded file its "
                "own --exclude, or put the inputs before it",
                keyless_quote(bytes_of(path)).text);
}

/* The same glob would add the keys that were to be removed. */
static bool refuse_input_after_remove(const char *path, problem *why) {
    return fail(why,
                "--remove takes one file, so %s would be an input and its keys added; give each file its own "
                "--remove, or put the inputs before it",
                keyless_quote(bytes_of(path)).text);
}

bool parse_arguments(arguments *parsed, command_bit command, int argc, char **argv, problem *why) {
    *parsed = (arguments){.operands.words = allocate((size_t)argc, sizeof(char *)),
                          .input_paths.words = allocate((size_t)argc, sizeof(char *)),
                          .excluded_paths.words = allocate((size_t)argc, sizeof(char *)),
                          .metadata = allocate((size_t)argc, sizeof(keyless_pair)),
                          .build.size = sizeof parsed->build};
    parsed->build.metadata = parsed->metadata;
    struct option known[OPTION_COUNT + 1] = {0};
    for (option_id id = 0; id < OPTION_COUNT; id++)
        known[id] = (struct option){OPTIONS[id].name, OPTIONS[id].argument ? required_argument : no_argument, NULL,
                                    option_code(id)};

    word_list *operands = &parsed->operands;
    int after_exclude = 0;
    const char *after_excluded_file = NULL; /* an input right after an excluded file, which must be the only one */
    for (int code, at = optind; (code = next_code(argc, argv, known)) != -1; at = optind) {
        if (code == 1 || (code >= '0' && code <= '9')) {
            const bool has_input = operands->count > 1; /* the first is a kind or a table */
            if (at == after_exclude && operands->count && !after_excluded_file) after_excluded_file = argv[at];
            if (after_excluded_file && command == FOR_UPDATE) return refuse_input_after_remove(argv[at], why);
            if (after_excluded_file && has_input) return refuse_input_after_exclude(after_excluded_file, why);
            operands->words[operands->count++] = argv[at];
            continue;
        }
        option_id id = find_option(code, command);
        if (code == ':') return fail(why, "%s needs a value; see `keyless %s --help`", argv[at], argv[0]);
        if (id == OPTION_COUNT)
            return fail(why,
                        "%s has no option %s; see `keyless %s --help`, or put -- before an operand that starts "
                        "with a dash",
                        argv[0], argv[at], argv[0]);
        if (!apply_option(parsed, id, optarg, why)) return false;
        if (id == EXCLUDE || id == REMOVE) after_exclude = optind;
    }
    while (optind < argc) operands->words[operands->count++] = argv[optind++];
    if (parsed->input.header && parsed->input.no_header) return fail(why, "give --header or --no-header, not both");
    if (parsed->min_match && parsed->min_hits) return fail(why, "give --min-match or --min-hits, not both");
    if (parsed->second_output && !parsed->paired)
        return fail(why, "a second -o is for the second mates of pairs; add --paired, or give one -o");
    return true;
}

word_list or_standard_input(word_list paths) {
    static char dash[] = "-", *standard_input[] = {dash};
    return paths.count ? paths : (word_list){standard_input, 1};
}

bool gather_inputs(input_set *set, const input_options *options, const arguments *given, problem *why) {
    const size_t included = given->operands.count - 1, count = included + given->excluded_paths.count;
    char **paths = allocate(count, sizeof *paths);
    for (size_t i = 0; i < count; i++)
        paths[i] = i < included ? given->operands.words[i + 1] : given->excluded_paths.words[i - included];
    bool gathered = input_set_init(set, options, paths, count, why);
    for (size_t i = included; i < set->count; i++) set->inputs[i].is_excluded = true;
    free(paths);
    return gathered;
}

bool use_first_row(input_set *set, const arguments *given, problem *why) {
    set->part.rows_before = given->first_row;
    return !given->has_first_row || numbers_rows(&set->options) ||
           fail(why, "--first-row is for --row-numbers, or for --value record; add one, or drop it");
}

bool has_input_options(const arguments *given) {
    const input_options *reading = &given->input;
    return given->input_paths.count || reading->format || reading->delimiter || reading->key_columns ||
           reading->value_columns || reading->header || reading->no_header || reading->comment.size ||
           reading->encoding;
}

void arguments_free(arguments *parsed) {
    free(parsed->operands.words);
    free(parsed->input_paths.words);
    free(parsed->excluded_paths.words);
    for (size_t i = 0; i < parsed->build.metadata_count; i++) free((char *)parsed->metadata[i].name);
    free(parsed->metadata);
    column_list_free(&parsed->input.key_types);
    column_list_free(&parsed->input.value_types);
}
