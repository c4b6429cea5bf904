#include "records/count_distinct.h"

#include "records/streaming.h"

typedef struct totals {
    keyless_builder *builder;
    kl_store merged; // not started unless the merged records are kept
    uint64_t keys, excluded;
    kl_value_range values;
} totals;

static bool count_part(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)work;
    totals *sums = context;
    kl_job *job = &sums->builder->job;
    atomic_bool *used = sums->builder->dictionary.used;
    for (size_t i = 0; used && i < part->count; i++) {
        const uint64_t id = kl_record_value(part->records + i * part->shape.words, part->shape);
        if (!kl_is_outside(id) && !used[id]) atomic_store_explicit(used + id, true, memory_order_relaxed);
    }
    const kl_value_range values = kl_range_of(part->records, part->count, part->shape, &job->options);
    uint64_t excluded = 0;
    for (size_t i = 0; job->options.has_exclusions && i < part->count; i++)
        excluded += !kl_record_value(part->records + i * part->shape.words, part->shape);
    pthread_mutex_lock(&job->lock);
    sums->keys += part->count;
    sums->excluded += excluded;
    sums->values = kl_join_ranges(sums->values, values);
    pthread_mutex_unlock(&job->lock);
    const bool ok = !sums->merged.writers || kl_store_add(&sums->merged, worker, part->records, part->count);
    kl_finish_streaming();
    return ok;
}

// Parts are the store's bins if their work areas can be had, which saves splitting each bin first.
static unsigned choose_part_bits(const kl_set *set) {
    enum { MOST_RECORDS = 16 * KL_PART_KEYS, AREA_BYTES_PER_RECORD = 64 };
    const keyless_options *options = &set->job->options;
    const unsigned bits = kl_part_bits(set->records, KL_PART_KEYS);
    const uint64_t per_bin = set->records >> set->store->bits;
    const bool fits =
        per_bin <= MOST_RECORDS && per_bin * AREA_BYTES_PER_RECORD * options->threads <= options->memory / 4;
    const bool counts_signatures = kl_record_shape(options).words == 1;
    return set->store->writers && counts_signatures && fits ? (unsigned)kl_min(bits, set->store->bits) : bits;
}

static bool start_keeping(kl_set *set, kl_store *merged) {
    const keyless_options *options = &set->job->options;
    const unsigned bits = kl_bin_bits(set->records);
    set->reserved = kl_merged_budget(options, kl_job_room(set->job));
    *merged = (kl_store){
        set->job, set->shape.words, bits, options->threads, .bins = (uint64_t)1 << bits, .cap = set->reserved};
    return kl_store_start(merged);
}

bool kl_count_distinct(keyless_builder *builder, kl_set *set, bool keeps, kl_culprit *culprit) {
    kl_job *job = &builder->job;
    totals sums = {builder, .values = KL_NO_VALUES};
    kl_findings findings = {.histogram = job->options.histogram ? &builder->histogram : NULL};
    set->merging = true;
    set->numbers = NULL;
    set->has_nulls = false;
    set->findings = &findings;
    const kl_part_loop loop = {.part_bits = choose_part_bits(set), .task = count_part, .context = &sums};
    const bool is_counted = (!builder->dictionary.count || kl_track_used_strings(&builder->dictionary)) &&
                            (!keeps || start_keeping(set, &sums.merged)) &&
                            kl_begin_phase(job, "merging repeats", builder->count) && kl_for_each_part(set, loop);
    set->findings = NULL;
    set->reserved = 0;
    *culprit = kl_is_stopped(job) ? (kl_culprit){0} : findings.culprit;
    if (!is_counted) {
        kl_store_free(&sums.merged);
        return false;
    }
    set->keys = sums.keys;
    set->distinct = findings.distinct;
    set->excluded = sums.excluded;
    set->merging = !keeps && (set->keys < builder->count || job->options.counts_records);
    builder->values = sums.values;
    if (keeps) {
        kl_store_free(set->store);
        *set->store = sums.merged;
        set->records = set->keys;
    }
    return true;
}
