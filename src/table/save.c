// From a table to a file or a buffer.
#include "os/error.h"
#include "os/file.h"
#include "table/table.h"

size_t keyless_size_bytes(const keyless_table *table) { return table->storage.size; }

static size_t size_before_checksum(const keyless_table *table) { return table->storage.size - KL_TRAILER_BYTES; }

static uint64_t current_checksum(const keyless_table *table) {
    return table->is_changed ? kl_image_checksum(table->storage.bytes, table->storage.size)
                             : kl_load(table->storage.bytes + size_before_checksum(table));
}

void keyless_serialize(const keyless_table *table, void *buffer) {
    memcpy(buffer, table->storage.bytes, size_before_checksum(table));
    kl_put((uint8_t *)buffer + size_before_checksum(table), current_checksum(table));
}

keyless_status keyless_save(const keyless_table *table, const char *path, keyless_error *error) {
    const uint64_t checksum = current_checksum(table), size = size_before_checksum(table);
    kl_replacement replacement;
    keyless_status status = kl_begin_replacement(&replacement, path, error);
    if (!status && !(kl_write_at(replacement.file, table->storage.bytes, size, 0) &&
                     kl_write_at(replacement.file, &checksum, sizeof checksum, size)))
        status = kl_system_error(error, "cannot write %s", path);
    if (!status) status = kl_commit_replacement(&replacement, error);
    kl_end_replacement(&replacement);
    return status;
}
