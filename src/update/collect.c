// From an update's records to its patch: one change for each key, in the order of the signatures.
#include "records/conflict.h"
#include "update/patch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

// The start of a key is kept with each record, so that an error can name it.
enum { KEPT_KEY_BYTES = sizeof((keyless_error){0}).key };

// A blob grows fourfold while it is small, since each copy of it costs fresh pages.
enum { MOST_GROWTH = 8 << 20 };

// A writer's blob holds these, each followed by the start of its key and by its string or row.
typedef struct record {
    kl_signature key;
    uint64_t value, place;
    uint32_t key_bytes, is_removed;
} record;

typedef struct collection {
    keyless_builder *builder;
    kl_blob *blobs; // one for each writer
    bool are_strings;
    const record **sorted;
    uint64_t count;
} collection;

static uint64_t string_bytes(const collection *self, const record *own) { return self->are_strings ? own->value : 0; }
static const uint8_t *string_of(const record *own) { return (const uint8_t *)(own + 1) + own->key_bytes; }
static size_t size_of(const collection *self, const record *own) {
    return kl_round_up(sizeof *own + own->key_bytes + string_bytes(self, own), sizeof(uint64_t));
}

static bool keep_block(void *context, kl_block block) {
    const collection *self = context;
    const kl_shape shape = self->builder->shape;
    const keyless_batch *batch = block.batch;
    kl_blob *blob = self->blobs + block.writer;
    for (size_t i = 0, item = block.first; i < block.count; i++, item++) {
        const uint64_t *made = block.records + i * shape.words;
        const record own = {kl_record_signature(made, shape), batch->is_excluded ? 0 : kl_record_value(made, shape),
                            kl_place_in(batch, item),
                            shape.wide ? (uint32_t)kl_min(batch->keys_bytes[item].size, KEPT_KEY_BYTES) : 0,
                            batch->is_excluded};
        const bool is_full = blob->size + size_of(self, &own) > blob->capacity;
        if (is_full && !kl_blob_expect(blob, size_of(self, &own) + kl_min(3 * blob->size, MOST_GROWTH))) return false;
        uint8_t *to = (uint8_t *)memcpy(blob->bytes + blob->size, &own, sizeof own) + sizeof own;
        if (own.key_bytes) memcpy(to, batch->keys_bytes[item].data, own.key_bytes);
        if (string_bytes(self, &own)) memcpy(to + own.key_bytes, batch->values_bytes[item].data, own.value);
        blob->size += size_of(self, &own);
    }
    return true;
}

// ---- Sorting ----

static int compare_records(const void *left, const void *right) {
    const record *one = *(const record *const *)left, *other = *(const record *const *)right;
    const int order = kl_compare_signatures(one->key, other->key);
    return order ? order : (one->place > other->place) - (one->place < other->place);
}

static void sort_group(const record **records, size_t count) {
    enum { MOST_INSERTED = 16 };
    if (count > MOST_INSERTED) qsort((void *)records, count, sizeof(const record *), compare_records);
    for (size_t i = 1; i < count; i++) {
        const record *moved = records[i];
        size_t to = i;
        for (; to && compare_records((const void *)&records[to - 1], (const void *)&moved) > 0; to--)
            records[to] = records[to - 1];
        records[to] = moved;
    }
}

// Adds each group's number of records to its item of `ends`, and returns the total. With `sorted`, it also stores each
// record there, at the position that its group's item had reached.
static uint64_t scatter(const collection *self, uint64_t *ends, uint64_t groups, const record **sorted) {
    uint64_t count = 0;
    for (const kl_blob *blob = self->blobs; blob < self->blobs + self->builder->writer_count; blob++)
        for (size_t at = 0; at < blob->size; count++) {
            const record *own = (const record *)(blob->bytes + at);
            const uint64_t position = ends[kl_mulhi(own->key.high, groups)]++;
            if (sorted) sorted[position] = own;
            at += size_of(self, own);
        }
    return count;
}

// A counting sort into about as many groups as there are records leaves little else to do.
static bool sort_records(collection *self) {
    kl_job *job = &self->builder->job;
    self->count = scatter(self, &(uint64_t){0}, 1, NULL);
    const uint64_t groups = self->count / 2 + 1;
    self->sorted = (const record **)kl_job_allocate(job, self->count * sizeof(const record *));
    uint64_t *ends = self->sorted ? kl_job_allocate_zeroed(job, groups * sizeof *ends) : NULL;
    if (!ends) return false;
    scatter(self, ends, groups, NULL);
    for (uint64_t group = 0, total = 0; group < groups; group++) {
        total += ends[group];
        ends[group] = total - ends[group];
    }
    scatter(self, ends, groups, self->sorted);
    for (uint64_t group = 0, first = 0; group < groups && kl_poll(job, group); first = ends[group++])
        sort_group(self->sorted + first, ends[group] - first);
    kl_job_release(job, ends, groups * sizeof *ends);
    return !kl_is_stopped(job);
}

