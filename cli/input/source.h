/* Feeds the inputs to the library, and words its errors with their files and lines. */
#ifndef KEYLESS_CLI_SOURCE_H
#define KEYLESS_CLI_SOURCE_H

#include "input/input.h"

/* The inputs as a source of records for the library. It must stay where it was started. */
typedef struct feed {
    keyless_source source;
    input_set *set;
    keyless_builder *builder;
    problem *why;
    keyless_column lone_key, lone_value; /* for the options to point to */
    uint64_t place_offset; /* the library gets places that are this much greater, to tell two feeds apart */
    bool checks_keys;      /* a malformed key is an error, even though the builder would skip it */
    bool is_sampled;
    bool is_partial;   /* other processes read the rest of the inputs */
    bool input_failed; /* in the latest reading; `why` has the message, which may not fit in a keyless_error */
} feed;

static inline bool has_count_limit(const keyless_options *options) { return options->min_count || options->max_count; }

/* Whether a key of the inputs may be missing from the table. */
static inline bool may_leave_keys_out(const keyless_options *options) {
    return has_count_limit(options) || options->on_duplicate == KEYLESS_DUPLICATE_DROP;
}

/* Starts a feed whose types are those of a table. */
void connect_feed(feed *state, input_set *set, problem *why);

/* Samples the inputs, which supply the columns, their types and the thread count in place of those in `options`. */
bool feed_start(feed *state, input_set *set, keyless_options *options, problem *why);

/* Refuses to replace a table that has keys after inputs that had no records. A feed does this itself, unless it is
 * partial. */
bool check_has_members(const input_set *set, problem *why);

/* Whether a step of a build succeeded. A failure about a key is worded with its file and line. */
bool feed_check(const feed *state, const keyless_options *options, keyless_status status, const keyless_error *error);

/* Runs keyless_build on a feed. */
bool build_from_inputs(input_set *set, const keyless_options *options, keyless_output *output, problem *why);

/* Runs keyless_import_bbhash on the content of the file `name`, with the inputs as its keys. */
bool import_with_inputs(input_set *set, const char *name, keyless_bytes content, keyless_table **table, problem *why);

#endif
