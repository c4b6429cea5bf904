// Changing a mutable map's values, in memory.
#include "os/error.h"

#include "table/table.h"

#include <sys/mman.h>

// A new checksum must not vouch for bytes that were never checked.
static keyless_status make_writable(keyless_table *table, keyless_error *error) {
    const kl_storage *storage = &table->storage;
    if (storage->ownership == KL_BORROWED)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "a view cannot be changed; use keyless_copy");
    if (!table->is_verified && !kl_image_is_whole(storage->bytes, storage->size))
        return kl_damaged(error, "the table", "its checksum is wrong");
    if (storage->ownership == KL_MAPPED && mprotect((void *)storage->bytes, storage->size, PROT_READ | PROT_WRITE) != 0)
        return kl_out_of_memory(error);
    table->is_verified = true;
    return KEYLESS_OK;
}

static keyless_status set_value(keyless_table *table, bool is_valid, kl_signature signature, uint64_t value,
                                keyless_error *error) {
    const kl_reader *reader = &table->reader;
    const kl_cell_format *format = &reader->cell;
    if (!table->info.is_mutable)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "the table is not a mutable map; build it as one");
    if (value - format->value_base > format->value_mask)
        return kl_misfit_error(error, value, table->info.value_type, format->value_bits);
    const keyless_status status = table->is_changed ? KEYLESS_OK : make_writable(table, error);
    if (status) return status;

    const kl_field field = reader->keys && is_valid ? reader->find_value(reader, signature) : (kl_field){NULL, 0};
    if (!field.bytes)
        return kl_error(error, KEYLESS_ERROR_ABSENT, "the key is not in the table, and keys cannot be added");
    table->is_changed = true;
    const uint64_t difference = kl_load_bits(field.bytes, field.position) ^ (value - format->value_base);
    kl_flip_bits((uint8_t *)field.bytes, field.position, difference & format->value_mask);
    return KEYLESS_OK;
}

keyless_status keyless_set_u64(keyless_table *table, uint64_t key, uint64_t value, keyless_error *error) {
    return set_value(table, table->info.key_type == KEYLESS_KEY_INT, kl_sign_u64(key, table->reader.salt), value,
                     error);
}

keyless_status keyless_set_bytes(keyless_table *table, const void *key, size_t size, uint64_t value,
                                 keyless_error *error) {
    kl_signature signature;
    const bool is_valid = kl_sign_key(table, key, size, &signature);
    return set_value(table, is_valid, signature, value, error);
}
