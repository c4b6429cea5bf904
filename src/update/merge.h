// A table's changes after a patch. They depend only on the base and on the latest change of each key, so the same
// changes give the same bytes however they are divided among updates.
#ifndef KL_UPDATE_MERGE_H
#define KL_UPDATE_MERGE_H

#include "update/patch.h"

typedef struct kl_update {
    keyless_builder *builder; // its dictionary has the new strings or rows
    const keyless_table *table;
    kl_change_list list; // in the end, each `value` is what the key answers
    uint64_t patch_changes;
    kl_changes_head head;
    uint8_t null_columns[KEYLESS_MOST_VALUE_COLUMNS / 8];
} kl_update;

// Fills in the update, but for where its strings go. Whatever it returns, free the list.
bool kl_merge_patch(kl_update *update, keyless_bytes patch);

#endif
