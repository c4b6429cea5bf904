// An assembler's life, and its plan from the surveys.
#include "cluster/assembler.h"
#include "construct/methods.h"
#include "records/streaming.h"

#include <stdlib.h>

keyless_status keyless_assembler_new(const keyless_options *options, keyless_assembler **result, keyless_error *error) {
    keyless_builder *builder;
    *result = NULL;
    const keyless_status status = kl_new_node(options, (keyless_source){.expected = 1}, &builder, error);
    if (!builder) return status;
    keyless_assembler *self = *result = calloc(1, sizeof *self);
    if (!self) {
        keyless_builder_free(builder);
        return kl_out_of_memory(error);
    }
    self->builder = builder;
    builder->shape = kl_merged_shape(&builder->job.options); // it sees no other records
    builder->store.words = builder->shape.words;
    self->set = (kl_set){&builder->job, builder->shape, .store = &builder->store};
    self->plan = kl_result_in_memory(&builder->job);
    builder->values = KL_NO_VALUES;
    if (builder->job.options.no_spill) builder->store.cap = UINT64_MAX; // it fails at the budget, and drops nothing
    return KEYLESS_OK;
}

void keyless_assembler_free(keyless_assembler *assembler) {
    if (!assembler) return;
    kl_blob_free(&assembler->plan);
    keyless_builder_free(assembler->builder);
    free(assembler);
}

static bool add_strings(keyless_builder *builder, keyless_bytes *survey, uint64_t count, uint64_t *ids) {
    const uint8_t *sizes = kl_take(&builder->job, survey, count, sizeof(uint64_t));
    for (uint64_t first = 0; sizes && first < count; first += KL_SIGN_BLOCK) {
        keyless_bytes strings[KL_SIGN_BLOCK];
        const size_t block = kl_min(count - first, KL_SIGN_BLOCK);
        for (size_t i = 0; i < block; i++) {
            strings[i].size = kl_load_word(sizes, first + i);
            if (!(strings[i].data = kl_take(&builder->job, survey, strings[i].size, 1))) return false;
        }
        if (!kl_intern(&builder->dictionary, strings, block, ids + first)) return false;
    }
    return sizes;
}

static void add_values(keyless_assembler *self, const kl_survey_head *head, keyless_bytes survey) {
    keyless_builder *builder = self->builder;
    kl_job *job = &builder->job;
    const size_t id_bytes = (kl_min(head->strings, survey.size) + 1) * sizeof(uint64_t);
    uint64_t *ids = kl_job_allocate(job, id_bytes);
    bool ok = ids && add_strings(builder, &survey, head->strings, ids);
    const unsigned bits = kl_sample_bits(self->set.keys); // later surveys only thin the sample further
    for (uint64_t i = 0; ok && i < head->sampled; i++) {
        kl_sample sample;
        if (!kl_take_copy(job, &survey, &sample, sizeof sample)) break;
        if (!kl_is_sampled(sample.high, bits)) continue;
        self->set.records++;
        uint64_t record[KL_MOST_RECORD_WORDS] = {sample.high};
        record[kl_value_word(builder->shape)] = sample.value < head->strings ? ids[sample.value] : sample.value;
        ok = kl_store_add(&builder->store, 0, record, 1);
    }
    kl_finish_streaming();
    kl_job_release(job, ids, id_bytes);
}

static void add_survey(keyless_assembler *self, keyless_bytes survey) {
    keyless_builder *builder = self->builder;
    kl_job *job = &builder->job;
    kl_survey_head head;
    if (!kl_open_message(job, kl_message_seed(job, KL_SURVEY), &survey) ||
        !kl_take_copy(job, &survey, &head, sizeof head))
        return;
    self->covered += (kl_u128)head.range.span + 1;
    self->seams += kl_salt(head.range.first) - kl_salt(head.range.first + head.range.span + 1);
    self->surveyed.records += head.tally.records;
    self->surveyed.digest += head.tally.digest;
    self->sample_bits = (unsigned)kl_max(self->sample_bits, head.sample_bits);
    self->set.keys += head.keys;
    self->head.distinct += head.distinct;
    self->set.excluded += head.excluded_keys;
    builder->excluded += head.excluded_records;
    builder->values = kl_join_ranges(builder->values, head.values);
    kl_join_profiles(&builder->profile, &head.profile);
    if (head.has_culprit && (!self->has_conflict || kl_compare_signatures(head.culprit, self->conflict.culprit) < 0))
        self->conflict = kl_start_conflict(builder, head.culprit);
    self->has_conflict |= head.has_culprit;
    kl_bar bar;
    for (uint64_t i = 0; i < head.bars && kl_take_copy(job, &survey, &bar, sizeof bar); i++)
        kl_add_bar(&builder->histogram, bar);
    add_values(self, &head, survey);
}

