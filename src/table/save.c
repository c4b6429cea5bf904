// From a table to a file or a buffer.
#include "base/error.h"
#include "base/file.h"
#include "table/table.h"

size_t keyless_size_bytes(const keyless_table *table) { return table->storage.size; }

void keyless_serialize(const keyless_table *table, void *buffer) {
    memcpy(buffer, table->storage.bytes, table->storage.size);
}

keyless_status keyless_save(const keyless_table *table, const char *path, keyless_error *error) {
    kl_replacement replacement;
    keyless_status status = kl_begin_replacement(&replacement, path, error);
    if (!status && !kl_write_at(replacement.file, table->storage.bytes, table->storage.size, 0))
        status = kl_system_error(error, "cannot write %s", path);
    if (!status) status = kl_commit_replacement(&replacement, error);
    kl_end_replacement(&replacement);
    return status;
}
