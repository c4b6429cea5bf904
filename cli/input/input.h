/* The inputs of a command. Records pass through these stages:
 *
 *     stream (bytes) -> decoder (unpacked, in UTF-8) -> chunker (whole records) -> format (key and value fields)
 *         -> convert (their types) -> consumer
 *
 * The first three run on one thread at a time and the others on all; see reader.h. */
#ifndef KEYLESS_CLI_INPUT_H
#define KEYLESS_CLI_INPUT_H

#include <limits.h>

#include "input/columns.h"
#include "input/doubts.h"
#include "input/stream.h"

typedef struct format format;

enum { LONGEST_RECORD_MIB = 16, LONGEST_RECORD = LONGEST_RECORD_MIB << 20 };

typedef enum sequence_value { SEQUENCE_NO_VALUE, SEQUENCE_COUNT, SEQUENCE_RECORD, SEQUENCE_NAME } sequence_value;

typedef struct input_options {
    /* What the user asked for; zero is the default. */
    const format *format;
    char delimiter;
    const char *key_columns;
    const char *value_column;
    const char *encoding;
    keyless_bytes comment;
    bool header;
    bool no_header;    /* the first line is a record, whatever it looks like */
    bool skip_invalid; /* a record without a valid key is left out of a build, and absent in a query */
    bool row_numbers;
    keyless_key_type key_type;
    unsigned kmer_length;
    unsigned hex_digits;           /* of every hex key, or 0 for any number */
    sequence_value sequence_value; /* from value_column or row_numbers, if the inputs are sequence files */
    keyless_value_type value_type;
    unsigned threads;
    bool quiet;
    /* What the command needs. */
    const keyless_table *table; /* the table that is queried, or NULL in a build */
    bool for_map;               /* each record has a value: its row number, or else a field */
    bool for_queries;           /* a blank line is a record, and unused columns need no option */
    bool for_copying;           /* chunks tell where each record and header lies */
    bool for_changes;           /* values are set in a table, and never row numbers */
    bool needs_numbers;         /* the inferred value type is never text */
    bool types_are_fixed;       /* by a table, so an error must not suggest others */
    bool values_are_guessed;    /* value_type was inferred, so numbers must be canonical */
    /* What memory allows. input_set_init fills these in, and a command may then lower them. */
    unsigned readers;      /* threads that hold a chunk */
    size_t longest_record; /* in bytes, with its line end */
    unsigned window_bits;  /* of the largest zstd window */
    uint64_t sample_bytes; /* a sample ends with the chunk that reaches this */
} input_options;

static inline bool has_value_field(const input_options *options) { return options->for_map && !options->row_numbers; }

typedef struct input {
    stream stream;
    const format *format;
    columns columns;  /* with this input's header applied, once its first records have been read */
    bool is_excluded; /* a filter must call its keys absent; such inputs come last */
    bool has_told_of_titles;
} input;

/* A byte of an input. */
typedef struct input_point {
    size_t input;
    uint64_t offset;
} input_point;

/* The stretch of the inputs that is read: all of them, unless other processes read the rest. */
typedef struct input_part {
    input_point from, to;  /* an offset other than 0 comes from find_cut */
    uint64_t lines_before; /* in the input that it starts in */
    uint64_t rows_before;  /* for row numbers and the numbers of sequences */
} input_part;

typedef struct input_set {
    input_options options;
    input *inputs;
    size_t count;
    input_part part;
    bool has_sequences;
    /* Found by build_from_inputs. */
    _Atomic uint64_t excluded_records;
    _Atomic bool has_other_than_digests; /* some key is not text that looks like a hex digest */
    doubts doubts;
} input_set;

/* Checks that the files exist and that the options suit them. "-" is standard input. Free the set even on failure. */
bool input_set_init(input_set *set, const input_options *options, char *const *paths, size_t count, problem *why);
void input_set_free(input_set *set);

/* The input that is this file, or NULL. */
const input *input_set_find(const input_set *set, const struct stat *file);

/* Whether all inputs are regular files, and the bytes in those that are. */
bool input_set_is_repeatable(const input_set *set);
uint64_t input_set_size(const input_set *set);

/* A record's place holds its input's number above its line number (from 1; for binary formats, its record number). */
enum { PLACE_LINE_BITS = 44 };

static inline uint64_t place_of(size_t input_number, uint64_t line) {
    return (uint64_t)input_number << PLACE_LINE_BITS | line;
}
static inline size_t place_input(uint64_t place) { return (size_t)(place >> PLACE_LINE_BITS); }
static inline uint64_t place_line(uint64_t place) { return place & (((uint64_t)1 << PLACE_LINE_BITS) - 1); }

/* "users.tsv:17" or "ids.u64le, record 17"; and "on line 17" or "at other.tsv:17" for a reader who is at `from`. */
typedef struct place_name {
    char text[PATH_MAX];
} place_name;
place_name name_place(const input_set *set, uint64_t place);
place_name name_other_place(const input_set *set, uint64_t place, uint64_t from);

/* Like `fail`, with the place before the message. */
#define fail_at(why, set, place, message, ...) fail(why, "%s: " message, name_place(set, place).text, ##__VA_ARGS__)

#endif
