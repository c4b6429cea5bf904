// Checking a caller's options, and filling in the defaults.
#ifndef KL_OPTIONS_OPTIONS_H
#define KL_OPTIONS_OPTIONS_H

#include "keyless.h"

// The defaults for bbhash are those of its paper.
enum { KL_DEFAULT_VALUE_BITS = 64, KL_DEFAULT_GAMMA = 2, KL_DEFAULT_RANK_INTERVAL = 512, KL_DEFAULT_LEVELS = 25 };

// Refuses a field that is set, and lies outside the limits in the table of options.
keyless_status kl_check_limits(const keyless_options *options, keyless_error *error);

// Copies a caller's options, whose struct may come from another version of the header.
keyless_status kl_copy_options(const keyless_options *given, keyless_options *options, keyless_error *error);

// `count` is the exact number of records, or UINT64_MAX. A small build does not ask the system what it may use.
keyless_status kl_resolve_options(const keyless_options *given, uint64_t count, keyless_options *options,
                                  keyless_error *error);

// This takes resolved options.
unsigned kl_check_bits(const keyless_options *options);

// Whether a build has to know each key's number of records, for a limit or for the histogram.
static inline bool kl_judges_counts(const keyless_options *options) {
    return options->min_count || options->max_count || options->histogram;
}

#endif
