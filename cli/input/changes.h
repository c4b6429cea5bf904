/* The inputs of an update, as one source of changes for the library. */
#ifndef KEYLESS_CLI_CHANGES_H
#define KEYLESS_CLI_CHANGES_H

#include "input/source.h"

/* It must stay where it was started. */
typedef struct change_feed {
    keyless_source source;
    feed added, removed;
    uint64_t widening_place; /* of the first number that makes the map's integers signed or unsigned, or 0 */
} change_feed;

/* Gives the options with which to read the keys to remove, from those for the records and any --remove-key. */
input_options options_for_removals(input_options reading, const char *key_columns);

/* Either set may have no inputs. It fills in what `options` says about the values, and may read `added` for that. */
bool change_feed_start(change_feed *state, input_set *added, input_set *removed, keyless_options *options,
                       problem *why);

/* Whether the update or the patch was made. A failure about a key is worded with its file and line. */
bool change_feed_check(const change_feed *state, keyless_status status, const keyless_error *error);

#endif
