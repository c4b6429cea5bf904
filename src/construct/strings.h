// Where a lone column's strings go: into a dictionary, with a number in each cell, or into the order of the slots.
#ifndef KL_CONSTRUCT_STRINGS_H
#define KL_CONSTRUCT_STRINGS_H

#include "records/each_part.h"

// Strings that all differ need no numbers, which saves a large map two bytes per key or more.
bool kl_strings_go_in_slots(const keyless_options *options, uint64_t keys, uint64_t strings);

// Whether the build must know its distinct keys before it can tell where its strings go.
bool kl_strings_need_counts(const keyless_builder *builder);

// For a merged set whose strings outgrew the dictionary. It counts them, and unless they go in the slots, it numbers
// them and puts those numbers in the set's records.
bool kl_settle_logged_strings(keyless_builder *builder, kl_set *set);

// Appends the dictionary, if there is one, and describes it in the header.
bool kl_write_strings(keyless_builder *builder, kl_blob *image, kl_header *header);

#endif
