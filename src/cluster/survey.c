// A share's count of distinct keys, as a message.
#include "cluster/share.h"
#include "records/count_distinct.h"
#include "records/each_record.h"

static bool append_strings(kl_blob *survey, kl_dictionary *dictionary) {
    const uint64_t *ids = dictionary->numbers + dictionary->count;
    uint64_t total = 0;
    for (uint64_t i = 0; i < dictionary->numbered; i++) {
        const uint64_t *size = &dictionary->entries[ids[i]].size;
        total += *size;
        if (!kl_blob_append(survey, size, sizeof *size)) return false;
    }
    if (!kl_blob_expect(survey, total)) return false;
    for (uint64_t i = 0; i < dictionary->numbered; i++) {
        const kl_string_entry *entry = &dictionary->entries[ids[i]];
        if (!kl_blob_read(&dictionary->bytes, entry->at, survey->bytes + survey->size, entry->size)) return false;
        survey->size += entry->size;
    }
    return true;
}

typedef struct sampling {
    keyless_share *share;
    kl_survey_head *head;
    pthread_mutex_t lock;
} sampling;

static bool sample_records(void *context, unsigned worker, const uint64_t *records, size_t count) {
    (void)worker;
    sampling *self = context;
    const kl_shape shape = kl_merged_shape(&self->share->builder->job.options);
    const uint64_t *numbers = self->share->builder->dictionary.numbers;
    const unsigned bits = (unsigned)self->head->sample_bits;
    bool ok = true;
    for (const uint64_t *record = records; ok && record < records + count * shape.words; record += shape.words) {
        if (KL_LIKELY(!kl_is_sampled(*record, bits))) continue;
        const uint64_t value = kl_record_value(record, shape);
        const kl_sample sample = {*record, numbers ? numbers[value] : value};
        pthread_mutex_lock(&self->lock);
        ok = self->head->sampled++ < (uint64_t)16 * KL_ENTROPY_SAMPLE_KEYS
                 ? kl_blob_append(&self->share->message, &sample, sizeof sample)
                 : kl_get_stuck(self->share->message.job);
        pthread_mutex_unlock(&self->lock);
    }
    return ok;
}

// The table's sample thins out with the keys in all shares. This one is drawn for a count that they are sure to reach,
// and so holds the share's part of that.
static bool append_sample(keyless_share *share, kl_set *set, kl_survey_head *head) {
    enum { CHANCE_KEYS = 64 };
    const keyless_options *options = &set->job->options;
    const bool needs_sample = options->has_exclusions || options->method == KEYLESS_METHOD_ENTROPY ||
                              (options->kind == KEYLESS_MAP && !options->method && !options->is_mutable);
    if (!needs_sample) return true;
    head->sample_bits = kl_sample_bits((head->keys - kl_min(head->keys, CHANCE_KEYS)) / 2 * share->shares);
    set->keys = set->records;
    return kl_begin_phase(set->job, "sampling values", head->keys) &&
           kl_for_each_record(set, KL_SIGN_BLOCK, sample_records, &(sampling){share, head, PTHREAD_MUTEX_INITIALIZER});
}

static bool describe(keyless_share *share, kl_set *set, kl_survey_head *head) {
    keyless_builder *builder = share->builder;
    kl_dictionary *dictionary = &builder->dictionary;
    kl_culprit culprit = {0};
    if (!kl_count_distinct(builder, set, false, &culprit)) { // the assembler reports a conflict
        head->has_culprit = culprit.is_found;
        head->culprit = culprit.signature;
        return culprit.is_found;
    }
    head->keys = set->keys;
    head->distinct = set->distinct;
    head->excluded_keys = set->excluded;
    head->values = builder->values;
    const kl_blob *bars = &builder->histogram.bars;
    head->bars = bars->size / sizeof(kl_bar);
    if (bars->size && !kl_blob_append(&share->message, bars->bytes, bars->size)) return false;
    if (dictionary->count && !(kl_number_strings(dictionary) && append_strings(&share->message, dictionary)))
        return false;
    head->strings = dictionary->numbered;
    return append_sample(share, set, head);
}

keyless_status keyless_share_survey(keyless_share *share, keyless_bytes *survey, keyless_error *error) {
    kl_survey_head head = {share->range,
                           {share->records, share->digest},
                           share->builder->excluded,
                           .values = KL_NO_VALUES,
                           .profile = share->builder->profile};
    kl_set set;
    if (kl_close_share(share, KL_SURVEYED, &set) && kl_blob_append(&share->message, &head, sizeof head) &&
        describe(share, &set, &head))
        kl_blob_write(&share->message, 0, &head, sizeof head);
    *survey = kl_seal_blob(&share->message, KL_SURVEY);
    return kl_job_status(&share->builder->job, error);
}
