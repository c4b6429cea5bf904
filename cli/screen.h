/* Decides which reads match a table of k-mers. */
#ifndef KEYLESS_CLI_SCREEN_H
#define KEYLESS_CLI_SCREEN_H

#include "input/fasta.h"

typedef struct screen_rule {
    const keyless_table *table;
    unsigned kmer_length;
    unsigned min_hits;      /* if not 0, a read needs this many present windows, anywhere */
    unsigned min_match;     /* otherwise, it needs a stretch of this many bases; see keyless_match_reads */
    uint64_t shortest_read; /* that can match */
} screen_rule;

/* Takes the two options, each of which is 0 if it was not given. */
bool screen_rule_init(screen_rule *rule, const keyless_table *table, unsigned min_hits, unsigned min_match,
                      problem *why);

/* Gives each read a score: its hits or, without min_hits, 1 if it has a stretch and 0 if not. */
bool score_reads(const screen_rule *rule, const keyless_bytes *reads, size_t count, uint64_t *scores, buffer *storage,
                 problem *why);

static inline bool is_match(const screen_rule *rule, uint64_t score) { return score > 0 && score >= rule->min_hits; }

/* Whether the fragment ends a record that is too short to match. */
static inline bool ends_short_read(const screen_rule *rule, const fragment *last) {
    return last->is_last && last->offset + last->letters.size < rule->shortest_read;
}

/* The score of a record that comes in fragments. It starts as zeros. */
typedef struct running_score {
    uint64_t score;
    buffer run;     /* letters with the same k-mers, and the same last one, as the present windows at the end */
    size_t settled; /* in `run`, the end of the last k-mer that was new */
} running_score;

/* Adds the next fragment, given its own score. After the last, the total is the score of the whole record. */
bool running_score_add(running_score *total, const screen_rule *rule, const fragment *next, uint64_t score,
                       problem *why);

#endif
