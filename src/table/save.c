// From a table to a file or a buffer.
#include "os/error.h"
#include "os/file.h"
#include "os/lock.h"
#include "table/table.h"

#include <errno.h>

size_t keyless_size_bytes(const keyless_table *table) { return table->header.size; }

static size_t size_before_checksum(const keyless_table *table) { return table->header.size - KL_TRAILER_BYTES; }

uint64_t kl_current_checksum(const keyless_table *table) {
    const size_t size = size_before_checksum(table);
    return kl_table_of(table)->is_changed ? kl_sum_in_parallel(table->bytes, size) : kl_load(table->bytes + size);
}

void keyless_serialize(const keyless_table *table, void *buffer) {
    memcpy(buffer, table->bytes, size_before_checksum(table));
    kl_put((uint8_t *)buffer + size_before_checksum(table), kl_current_checksum(table));
}

keyless_status kl_commit_in_turn(const keyless_table *table, kl_replacement *replacement, const char *path,
                                 keyless_error *error) {
    const int held = kl_table_of(table)->locked_file;
    int lock = -1;
    if (held >= 0 && !kl_is_at_path(held, path))
        return errno != ENOENT
                   ? kl_system_error(error, "cannot replace %s", path)
                   : kl_error(error, KEYLESS_ERROR_IO,
                              "%s was replaced or removed meanwhile, so nothing was changed; try again", path);
    if (held < 0 && !kl_lock_to_replace(path, true, &lock)) return kl_system_error(error, "cannot replace %s", path);
    const keyless_status status = kl_commit_replacement(replacement, error);
    kl_unlock(lock);
    return status;
}

keyless_status keyless_save(const keyless_table *table, const char *path, keyless_error *error) {
    const uint64_t checksum = kl_current_checksum(table), size = size_before_checksum(table);
    kl_replacement replacement;
    keyless_status status = kl_begin_replacement(&replacement, path, error);
    if (!status && !(kl_write_at(replacement.file, table->bytes, size, 0) &&
                     kl_write_at(replacement.file, &checksum, sizeof checksum, size)))
        status = kl_system_error(error, "cannot write %s", path);
    if (!status) status = kl_commit_in_turn(table, &replacement, path, error);
    kl_end_replacement(&replacement);
    return status;
}
