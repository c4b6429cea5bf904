// The keys of a batch call, and the look-up of a block of them.
#ifndef QUERIES_H
#define QUERIES_H

#include "column.h"
#include "table.h"

typedef struct queries {
    const table *table;
    run_list keys;
    bool is_strict;
    uint64_t first_position; // of these keys among those of the call
} queries;

typedef struct query_blocks {
    block columns[KEYLESS_MOST_KEY_COLUMNS];
} query_blocks;

// Answers up to BLOCK keys, without the GIL. With no `values`, it only asks for membership. `found` may be NULL if
// answers_every_key says so.
void look_up_keys(const queries *self, size_t at, size_t count, query_blocks *room, uint64_t *values, bool *found,
                  keyless_error *error);
bool answers_every_key(const queries *self);

static inline void free_query_blocks(query_blocks *room) { free_blocks(room->columns, KEYLESS_MOST_KEY_COLUMNS); }

#endif
