#include "cluster/message.h"

#include "construct/builder.h"
#include "construct/methods.h"
#include "options/options.h"

keyless_status kl_new_node(const keyless_options *options, keyless_source source, keyless_builder **builder,
                           keyless_error *error) {
    const keyless_status status = kl_new_builder(options, source, NULL, builder, error);
    if (*builder)
        (*builder)->dictionary.is_frozen = (*builder)->dictionary.may_freeze = false; // surveys carry all the strings
    const keyless_method method = *builder ? (*builder)->job.options.method : KEYLESS_METHOD_AUTO;
    if (!method || kl_method_of(method)->plan) return status;
    keyless_builder_free(*builder);
    *builder = NULL;
    return kl_error(error, KEYLESS_ERROR_ARGUMENT, "method %s builds on one machine only; leave the method at auto",
                    keyless_method_name(method));
}

bool kl_check_shares(kl_job *job, uint32_t index, uint32_t shares) {
    return (index < shares && shares <= KEYLESS_MOST_SHARES) ||
           kl_fail(job, KEYLESS_ERROR_ARGUMENT, "there must be 1 to 2^20 shares, numbered from 0");
}

static uint64_t hash_types(const keyless_column *columns, unsigned count) {
    uint64_t hash = 0;
    for (const keyless_column *column = columns; count--; column++)
        hash = kl_salt(hash ^ column->dtype ^ column->scale << 8 ^ (uint64_t)column->length << 16);
    return hash;
}

uint64_t kl_message_seed(const kl_job *job, kl_message_type type) {
    const keyless_options *options = &job->options;
    const uint64_t facts[] = {type,
                              options->kind,
                              options->method,
                              options->key_type,
                              options->kmer_length,
                              options->hex_digits,
                              options->value_type,
                              options->value_dtype,
                              options->value_bits,
                              options->is_mutable,
                              options->has_exclusions,
                              options->on_duplicate,
                              options->counts_records,
                              options->min_count,
                              options->max_count,
                              options->histogram != NULL,
                              hash_types(options->key_columns, options->key_column_count),
                              hash_types(options->value_columns, options->value_column_count),
                              options->seed,
                              kl_check_bits(options)};
    return kl_checksum_portable(facts, sizeof facts, kl_checksum_portable(KEYLESS_VERSION, sizeof KEYLESS_VERSION, 0));
}

keyless_bytes kl_seal_message(const kl_job *job, uint64_t seed, void *bytes, size_t size) {
    kl_put((uint8_t *)bytes + size, KL_PICK_KERNEL(job->isa, kl_checksum)(bytes, size, seed));
    return (keyless_bytes){bytes, size + KL_SEAL_BYTES};
}

keyless_bytes kl_seal_blob(kl_blob *blob, kl_message_type type) {
    if (kl_is_stopped(blob->job) || !kl_blob_append(blob, &(uint64_t){0}, KL_SEAL_BYTES)) return (keyless_bytes){0};
    return kl_seal_message(blob->job, kl_message_seed(blob->job, type), blob->bytes, blob->size - KL_SEAL_BYTES);
}

bool kl_is_sealed(const kl_job *job, uint64_t seed, keyless_bytes message) {
    const size_t size = message.size - KL_SEAL_BYTES;
    return message.size >= KL_SEAL_BYTES && kl_load((const uint8_t *)message.data + size) ==
                                                KL_PICK_KERNEL(job->isa, kl_checksum)(message.data, size, seed);
}

bool kl_fail_message(kl_job *job) {
    return kl_fail(job, KEYLESS_ERROR_FORMAT,
                   "a message of the cluster build is damaged, or is for another step, share, version or options");
}

bool kl_open_message(kl_job *job, uint64_t seed, keyless_bytes *message) {
    if (!kl_is_sealed(job, seed, *message)) return kl_fail_message(job);
    message->size -= KL_SEAL_BYTES;
    return true;
}

const uint8_t *kl_take(kl_job *job, keyless_bytes *message, uint64_t count, size_t size) {
    const uint8_t *items = message->data;
    if (count > message->size / size) {
        kl_fail_message(job);
        return NULL;
    }
    *message = (keyless_bytes){items + count * size, message->size - count * size};
    return items;
}

bool kl_take_copy(kl_job *job, keyless_bytes *message, void *to, size_t size) {
    const uint8_t *bytes = kl_take(job, message, size, 1);
    if (bytes) memcpy(to, bytes, size);
    return bytes;
}

keyless_error kl_callback_error(void) {
    return (keyless_error){.message = "a message could not be moved",
                           .places = {KEYLESS_UNKNOWN_PLACE, KEYLESS_UNKNOWN_PLACE}};
}
