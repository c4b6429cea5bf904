#include "frames.h"

#include <pthread.h>
#include <stdatomic.h>

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) abort();
    return memory;
}

uint64_t scramble(uint64_t number) {
    for (int round = 0; round < 3; round++) {
        number = (number + 0x2545f4914f6cdd1d) * 0xd1342543de82ef95;
        number ^= number >> 31;
    }
    return number;
}

uint64_t value_of(uint64_t id) { return scramble(~id) >> 45; }

void set_record(records *set, size_t position, uint64_t id, uint64_t value) {
    uint64_t key = scramble(id);
    if (set->values) set->values[position] = value & set->value_mask;
    if (set->keys_u64) {
        set->keys_u64[position] = key;
        return;
    }
    /* Eleven letters spell the key. The rest vary the length, across the 16 bytes where hashes change course. */
    char *text = set->text + position * MAX_TEXT_KEY;
    size_t size = 11 + id % (MAX_TEXT_KEY - 10);
    for (size_t i = 0; i < size; i++, key >>= 6) text[i] = (char)('0' + key % 64);
    set->keys_bytes[position] = (keyless_bytes){text, size};
}

records make_records(const keyless_options *options, uint64_t first_id, size_t count) {
    records set = {.count = count, .value_mask = options->method == KEYLESS_METHOD_CASCADE ? 15 : UINT64_MAX};
    if (options->key_type == KEYLESS_KEY_INT) {
        set.keys_u64 = allocate(count, sizeof *set.keys_u64);
    } else {
        set.keys_bytes = allocate(count, sizeof *set.keys_bytes);
        set.text = allocate(count, MAX_TEXT_KEY);
    }
    if (options->kind == KEYLESS_MAP) set.values = allocate(count, sizeof *set.values);
    for (size_t i = 0; i < count; i++) set_record(&set, i, first_id + i, value_of(first_id + i));
    return set;
}

void free_records(records *set) {
    free(set->keys_u64);
    free(set->keys_bytes);
    free(set->text);
    free(set->values);
}

keyless_batch batch_of(const records *set, size_t start, size_t count) {
    return (keyless_batch){.count = count,
                           .keys_u64 = set->keys_u64 ? set->keys_u64 + start : NULL,
                           .keys_bytes = set->keys_bytes ? set->keys_bytes + start : NULL,
                           .values_u64 = set->values && !set->strings && !set->frame ? set->values + start : NULL,
                           .values_bytes = set->strings ? set->strings + start : NULL,
                           .value_arrays = set->frame ? slice_frame(set->frame, start) : NULL};
}

typedef struct feeder {
    const feed *input;
    bool is_excluded;
    keyless_builder *builder;
    atomic_size_t *next_start;
    keyless_error error;
    pthread_t thread;
} feeder;

static void *add_batches(void *context) {
    feeder *self = context;
    const records *set = self->is_excluded ? self->input->set->excluded : self->input->set;
    size_t step = self->input->batch_size ? self->input->batch_size : 1000;
    for (size_t start; (start = atomic_fetch_add(self->next_start, step)) < set->count;) {
        keyless_batch batch = batch_of(set, start, set->count - start < step ? set->count - start : step);
        batch.is_excluded = self->is_excluded;
        if (self->input->threads > 1) {
            batch.has_first_place = true;
            batch.first_place = start + (self->is_excluded ? self->input->set->count : 0);
        }
        if (keyless_builder_add(self->builder, &batch, &self->error) != KEYLESS_OK) break;
    }
    return NULL;
}

static keyless_status add_all(const feed *input, bool is_excluded, keyless_builder *builder, keyless_error *error) {
    unsigned count = input->threads ? input->threads : 1;
    atomic_size_t next_start = 0;
    feeder *feeders = allocate(count, sizeof *feeders);
    for (unsigned i = 0; i < count; i++) {
        feeders[i] =
            (feeder){.input = input, .is_excluded = is_excluded, .builder = builder, .next_start = &next_start};
        if (i > 0 && pthread_create(&feeders[i].thread, NULL, add_batches, &feeders[i]) != 0) abort();
    }
    add_batches(&feeders[0]);

    keyless_status status = KEYLESS_OK;
    for (unsigned i = 0; i < count; i++) {
        if (i > 0) pthread_join(feeders[i].thread, NULL);
        if (status != KEYLESS_OK || feeders[i].error.status == KEYLESS_OK) continue;
        *error = feeders[i].error;
        status = error->status;
    }
    free(feeders);
    return status;
}

keyless_status read_feed(void *context, keyless_builder *builder, keyless_error *error) {
    feed *input = context;
    input->reads++;
    keyless_status status = add_all(input, false, builder, error);
    return status == KEYLESS_OK && input->set->excluded ? add_all(input, true, builder, error) : status;
}

keyless_source source_of(feed *input, bool repeatable) {
    return (keyless_source){.read = read_feed, .context = input, .repeatable = repeatable};
}
