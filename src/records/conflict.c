#include "records/conflict.h"

#include "read/columns.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct search {
    keyless_builder *builder;
    kl_conflict *conflict;
} search;

// Encodes a hex key or a k-mer again, into `size` letters or fewer, and returns their number.
static size_t encode_key(keyless_key_type type, unsigned k, keyless_bytes key, char *letters, size_t size) {
    const uint8_t *bytes = key.data;
    const size_t count = kl_min(type == KEYLESS_KEY_HEX ? 2 * key.size : k, size);
    for (size_t i = 0; i < count; i++) {
        if (type == KEYLESS_KEY_HEX)
            letters[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
        else
            letters[i] = "ACGT"[bytes[(k - 1 - i) / 4] >> (k - 1 - i) % 4 * 2 & 3];
    }
    return count;
}

// Dates, decimals and the like are signed as numbers or bytes that would mean nothing to the user.
static bool can_name_keys(const keyless_options *options) {
    if (options->key_column_count != 1) return !options->key_column_count || options->key_type == KEYLESS_KEY_TEXT;
    return kl_is_integer(options->key_columns->dtype) || kl_is_string(options->key_columns->dtype);
}

void kl_name_key(kl_conflict *conflict, const keyless_options *options, keyless_bytes key) {
    char letters[sizeof conflict->key];
    if (!can_name_keys(options)) return;
    if (options->key_type == KEYLESS_KEY_INT) {
        (void)snprintf(conflict->key, sizeof conflict->key, "%" PRIu64, kl_load(key.data));
        return;
    }
    if (kl_is_encoded(options->key_type))
        key =
            (keyless_bytes){letters, encode_key(options->key_type, options->kmer_length, key, letters, sizeof letters)};
    memcpy(conflict->key, kl_quote(key).text, sizeof conflict->key);
}

kl_conflict kl_start_conflict(const keyless_builder *builder, kl_signature culprit) {
    const keyless_options *options = &builder->job.options;
    kl_conflict conflict = {culprit, {{KEYLESS_UNKNOWN_PLACE, 0}, {KEYLESS_UNKNOWN_PLACE, 0}}, ""};
    const uint64_t integer = kl_unsign_u64(culprit, kl_salt(options->seed));
    if (!builder->shape.wide) kl_name_key(&conflict, options, (keyless_bytes){&integer, sizeof integer});
    return conflict;
}

void kl_note_sighting(kl_conflict *conflict, const keyless_options *options, kl_sighting seen) {
    kl_sighting *first = &conflict->sightings[0], *second = &conflict->sightings[1];
    const bool differs =
        options->on_duplicate == KEYLESS_DUPLICATE_SUM || options->kind == KEYLESS_MPHF || seen.value != first->value;
    if (seen.place < first->place) {
        if (differs) *second = *first;
        *first = seen;
    } else if (differs && seen.place < second->place) {
        *second = seen;
    }
}

static bool look_for_culprit(void *context, kl_block block) {
    const search *self = context;
    kl_job *job = &self->builder->job;
    const kl_shape shape = self->builder->shape;
    const keyless_batch *batch = block.batch;
    for (size_t i = 0, item = block.first; i < block.count; i++, item++) {
        const uint64_t *record = block.records + i * shape.words;
        if (!kl_same_signature(kl_record_signature(record, shape), self->conflict->culprit)) continue;
        const keyless_bytes *string = batch->values_bytes ? batch->values_bytes + item : NULL;
        const uint64_t value =
            string ? kl_checksum_portable(string->data, string->size, 0) : kl_record_value(record, shape);
        pthread_mutex_lock(&job->lock);
        if (!self->conflict->key[0] && shape.wide) kl_name_key(self->conflict, &job->options, batch->keys_bytes[item]);
        kl_note_sighting(self->conflict, &job->options, (kl_sighting){kl_place_in(batch, item), value});
        pthread_mutex_unlock(&job->lock);
    }
    return true;
}

bool kl_locate_conflict(keyless_builder *builder, kl_conflict *conflict) {
    return kl_begin_phase(&builder->job, "locating a repeat", 0) &&
           kl_read_source(builder, look_for_culprit, &(search){builder, conflict});
}

keyless_status kl_conflict_error(const keyless_options *options, const kl_conflict *conflict, keyless_error *error) {
    const bool is_sum = options->on_duplicate == KEYLESS_DUPLICATE_SUM, is_mphf = options->kind == KEYLESS_MPHF;
    const uint64_t first = conflict->sightings[0].place, second = conflict->sightings[1].place;
    char places[64] = "";
    const bool is_tie = options->on_duplicate && !is_sum;
    if (second != KEYLESS_UNKNOWN_PLACE && !is_tie)
        (void)snprintf(places, sizeof places, " (records %" PRIu64 " and %" PRIu64 ")", first, second);
    kl_error(error, is_sum ? KEYLESS_ERROR_RANGE : KEYLESS_ERROR_DUPLICATE, "%s%s %s%s; %s",
             conflict->key[0] ? "key " : "a key", conflict->key,
             is_sum                    ? "has values whose sum does not fit"
             : is_mphf                 ? "is repeated"
             : options->has_exclusions ? "is both included and excluded"
                                       : "has two values",
             places,
             is_sum   ? "values have 64 bits"
             : is_tie ? "they tie in the order of the records, so neither is first or last"
                      : "keep one with on_duplicate first or last");
    memcpy(error->key, conflict->key, sizeof error->key);
    error->places[0] = first;
    error->places[1] = second;
    return error->status;
}

void kl_explain_conflict(keyless_builder *builder, kl_signature culprit) {
    kl_conflict conflict = kl_start_conflict(builder, culprit);
    if (builder->source.repeatable && !kl_locate_conflict(builder, &conflict)) return;
    keyless_error error;
    kl_conflict_error(&builder->job.options, &conflict, &error);
    kl_fail_with(&builder->job, &error);
}
