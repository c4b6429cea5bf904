/* The options of all commands: one table, from which they are parsed and described. */
#ifndef KEYLESS_CLI_OPTIONS_H
#define KEYLESS_CLI_OPTIONS_H

#include "arguments.h"

typedef enum option_id {
    OUTPUT_TABLE,
    OUTPUT_TEXT,
    OUTPUT_RECORDS,
    FP_RATE,
    METHOD,
    SEED,
    EXCLUDE,
    REMOVE,
    REMOVE_KEY,
    WRITE_PATCH,
    APPLY,
    ON_DUPLICATE,
    ON_DUPLICATE_CHANGE,
    MIN_COUNT,
    MAX_COUNT,
    HISTOGRAM,
    BUILT_WITH_HISTOGRAM,
    MUTABLE,
    VALUE_BITS,
    GAMMA,
    RANK_INTERVAL,
    LEVELS,
    MEMORY,
    TMPDIR,
    NO_SPILL,
    META,
    FORCE,
    INPUT,
    AS,
    MISSING,
    JSON,
    WITH_KEY,
    PER_READ,
    INVERT,
    MIN_MATCH,
    MIN_HITS,
    PAIRED,
    NO_VERIFY,
    FORMAT,
    KEY_TYPE,
    VALUE_TYPE,
    KEY,
    VALUE,
    VALUE_OF_CHANGE,
    ROW_NUMBERS,
    FIRST_ROW,
    DELIMITER,
    HEADER,
    NO_HEADER,
    SKIP_INVALID,
    COMMENT,
    ENCODING,
    THREADS,
    QUIET,
    HELP,
    OPTION_COUNT
} option_id;

typedef struct option_spec {
    const char *name;
    const char *argument; /* its placeholder, or NULL if it takes none */
    unsigned commands;
    const char *help;
    const char *choices; /* as in "a|b", or NULL */
    char letter;
    bool is_for_library; /* the library parses and describes it, by the same name */
} option_spec;

extern const option_spec OPTIONS[OPTION_COUNT];

typedef struct choice_list {
    char text[256]; /* as in "a|b" */
} choice_list;

choice_list list_formats(void);

/* What an option does not have is empty. */
typedef struct option_description {
    const char *name, *argument;
    keyless_option_help help;
    unsigned commands;
    char letter;
} option_description;

/* Options are numbered from 0. Returns false past the last. */
bool describe_option(size_t number, option_description *description);

bool parse_kind(const char *word, keyless_kind *kind, problem *why);

#endif
