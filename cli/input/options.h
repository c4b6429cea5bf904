/* How the inputs are to be read. */
#ifndef KEYLESS_CLI_INPUT_OPTIONS_H
#define KEYLESS_CLI_INPUT_OPTIONS_H

#include <keyless.h>

typedef struct format format;

enum { LONGEST_RECORD_MIB = 16, LONGEST_RECORD = LONGEST_RECORD_MIB << 20 };

typedef enum sequence_value {
    SEQUENCE_NO_VALUE,
    SEQUENCE_COUNT,
    SEQUENCE_RECORD,
    SEQUENCE_NAME,
    SEQUENCE_FILE
} sequence_value;

typedef struct column_list {
    keyless_column *columns;
    size_t count;
} column_list;

typedef struct input_options {
    /* What the user asked for; zero is the default. */
    const format *format;
    char delimiter;
    const char *key_columns;
    const char *value_columns;
    const char *encoding;
    keyless_bytes comment;
    bool header;
    bool no_header;    /* the first line is a record, whatever it looks like */
    bool skip_invalid; /* a record without a valid key is left out of a build, and absent in a query */
    bool row_numbers;
    /* The types as they were stated, and in an input set one for each column; see types.h. The key type and the value
     * type are 0 for the columns that none describes. */
    column_list key_types, value_types;
    keyless_key_type key_type;
    unsigned kmer_length;
    unsigned hex_digits;           /* of every hex key, or 0 for any number */
    sequence_value sequence_value; /* from value_columns or row_numbers, if the inputs are sequence files */
    keyless_value_type value_type;
    unsigned threads;
    bool quiet;
    bool has_duplicate_rule; /* --on-duplicate was given */
    bool sums_values;        /* and it is sum */
    /* What the command needs. */
    const keyless_table *table; /* the table that is queried, or NULL in a build */
    bool for_map;               /* each record has a value: its row number, or else a field */
    bool for_queries;           /* a blank line is a record, and unused columns need no option */
    bool for_copying;           /* chunks tell where each record and header lies */
    bool for_changes;           /* values are set in a table, and never row numbers */
    bool for_updates;           /* keys are added to the table, or removed from it */
    bool for_removals;          /* no key is ever skipped */
    bool needs_numbers;         /* the inferred value type is never text */
    bool types_are_fixed;       /* by a table, so an error must not suggest others */
    bool values_are_guessed;    /* the value types were inferred, so numbers must be canonical */
    /* What memory allows. input_set_init fills these in, and a command may then lower them. */
    unsigned readers;      /* threads that hold a chunk */
    unsigned decoders;     /* files that may be read side by side; 1 unless a command raises it */
    uint64_t ahead_bytes;  /* for decompressing ahead of the chunks; see read_ahead.h */
    size_t longest_record; /* in bytes, with its line end */
    unsigned window_bits;  /* of the largest zstd window */
    uint64_t sample_bytes; /* a sample ends with the chunk that reaches this */
} input_options;

static inline bool has_value_field(const input_options *options) { return options->for_map && !options->row_numbers; }

static inline bool numbers_rows(const input_options *options) {
    return options->row_numbers || options->sequence_value == SEQUENCE_RECORD;
}

/* Whether the keys reach the library as an array for each column, and not as strings or integers. */
static inline bool has_key_arrays(const input_options *options) {
    return options->key_types.count > 1 || !options->key_type;
}

/* Whether a record's value is one number, and its item the 64 bits that the library's answers have. */
static inline bool has_value_numbers(const input_options *options) {
    const keyless_column *type = options->value_types.columns;
    return options->value_types.count == 1 && !type->length && keyless_item_size(type) == sizeof(uint64_t);
}

static inline bool has_column_option(const input_options *options) {
    return options->delimiter || options->key_columns || options->value_columns;
}

/* Whether a record must have columns, whatever its input is named. */
static inline bool needs_columns(const input_options *options) {
    return has_column_option(options) || has_value_field(options);
}

/* Whether the records are looked up in a table whose keys are text or bytes. */
static inline bool queries_strings(const input_options *options) {
    return options->table && (options->key_type == KEYLESS_KEY_TEXT || options->key_type == KEYLESS_KEY_BYTES);
}

/* A table that was built with format version 1 may hold the empty key, and keys that start with a byte-order mark. */
static inline bool has_version_1_keys(const input_options *options) {
    return options->table && keyless_describe(options->table)->base_version == 1;
}

/* Its inputs are read as leniently as they were then, apart from those of an update. */
static inline bool reads_for_version_1(const input_options *options) {
    return has_version_1_keys(options) && !options->for_updates;
}

/* The option that a message names for choosing the key's columns. */
static inline const char *key_option(const input_options *options) {
    return options->for_removals ? "--remove-key" : "--key";
}

/* Gives a message's advice to skip a faulty key, unless that would leave it in the table. */
static inline const char *skipping_advice(const input_options *options, const char *advice) {
    return options->for_removals ? "" : advice;
}

#endif
