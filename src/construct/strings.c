#include "construct/strings.h"

#include "records/numbering.h"
#include "records/streaming.h"
#include "records/value_log.h"

static bool has_lone_strings(const keyless_options *options) {
    return options->value_type == KEYLESS_VALUE_TEXT || options->value_type == KEYLESS_VALUE_BYTES;
}

bool kl_strings_go_in_slots(const keyless_options *options, uint64_t keys, uint64_t strings) {
    const bool has_slots = !options->method || options->method == KEYLESS_METHOD_SLOTS;
    return has_lone_strings(options) && has_slots && strings == keys && keys >= KL_MANY_STRINGS;
}

bool kl_strings_need_counts(const keyless_builder *builder) {
    const keyless_options *options = &builder->job.options;
    if (!has_lone_strings(options)) return false;
    return kl_size_of_bins(&builder->log).records ||
           kl_strings_go_in_slots(options, builder->count, builder->dictionary.count);
}

typedef struct settling {
    keyless_builder *builder;
    kl_set *set;
    kl_numbering numbering;
} settling;

static bool add_logged(void *context, unsigned worker, const keyless_bytes *strings, size_t count) {
    settling *self = context;
    kl_signature keys[KL_BIN_BLOCK];
    for (size_t i = 0; i < count; i++) keys[i] = kl_logged_signature(&self->builder->log, strings[i]);
    return kl_add_to_numbering(&self->numbering, worker, strings, keys, count);
}

static bool store_numbers(void *context, unsigned worker, const kl_signature *keys, const uint64_t *numbers,
                          size_t count) {
    const kl_set *set = ((const settling *)context)->set;
    uint64_t records[KL_BIN_BLOCK * KL_MOST_RECORD_WORDS];
    for (size_t i = 0; i < count; i++) {
        uint64_t record[KL_MOST_RECORD_WORDS] = {keys[i].high, keys[i].low};
        record[kl_value_word(set->shape)] = numbers[i];
        kl_copy_record(records + i * set->shape.words, record, set->shape.words);
    }
    const bool ok = kl_store_add(set->store, worker, records, count);
    kl_finish_streaming();
    return ok;
}

static bool number_records(settling *self) {
    keyless_builder *builder = self->builder;
    kl_free_bins(&builder->log);
    builder->values = kl_range_between(0, builder->logged_strings.count - 1);
    return kl_restart_set(self->set) &&
           kl_write_numbered(&self->numbering, &builder->string_section, &builder->logged_strings, store_numbers, self);
}

bool kl_settle_logged_strings(keyless_builder *builder, kl_set *set) {
    kl_job *job = &builder->job;
    if (!has_lone_strings(&job->options) || !kl_size_of_bins(&builder->log).records) return true;
    if (!kl_complete_value_log(builder, set)) return false;
    if (!set->keys) return true;
    if (set->store->file_size && !kl_store_evict(set->store)) return false;
    settling self = {builder, .set = set};
    bool ok = kl_start_numbering(&self.numbering, job, kl_size_of_bins(&builder->log));
    ok = ok && kl_read_bins(&builder->log, add_logged, &self) && kl_count_strings(&self.numbering);
    builder->logged_strings.count = self.numbering.distinct.records;
    if (ok && !kl_strings_go_in_slots(&job->options, set->keys, builder->logged_strings.count))
        ok = number_records(&self);
    kl_free_numbering(&self.numbering);
    return ok;
}

static KL_NOINLINE bool copy_section(kl_blob *section, kl_blob *image, uint64_t at) {
    kl_window from;
    kl_open_window(&from, section, 0, section->size, false);
    for (uint64_t done = 0, size; done < section->size; done += size) {
        size = kl_min(section->size - done, sizeof from.buffer);
        const uint8_t *bytes = kl_window_at(&from, done, size);
        if (!bytes || !kl_blob_write(image, at + done, bytes, size) || !kl_advance(image->job, 0)) return false;
    }
    return true;
}

bool kl_write_strings(keyless_builder *builder, kl_blob *image, kl_header *header) {
    kl_dictionary *dictionary = &builder->dictionary;
    const bool was_logged = builder->string_section.size > 0;
    kl_strings strings = was_logged ? builder->logged_strings : kl_measure_strings(dictionary);
    if (!strings.count) return true;
    if (!kl_blob_extend(image, kl_string_index_bytes(strings, false) + strings.bytes, &strings.at)) return false;
    header->strings = strings.count;
    header->strings_at = strings.at;
    header->string_bytes = strings.bytes;
    return was_logged ? copy_section(&builder->string_section, image, strings.at)
                      : kl_write_some_strings(dictionary, image, strings, 0, 0);
}
