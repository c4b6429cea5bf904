/* Fields among the first records that are kept as written, although the file's author may have meant otherwise. */
#ifndef KEYLESS_CLI_DOUBTS_H
#define KEYLESS_CLI_DOUBTS_H

#include "support/bytes.h"

struct chunk;
struct input_set;

/* The first field of its kind. No record has place 0. */
typedef struct doubt {
    uint64_t place;
    quotation field;
} doubt;

typedef struct doubts {
    doubt padded, quoted, odd_number;
} doubts;

static inline void note_doubt(doubt *first, keyless_bytes field, uint64_t place) {
    if (!first->place) *first = (doubt){place, quote(field)};
}

/* Looks for text with spaces or quotes around it in the first `count` records. */
void note_doubtful_text(doubts *seen, const struct chunk *piece, size_t count);

/* A line on standard error for each kind that the sample held. */
void report_doubts(const struct input_set *set);

#endif
