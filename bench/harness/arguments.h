/* The command line that all contender programs share. */
#ifndef BENCH_ARGUMENTS_H
#define BENCH_ARGUMENTS_H

#include "contender.h"

typedef struct bench_arguments {
    const bench_contender *contender;
    const char *sort_name;
    const char *skew; /* or NULL */
    bench_settings settings;
    size_t n;
    size_t builds;
    unsigned time_limit; /* seconds, or 0 */
    bool check;
    bool lookups;
} bench_arguments;

/* Prints the usage and ends the process when the arguments make no sense. */
bench_arguments bench_parse_arguments(int argc, char **argv);

#endif