static void add_finding(keyless_assembler *self, keyless_bytes finding) {
    kl_conflict found;
    memcpy(&found, finding.data, sizeof found);
    if (found.key[0]) memcpy(self->conflict.key, found.key, sizeof found.key - 1);
    for (size_t i = 0; i < 2; i++) kl_note_sighting(&self->conflict, &self->builder->job.options, found.sightings[i]);
}

keyless_status keyless_assembler_add(keyless_assembler *assembler, keyless_bytes survey, keyless_error *error) {
    kl_job *job = &assembler->builder->job;
    if (assembler->has_conflict && survey.size == KEYLESS_FINDING_BYTES &&
        kl_is_sealed(job, kl_message_seed(job, KL_FINDING), survey)) {
        add_finding(assembler, survey);
        return KEYLESS_OK;
    }
    if (assembler->plan.size) kl_fail(job, KEYLESS_ERROR_ARGUMENT, "the plan has been made");
    if (!kl_is_stopped(job)) add_survey(assembler, survey);
    return kl_job_status(job, error);
}

static bool make_plan(keyless_assembler *self) {
    keyless_builder *builder = self->builder;
    kl_job *job = &builder->job;
    kl_plan_head *head = &self->head;
    if (self->covered != (kl_u128)1 << 64 || self->seams)
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "the plan needs the survey of every share, once");
    if (self->has_conflict)
        return kl_blob_append(&self->plan, &self->conflict.culprit, sizeof self->conflict.culprit) &&
               kl_seal_blob(&self->plan, KL_WARRANT).size;
    if (self->sample_bits > kl_sample_bits(self->set.keys)) return kl_get_stuck(job);
    builder->count = head->records = self->surveyed.records;
    if (!kl_judge_input(job, &builder->profile, builder->count)) return false;
    head->members = head->records - builder->excluded;
    head->keys = self->set.keys;
    head->excluded_keys = self->set.excluded;
    head->design.is_distinct = true;
    if (!kl_design_table(builder, &self->set, &head->design) || !kl_blob_append(&self->plan, head, sizeof *head))
        return false;
    kl_store_free(&builder->store);
    const kl_dictionary *dictionary = &builder->dictionary;
    for (uint64_t i = 0; i < dictionary->numbered; i++) {
        const kl_signature *signature = &dictionary->entries[dictionary->numbers[dictionary->count + i]].signature;
        if (!kl_blob_append(&self->plan, signature, sizeof *signature)) return false;
    }
    self->parts = 1;
    if (head->keys > head->excluded_keys)
        self->parts <<=
            kl_make_solver(&self->set, &head->design, kl_method_of(head->design.method)->plan, 0).plan.part_bits;
    return kl_seal_blob(&self->plan, KL_PLAN).size;
}

keyless_status keyless_assembler_plan(keyless_assembler *assembler, keyless_bytes *plan, uint64_t *parts,
                                      keyless_error *error) {
    kl_job *job = &assembler->builder->job;
    job->owner = pthread_self();
    if (!assembler->plan.size && !kl_is_stopped(job) && !make_plan(assembler)) kl_blob_free(&assembler->plan);
    const bool ok = !kl_is_stopped(job);
    *plan = ok ? (keyless_bytes){assembler->plan.bytes, assembler->plan.size} : (keyless_bytes){0};
    *parts = assembler->parts;
    // A conflict leaves the job running, since findings may follow.
    if (ok && assembler->has_conflict)
        return kl_conflict_error(&job->options, &assembler->conflict, error ? error : &(keyless_error){0});
    return kl_job_status(job, error);
}
