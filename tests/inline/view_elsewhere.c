/* Opens tables for query.c, in a file that is compiled with other options. */
#include "view_elsewhere.h"

keyless_status view_elsewhere(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                              keyless_error *error) {
    return keyless_view(buffer, size, flags, table, error);
}
