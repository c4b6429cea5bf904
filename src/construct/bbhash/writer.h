// Writes the sections of a `bbhash`, whether it is built here or imported.
#ifndef KL_CONSTRUCT_BBHASH_WRITER_H
#define KL_CONSTRUCT_BBHASH_WRITER_H

#include "construct/assemble.h"
#include "read/bbhash.h"

typedef struct kl_bbhash_writer {
    const kl_assembly *assembly;
    kl_bbhash_descriptor file;
    kl_blob ranks;
    uint64_t words, ones; // so far
} kl_bbhash_writer;

// Whatever this returns, end with kl_free_bbhash_writer.
bool kl_start_bbhash(kl_bbhash_writer *writer, const kl_assembly *assembly, unsigned rank_interval);
void kl_free_bbhash_writer(kl_bbhash_writer *writer);

// The levels' bits, in order and in any pieces. The caller records the levels' sizes in `file`.
bool kl_write_bbhash_bits(kl_bbhash_writer *writer, const void *words, uint64_t count);

// Sorts the table of last resort. Returns false if a signature is there twice.
bool kl_sort_bbhash_rest(kl_bbhash_rest *rest, uint64_t count);

// Writes that table and the rest of the sections, with the cells empty. If `numbers` is set it first numbers the
// entries, after the keys of the levels.
bool kl_finish_bbhash(kl_bbhash_writer *writer, kl_bbhash_rest *rest, uint64_t count, bool numbers);

#endif
