/* Inputs with repeated keys, checked against a plain model of the rules. */
#ifndef TESTS_REPEATS_H
#define TESTS_REPEATS_H

#include "tables.h"

typedef struct repeat_pattern {
    size_t keys;     /* distinct keys */
    size_t repeated; /* how many of them repeat */
    size_t times;    /* the records of each of those, spread through the input */
} repeat_pattern;

/* Checks that building such records under `options` gives the bytes of building the merged ones under `plain`. */
void assert_repeats_merge(const keyless_options *options, const keyless_options *plain, repeat_pattern pattern);

#endif
