/* The inputs of a command. Records pass through these stages:
 *
 *     stream (bytes) -> decoder (unpacked, in UTF-8) -> chunker (whole records) -> format (key and value fields)
 *         -> convert (their types) -> consumer
 *
 * The first three run on one thread at a time and the others on all; see reader.h. At the start of each input, the
 * chunker asks layout.h for the format, the delimiter and the header. */
#ifndef KEYLESS_CLI_INPUT_H
#define KEYLESS_CLI_INPUT_H

#include <limits.h>

#include "input/columns.h"
#include "input/stream.h"
#include "support/bytes.h"

struct input_chunk;

struct format {
    const char *name;
    const char *extension; /* selects the format, or NULL */
    bool is_text;
    bool has_columns;
    bool has_quotes; /* around fields */
    /* Fills in the chunk's records. On failure, they are the records before the fault. */
    bool (*split)(struct input_chunk *chunk, problem *why);
};

typedef struct input {
    stream stream;
    const format *named_format; /* by --format or the extension; NULL leaves it to the content */
    /* The layout. It is a default until the first record has been read, and blank lines are answered meanwhile. */
    const format *_Atomic format;
    char delimiter;
    columns columns;
    chosen_column *column_room; /* for columns_parse */
    keyless_bytes short_name;   /* for --value file */
    bool may_have_quotes;       /* it may turn out to be CSV */
    bool is_excluded;           /* a filter must call its keys absent; such inputs come last */
    bool has_noted_titles;
    _Atomic bool has_noted_odd_query;
} input;

enum { SAMPLE_RECORDS = 10000 }; /* these decide an inferred type, and are searched for odd fields */

/* The first field of some kind that is kept as written, although the file's author may have meant otherwise. */
typedef struct warning {
    uint64_t place; /* 0 if there is none */
    keyless_quoted field;
} warning;

typedef struct warnings {
    warning padded, quoted, odd_number;
} warnings;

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
    /* A header may yet show that a --value with commas names one column, which then gets these. */
    column_list stated_value_types;
    keyless_value_type stated_value_type;
    input *inputs;
    size_t count;
    input_part part;
    bool has_sequences;
    const char *protected_table; /* the path of a table with keys, which a build with no records must not replace */
    /* Found by a build. */
    _Atomic bool has_members;
    _Atomic uint64_t excluded_records, short_sequences;
    _Atomic bool has_other_than_digests; /* some key is not text that looks like a hex digest */
    warnings warnings;
    keyless_report report;
} input_set;

static inline const char *without_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Returns the input that is this file, or NULL. */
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

/* name_place gives "users.tsv:17" or "ids.u64le, record 17". name_other_place gives "on line 17" or "at other.tsv:17",
 * for a message that starts with the place `from`. */
typedef struct place_name {
    char text[PATH_MAX];
} place_name;
place_name name_place(const input_set *set, uint64_t place);
place_name name_other_place(const input_set *set, uint64_t place, uint64_t from);

/* Works like `fail`, and puts the place before the message. */
#define fail_at(why, set, place, message, ...) fail(why, "%s: " message, name_place(set, place).text, ##__VA_ARGS__)

#endif
