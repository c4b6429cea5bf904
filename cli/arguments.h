/* A command's words, divided into options and operands. */
#ifndef KEYLESS_CLI_ARGUMENTS_H
#define KEYLESS_CLI_ARGUMENTS_H

#include "input/input.h"

/* A set of commands is the sum of these. */
typedef enum command_bit {
    FOR_BUILD = 1,
    FOR_GET = 2,
    FOR_INFO = 4,
    FOR_VERIFY = 8,
    FOR_SELECT = 16,
    FOR_SET = 32,
    FOR_IMPORT = 64,
    FOR_JOIN = 128,
    FOR_UPDATE = 256,
} command_bit;

typedef struct word_list {
    char **words;
    size_t count;
} word_list;

typedef struct arguments {
    word_list operands;
    word_list input_paths;    /* from --input */
    word_list excluded_paths; /* from --exclude or --remove */
    keyless_pair *metadata;   /* from --meta, for `build` to point to */
    input_options input;
    keyless_options build;
    const char *removed_key_columns; /* from --remove-key */
    const char *output;
    const char *second_output; /* for the second mates of pairs */
    const char *histogram;
    const char *patch_to_write, *patch_to_apply;
    uint64_t first_row;
    bool has_first_row;
    const char *missing;
    const char *column_names;     /* from --as */
    unsigned min_hits, min_match; /* 0 if not given */
    bool force, quiet, json, with_key, invert, paired, per_read, no_verify, help;
} arguments;

/* argv[0] is the command's name. Free the result even on failure. */
bool parse_arguments(arguments *parsed, command_bit command, int argc, char **argv, problem *why);
void arguments_free(arguments *parsed);

static inline word_list operands_after_first(const arguments *given) {
    return (word_list){given->operands.words + 1, given->operands.count - 1};
}

/* Returns the paths, or standard input if there are none. */
word_list or_standard_input(word_list paths);

/* Calls input_set_init for the operands after the first, followed by the files of --exclude. */
bool gather_inputs(input_set *set, const input_options *options, const arguments *given, problem *why);

/* Makes the numbers of the set's records start at --first-row. */
bool use_first_row(input_set *set, const arguments *given, problem *why);

/* Whether any option says where to find records, or how to read them. */
bool has_input_options(const arguments *given);

#endif
