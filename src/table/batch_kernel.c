// The reader's batch look-ups, compiled for one instruction set.
#include "table/hashing.h"
#include "table/table.h"

#define KL_SIGN_STRINGS KL_KERNEL(kl_sign_strings)
#include "read/screen.h"
#include "read/values.h"

void KL_KERNEL(kl_pick_batch_lookups)(const keyless_table *table, kl_lookups *lookups) {
    (void)table;
    lookups->get_many_u64 = kl_get_many_u64;
    lookups->get_many_bytes = kl_get_many_bytes;
    lookups->get_kmers = kl_get_kmers;
    lookups->match_reads = kl_match_reads;
    lookups->read_column = kl_read_column;
}