// ---- Merging ----

static bool fail_conflict(const collection *self, const record *first, const record *second) {
    kl_job *job = &self->builder->job;
    kl_conflict conflict = kl_start_conflict(self->builder, first->key);
    if (self->builder->shape.wide) kl_name_key(&conflict, &job->options, (keyless_bytes){first + 1, first->key_bytes});
    conflict.sightings[0].place = first->place;
    conflict.sightings[1].place = second->place;
    keyless_error error;
    kl_conflict_error(&job->options, &conflict, &error);
    if (first->is_removed != second->is_removed)
        (void)snprintf(error.message, sizeof error.message,
                       "%s%s is both added and removed (records %" PRIu64 " and %" PRIu64
                       "); leave it out of one of the two",
                       conflict.key[0] ? "key " : "a key", conflict.key, first->place, second->place);
    return kl_fail_with(job, &error);
}

static kl_change to_change(const collection *self, const record *own) {
    kl_change change = {own->key, own->value, self->are_strings ? string_of(own) : NULL,
                        own->is_removed ? 0 : KL_CHANGE_PRESENT};
    const bool looks_null = self->are_strings ? kl_is_null_string(kl_bytes_of(&change)) : own->value == KL_NULL_WORD;
    if (looks_null && self->builder->profile.has_nulls) change.flags |= KL_CHANGE_NULL;
    return change;
}

static bool have_same_value(const collection *self, const record *one, const record *other) {
    return one->value == other->value && memcmp(string_of(one), string_of(other), string_bytes(self, one)) == 0;
}

static bool merge_records(const collection *self, kl_change_list *list) {
    const keyless_options *options = &self->builder->job.options;
    if (!kl_allocate_changes(&self->builder->job, list, self->count)) return false;
    list->has_signed_values = options->value_type == KEYLESS_VALUE_INT;
    for (uint64_t first = 0, end; first < self->count; first = end) {
        const record *earliest = self->sorted[first];
        for (end = first + 1; end < self->count && kl_same_signature(self->sorted[end]->key, earliest->key); end++) {
            const record *later = self->sorted[end];
            if (later->is_removed != earliest->is_removed ||
                (!options->on_duplicate && !have_same_value(self, earliest, later)))
                return fail_conflict(self, earliest, later);
        }
        list->changes[list->count++] =
            to_change(self, options->on_duplicate == KEYLESS_DUPLICATE_LAST ? self->sorted[end - 1] : earliest);
    }
    return true;
}

static bool collect(collection *self, kl_change_list *list) {
    keyless_builder *builder = self->builder;
    if (!kl_read_source(builder, keep_block, self) || !sort_records(self)) return false;
    builder->profile = kl_gather_profile(builder);
    return kl_judge_input(&builder->job, &builder->profile, self->count) && merge_records(self, list);
}

static void make_patch(keyless_builder *builder, keyless_bytes *patch) {
    kl_job *job = &builder->job;
    collection self = {builder, kl_job_allocate(job, builder->writer_count * sizeof *self.blobs),
                       .are_strings = kl_has_string_values(job->options.value_type)};
    if (!self.blobs) return;
    for (unsigned i = 0; i < builder->writer_count; i++)
        self.blobs[i] = (kl_blob){.job = job, .share = UINT64_MAX, .file = -1};
    kl_change_list list = {0};
    if (collect(&self, &list)) kl_encode_patch(job, builder->updated, &list, patch);
    kl_free_changes(job, &list);
    kl_job_release(job, (void *)self.sorted, self.count * sizeof(const record *));
    for (unsigned i = 0; i < builder->writer_count; i++) kl_blob_free(self.blobs + i);
    kl_job_release(job, self.blobs, builder->writer_count * sizeof *self.blobs);
}

keyless_status keyless_make_patch(const keyless_table *table, const keyless_options *options,
                                  const keyless_source *changes, keyless_bytes *patch, keyless_error *error) {
    keyless_builder *builder;
    *patch = (keyless_bytes){0};
    if (!changes->read) return kl_error(error, KEYLESS_ERROR_ARGUMENT, "the source has no read function");
    keyless_status status = kl_new_updater(table, options, *changes, &builder, error);
    if (!builder) return status;
    make_patch(builder, patch);
    status = kl_job_status(&builder->job, error);
    keyless_builder_free(builder);
    return status;
}
