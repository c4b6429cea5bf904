/* Checks on where a command's output goes, and the summary of a new table. */
#ifndef KEYLESS_CLI_DESTINATION_H
#define KEYLESS_CLI_DESTINATION_H

#include "arguments.h"
#include "support/output.h"

/* These run before any input is read, so that a long build does not end in a refusal. The first checks -o and
 * --tmpdir. */
bool check_output(const arguments *given, problem *why);
bool check_output_is_no_input(const char *path, const input_set *set, problem *why);
bool check_output_is_not(const char *path, const char *input_path, problem *why);

/* For get, select and join, whose output must not be an input or any table. A NULL path is standard output. */
bool check_query_output(const char *path, const char *table_path, const input_set *set, problem *why);

/* The same for a patch, which may replace only another patch. */
bool check_patch_output(const char *path, const char *table_path, const input_set *set, problem *why);

/* For the two open outputs of pairs. */
bool check_outputs_differ(const output_stream *first, const output_stream *second, problem *why);

/* What the summary says beyond what the table does. */
typedef struct build_summary {
    uint64_t excluded_records, skipped, short_sequences;
    const char *skipped_noun;
    double seconds;
    bool is_update;
} build_summary;

void print_summary(const keyless_output *output, const build_summary *summary);
void print_patch_summary(const char *path, const char *table_path, size_t size, const build_summary *summary);

#endif
