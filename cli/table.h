/* What the commands that read a table share. */
#ifndef KEYLESS_CLI_TABLE_H
#define KEYLESS_CLI_TABLE_H

#include "input/format.h"
#include "input/types.h"

/* On failure, why->library has the status. */
bool open_table(const char *path, bool verify, keyless_table **table, problem *why);

/* Does the same, but reads the table into memory if this many bytes of queries will repay that. */
bool open_table_for_input(const char *path, bool verify, uint64_t input_size, keyless_table **table, problem *why);

/* Counts the whole file, and gives 0 for an empty table. */
double bits_per_key(const keyless_table *table);

/* Gives a name such as "2^-32", or "1". */
phrase name_fp_rate(const keyless_table *table);

/* For each record: a map's value, an mphf's number or a filter's 1 or 0, and whether the key is present. */
typedef struct answers {
    uint64_t *values;
    bool *found;
    bool has_malformed; /* a column of some compound key is not well formed */
} answers;

/* Looks up all the keys in one batch. The result lives in `storage`. */
answers look_up(const keyless_table *table, const records *queries, buffer *storage);

/* Does the same, but may leave out the values. */
answers look_up_presence(const keyless_table *table, const records *queries, buffer *storage);

/* Iterates over the k-mers of records whose keys are sequences, in order. */
typedef struct kmer_walk {
    answers given;       /* for every window */
    const bool *is_kmer; /* likewise */
    const records *sequences;
    size_t length, windows;
    size_t record, offset, window; /* the current k-mer's sequence, its start there, and its index in `given` */
    keyless_bytes kmer;
} kmer_walk;

/* Looks up all the windows, and stands before the first. The result lives in `storage`. */
kmer_walk look_up_kmers(const keyless_table *table, const records *sequences, buffer *storage);

static inline bool next_kmer(kmer_walk *walk) {
    for (walk->offset++; walk->record < walk->sequences->count; walk->record++, walk->offset = 0) {
        const keyless_bytes letters = walk->sequences->keys[walk->record];
        for (; walk->offset + walk->length <= letters.size; walk->offset++) {
            if (!walk->is_kmer[++walk->window]) continue;
            walk->kmer = (keyless_bytes){(const char *)letters.data + walk->offset, walk->length};
            return true;
        }
    }
    return false;
}

/* The current k-mer's answer, at index 0. */
static inline answers kmer_answer(const kmer_walk *walk) {
    return (answers){.values = walk->given.values + walk->window, .found = walk->given.found + walk->window};
}

static inline bool is_blank(const records *queries, size_t index) {
    return queries->keys && !queries->keys[index].data;
}

/* A record's key as it was written, with tabs between its columns. It may replace the content of `storage`. */
keyless_bytes key_as_text(const records *queries, size_t index, buffer *storage);

#endif
