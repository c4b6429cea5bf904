/* The file of --histogram: lines of a count and the number of keys that have it. */
#ifndef KEYLESS_CLI_HISTOGRAM_H
#define KEYLESS_CLI_HISTOGRAM_H

#include "arguments.h"
#include "support/output.h"

/* A zeroed one writes nothing. It must stay where it was connected. */
typedef struct histogram_file {
    const arguments *given;
    const input_set *set;
    output_stream out;
    buffer lines;
    bool is_open, has_failed;
    problem failure; /* of a write, which the library's callback cannot report */
} histogram_file;

/* These four do nothing without --histogram. The first asks the library for the counts. */
void histogram_connect(histogram_file *file, const arguments *given, keyless_options *options);

/* Refuses a path that is an input or a table. Close the file even on failure. */
bool histogram_open(histogram_file *file, const input_set *set, problem *why);

/* Puts the file in its place, after a build that succeeded. */
bool histogram_commit(histogram_file *file, problem *why);
void histogram_close(histogram_file *file);

#endif
