// Changing a mutable map's values, in memory.
#include "os/error.h"
#include "read/key_arrays.h"
#include "read/lookup.h"
#include "table/table.h"

#include <inttypes.h>
#include <sys/mman.h>

keyless_status kl_misfit_error(keyless_error *error, uint64_t value, keyless_value_type type, unsigned value_bits) {
    const bool is_negative = type == KEYLESS_VALUE_INT && value >> 63;
    return kl_error(error, KEYLESS_ERROR_RANGE,
                    "value %s%" PRIu64 " does not fit in the map's %u-bit %s; build with more value bits",
                    is_negative ? "-" : "", is_negative ? -value : value, value_bits, keyless_value_type_name(type));
}

static kl_field find_field(const keyless_table *table, kl_signature signature) {
#define FIND_IF_CHOSEN(METHOD, name, kinds, find)                                                                      \
    if (table->header.keys && table->info.method == KEYLESS_METHOD_##METHOD) return find(&table->reader, signature);
    KL_EACH_METHOD(FIND_IF_CHOSEN)
    return (kl_field){NULL, 0};
}

static keyless_status make_writable(kl_table *table, keyless_error *error) {
    const kl_storage *storage = &table->storage;
    if (storage->ownership == KL_BORROWED)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "a view cannot be changed; use keyless_copy");
    const keyless_status status = kl_verify(&table->view, error);
    if (status) return status;
    if (storage->ownership == KL_MAPPED && mprotect((void *)storage->bytes, storage->size, PROT_READ | PROT_WRITE) != 0)
        return kl_out_of_memory(error);
    table->is_verified = true;
    return KEYLESS_OK;
}

static keyless_status set_value(keyless_table *table, bool is_valid, kl_signature signature, uint64_t value,
                                keyless_error *error) {
    const kl_cell_format *format = &table->reader.cell;
    if (!table->info.is_mutable)
        return kl_error(error, KEYLESS_ERROR_ARGUMENT, "the table is not a mutable map; build it as one");
    const bool fits = value - format->value_base <= format->value_mask;
    if (!fits && table->info.changes) // An update may have widened the map's type, but not its cells.
        return kl_error(error, KEYLESS_ERROR_RANGE,
                        "the value is outside the range that the map was built for; store it with an update");
    if (!fits) return kl_misfit_error(error, value, table->info.value_type, format->value_bits);
    const keyless_status status =
        kl_table_of(table)->is_changed ? KEYLESS_OK : make_writable(kl_table_of(table), error);
    if (status) return status;

    const kl_changes *changes = &table->changes;
    const uint8_t *change = is_valid && changes->head.count ? kl_find_change(changes, signature) : NULL;
    const kl_field field = is_valid && !change ? find_field(table, signature) : (kl_field){NULL, 0};
    if (change ? !kl_change_answer(changes, change).found : !field.bytes)
        return kl_error(error, KEYLESS_ERROR_ABSENT, "the key is not in the table; add it with an update");
    kl_table_of(table)->is_changed = true;
    if (change) {
        kl_put((uint8_t *)change + changes->signature_bytes, value);
        return KEYLESS_OK;
    }
    const uint64_t difference = kl_load_bits(field.bytes, field.position) ^ (value - format->value_base);
    kl_flip_bits((uint8_t *)field.bytes, field.position, difference & format->value_mask);
    return KEYLESS_OK;
}

keyless_status keyless_set_u64(keyless_table *table, uint64_t key, uint64_t value, keyless_error *error) {
    kl_signature signature;
    const bool is_valid = kl_sign_word(table, key, &signature);
    return set_value(table, is_valid, signature, value, error);
}

keyless_status keyless_set_bytes(keyless_table *table, const void *key, size_t size, uint64_t value,
                                 keyless_error *error) {
    kl_signature signature = {0};
    const bool is_valid = kl_sign_key(table, (keyless_bytes){key, size}, &signature);
    return set_value(table, is_valid, signature, value, error);
}

static keyless_status set_encoded(keyless_table *table, kl_key_encoder *encoder, const keyless_array *key,
                                  uint64_t value, keyless_error *error) {
    if (!kl_encode_keys(encoder, key, 0, 1)) return kl_out_of_memory(error);
    if (encoder->faults[0] == KL_MALFORMED_KEY) return kl_malformed_field_error(encoder, key, 0, 0, 0, error);
    if (encoder->has_faults) return set_value(table, false, (kl_signature){0}, value, error);
    if (encoder->integers) return keyless_set_u64(table, *encoder->integers, value, error);
    return keyless_set_bytes(table, encoder->strings->data, encoder->strings->size, value, error);
}

keyless_status keyless_set_columns(keyless_table *table, const keyless_array *key, size_t count, uint64_t value,
                                   keyless_error *error) {
    kl_key_encoder *encoder = kl_new_key_encoder();
    if (!encoder) return kl_out_of_memory(error);
    keyless_status status = kl_expect_key_arrays(table, encoder, key, count, error);
    if (!status) status = set_encoded(table, encoder, key, value, error);
    kl_free_key_encoder(encoder);
    return status;
}
