/* Counts how often each of a table's values is the answer for the k-mers of a read. */
#ifndef KEYLESS_CLI_TALLY_H
#define KEYLESS_CLI_TALLY_H

#include <keyless.h>

#include "support/buffer.h"

typedef struct value_hits {
    uint64_t value, hits;
} value_hits;

/* A zeroed tally is empty. */
typedef struct tally {
    buffer entries;     /* of value_hits; a value may have several until they are merged */
    size_t merged_size; /* of `entries`, after the latest merge */
    uint64_t hits, kmers;
} tally;

typedef struct read_summary {
    value_hits best; /* zeros if there is no hit */
    uint64_t hits, kmers;
} read_summary;

/* Neighbouring k-mers mostly have the same value, and then share an entry. */
static inline void tally_add(tally *counts, bool is_found, uint64_t value) {
    counts->kmers++;
    if (!is_found) return;
    counts->hits++;
    buffer *entries = &counts->entries;
    value_hits *last = entries->size ? (value_hits *)(void *)(entries->data + entries->size) - 1 : NULL;
    if (last && last->value == value)
        last->hits++;
    else
        buffer_append(entries, &(value_hits){value, 1}, sizeof(value_hits));
}

/* Adds the counts of a part of the read. The memory stays in proportion to the number of distinct values. */
void tally_add_part(tally *counts, const tally *part);

/* Finds the most frequent value, or the least of several, and empties the tally. */
read_summary tally_finish(tally *counts, const keyless_table *table);

static inline void tally_free(tally *counts) { buffer_free(&counts->entries); }

#endif
