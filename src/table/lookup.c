// The public look-ups, each of which jumps to the one that was picked when the table opened.
#include "table/table.h"

#define KL_CALL(table, name) kl_table_of(table)->lookups.name
#define KL_HOT KEYLESS_API
#include "read/calls.h"
