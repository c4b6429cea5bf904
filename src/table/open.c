// From a file or a buffer to a checked table.
#include "os/error.h"
#include "os/lock.h"
#include "os/memory.h"
#include "table/table.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void release_storage(kl_storage storage) {
    if (storage.ownership == KL_ALLOCATED) kl_release((void *)storage.bytes, storage.capacity);
    if (storage.ownership == KL_MAPPED) munmap((void *)storage.bytes, storage.capacity);
}

keyless_status kl_open_storage(kl_storage storage, const char *name, unsigned flags, keyless_table **result,
                               keyless_error *error) {
    *result = NULL;
    kl_table *table = calloc(1, sizeof *table);
    if (!table) {
        release_storage(storage);
        return kl_out_of_memory(error);
    }
    table->storage = storage;
    table->locked_file = -1;
    table->is_verified = !(flags & KEYLESS_NO_VERIFY);
    const keyless_status status = kl_open_view(&table->view, storage.bytes, storage.size, name,
                                               table->is_verified ? kl_sum_in_parallel : NULL, error);
    if (status) {
        keyless_free(&table->view);
        return status;
    }
    const kl_isa isa = kl_best_isa();
    KL_PICK_KERNEL(isa, kl_pick_single_lookups)(&table->view, &table->lookups);
    KL_PICK_KERNEL(isa, kl_pick_batch_lookups)(&table->view, &table->lookups);
    *result = &table->view;
    return KEYLESS_OK;
}

keyless_status keyless_view(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                            keyless_error *error) {
    return kl_open_storage((kl_storage){buffer, size, size, KL_BORROWED}, "the buffer", flags, table, error);
}

keyless_status keyless_copy(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                            keyless_error *error) {
    *table = NULL;
    uint8_t *copy = kl_allocate(size);
    if (!copy) return kl_out_of_memory(error);
    if (size) memcpy(copy, buffer, size);
    return kl_open_storage((kl_storage){copy, size, size, KL_ALLOCATED}, "the buffer", flags, table, error);
}

// Returns how many bytes there were, or -1.
static ssize_t read_up_to(int file, uint8_t *bytes, size_t size) {
    size_t done = 0;
    while (done < size) {
        const ssize_t got = read(file, bytes + done, kl_min(size - done, INT_MAX));
        if (got == 0) break;
        if (got < 0 && errno != EINTR) return -1;
        if (got > 0) done += (size_t)got;
    }
    return (ssize_t)done;
}

static keyless_status load_file(int file, const char *path, kl_storage *storage, keyless_error *error) {
    uint8_t start[sizeof(kl_header)];
    kl_header header;
    ssize_t got = read_up_to(file, start, sizeof start);
    if (got < 0) return kl_system_error(error, "cannot read %s", path);
    const keyless_status status = kl_read_header(start, (size_t)got, path, &header, error);
    if (status) return status;
    const size_t capacity = header.size + 1; // to notice a file that is too long
    uint8_t *bytes = kl_allocate(capacity);
    if (!bytes) return kl_out_of_memory(error);
    *storage = (kl_storage){bytes, 0, capacity, KL_ALLOCATED};
    memcpy(bytes, start, sizeof start);
    if ((got = read_up_to(file, bytes + sizeof start, capacity - sizeof start)) < 0)
        return kl_system_error(error, "cannot read %s", path);
    storage->size = sizeof start + (size_t)got;
    return KEYLESS_OK;
}

static keyless_status map_file(int file, const char *path, kl_storage *storage, keyless_error *error) {
    struct stat about;
    if (fstat(file, &about) != 0) return kl_system_error(error, "cannot read %s", path);
    if (!S_ISREG(about.st_mode) || about.st_size == 0) return load_file(file, path, storage, error);
    const size_t size = (size_t)about.st_size;
    const uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) return kl_system_error(error, "cannot map %s", path);
    *storage = (kl_storage){bytes, size, size, KL_MAPPED};
    return KEYLESS_OK;
}

keyless_status kl_map_written(int file, const char *path, keyless_table **table, keyless_error *error) {
    kl_storage storage = {0};
    const keyless_status status = map_file(file, path, &storage, error);
    return status ? status : kl_open_storage(storage, path, KEYLESS_NO_VERIFY, table, error);
}

static keyless_status open_file(const char *path, bool mapped, unsigned flags, keyless_table **table,
                                keyless_error *error) {
    *table = NULL;
    const bool locks = flags & KEYLESS_LOCK;
    int file = locks ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (!locks && file < 0) return kl_system_error(error, "cannot open %s", path);
    keyless_status status = locks ? kl_lock_to_change(path, &file, error) : KEYLESS_OK;
    if (status) return status;
    kl_storage storage = {0};
    status = (mapped ? map_file : load_file)(file, path, &storage, error);
    if (status)
        release_storage(storage);
    else
        status = kl_open_storage(storage, path, flags, table, error);
    if (locks && *table)
        kl_table_of(*table)->locked_file = file;
    else if (locks)
        kl_unlock(file);
    else
        close(file);
    return status;
}

keyless_status keyless_open(const char *path, unsigned flags, keyless_table **table, keyless_error *error) {
    return open_file(path, true, flags, table, error);
}

keyless_status keyless_load(const char *path, unsigned flags, keyless_table **table, keyless_error *error) {
    return open_file(path, false, flags, table, error);
}

keyless_status kl_verify(const keyless_table *table, keyless_error *error) {
    if (kl_table_of(table)->is_verified || kl_image_is_whole(table->bytes, table->header.size, kl_sum_in_parallel))
        return KEYLESS_OK;
    return kl_damaged(error, "the table", "its checksum is wrong");
}

void keyless_free(keyless_table *table) {
    if (!table) return;
    release_storage(kl_table_of(table)->storage);
    kl_unlock(kl_table_of(table)->locked_file);
    free(table);
}
