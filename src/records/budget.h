// How a build divides its memory budget. Solvers get what these leave.
#ifndef KL_RECORDS_BUDGET_H
#define KL_RECORDS_BUDGET_H

#include "os/memory.h"
#include "read/format.h"

// For the writers and the store. A method that streams its keys keeps no more than a buffer of them.
static inline uint64_t kl_intake_budget(const keyless_options *options, bool streams) {
    const uint64_t bytes = kl_has_string_values(options->value_type) ? options->memory / 2 : options->memory / 8 * 7;
    return streams ? kl_min(bytes / 4, (8 + 4 * (uint64_t)options->threads) * KL_MIB) : bytes;
}

// What a collection beside the main one may hold before it moves to a scratch file.
static inline uint64_t kl_side_budget(const keyless_options *options) {
    return options->no_spill ? UINT64_MAX : options->memory / 32;
}

// The same for the bytes of string values, which get more because scratch costs a read for each string.
static inline uint64_t kl_string_budget(const keyless_options *options) {
    return kl_max(kl_side_budget(options), options->memory / 8);
}

// For a dictionary's tables. The strings that would outgrow them go to the log.
static inline uint64_t kl_dictionary_budget(const keyless_options *options) { return options->memory / 8; }

// For the log of values. Rows leave the dictionary empty, and take its share too.
static inline uint64_t kl_log_budget(const keyless_options *options) {
    return options->memory / 8 * (options->value_type == KEYLESS_VALUE_ROW ? 3 : 1);
}

// For the solutions of parts that wait for an earlier one.
static inline uint64_t kl_waiting_budget(const keyless_options *options) { return options->memory / 64; }

// What the solvers' work areas leave free, for the collections above.
static inline uint64_t kl_spare_budget(const keyless_options *options) { return options->memory / 8; }

// For buffers of keys that go to scratch between two levels.
static inline uint64_t kl_leftover_budget(const keyless_options *options) {
    return kl_min(options->threads * KL_MIB, options->memory / 16);
}

// For the records whose repeats have been merged, while the others are still there and leave this much room.
static inline uint64_t kl_merged_budget(const keyless_options *options, uint64_t room) {
    return kl_max(room / 4, options->memory / 32);
}

// For the parcels that a cluster's route is filling.
static inline uint64_t kl_parcel_budget(const keyless_options *options) { return options->memory / 2; }

#endif
