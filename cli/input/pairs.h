/* Reads pairs of sequence records, from two files of mates or from one interleaved file, on all threads.
 *
 * There are three kinds of work: reading a block of one file, preparing a batch of pairs, and finishing a batch. Each
 * thread takes whichever is ready, so the two files are decompressed at once, and no thread waits for its turn. */
#ifndef KEYLESS_CLI_PAIRS_H
#define KEYLESS_CLI_PAIRS_H

#include "input/fasta.h"

enum { MATES = 2 };

typedef struct pair_batch {
    const fragment *first[MATES]; /* the first pair; each fragment is a whole record */
    size_t stride, count;
    /* These are for the consumer, and the buffers are kept from one batch to the next. */
    buffer arrays, answers, text[MATES], encoded[MATES];
    keyless_bytes output[MATES];
} pair_batch;

static inline const fragment *mate_of(const pair_batch *batch, size_t pair, size_t mate) {
    return &batch->first[mate][pair * batch->stride];
}

typedef struct pair_consumer {
    bool (*prepare)(void *context, pair_batch *batch, problem *why); /* on many threads at once */
    bool (*finish)(void *context, pair_batch *batch, problem *why);  /* on one at a time, in order */
    void *context;
    size_t most_bytes; /* if not 0, a batch of several pairs takes no more than this from either file */
} pair_consumer;

/* The set has one or two sequence files. Mates that disagree in name or in number are an error. Of several failures,
 * it reports the one that comes first in the input. */
bool read_pairs(input_set *set, const pair_consumer *target, problem *why);

#endif
