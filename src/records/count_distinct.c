#include "records/count_distinct.h"

typedef struct totals {
    keyless_builder *builder;
    uint64_t keys, excluded;
    kl_value_range values;
} totals;

static bool count_part(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)worker, (void)work;
    totals *sums = context;
    kl_job *job = &sums->builder->job;
    atomic_bool *used = sums->builder->dictionary.used;
    for (size_t i = 0; used && i < part->count; i++) {
        atomic_bool *mark = used + kl_record_value(part->records + i * part->shape.words, part->shape);
        if (!*mark) atomic_store_explicit(mark, true, memory_order_relaxed);
    }
    const kl_value_range values = kl_range_of(part->records, part->count, part->shape, job->options.value_type);
    uint64_t excluded = 0;
    for (size_t i = 0; job->options.has_exclusions && i < part->count; i++)
        excluded += !kl_record_value(part->records + i * part->shape.words, part->shape);
    pthread_mutex_lock(&job->lock);
    sums->keys += part->count;
    sums->excluded += excluded;
    sums->values = kl_join_ranges(sums->values, values);
    pthread_mutex_unlock(&job->lock);
    return true;
}

bool kl_count_distinct(keyless_builder *builder, kl_set *set, kl_culprit *culprit) {
    totals sums = {builder, 0, 0, KL_NO_VALUES};
    set->merging = true;
    set->numbers = NULL;
    const kl_part_loop loop = {
        .part_bits = kl_part_bits(set->records, KL_PART_KEYS), .task = count_part, .context = &sums};
    if (builder->dictionary.count && !kl_track_used_strings(&builder->dictionary)) return false;
    *culprit = (kl_culprit){0};
    set->culprit = culprit;
    const bool is_counted =
        kl_begin_phase(&builder->job, "merging repeats", builder->count) && kl_for_each_part(set, loop);
    set->culprit = NULL;
    if (kl_is_stopped(&builder->job)) culprit->is_found = false;
    if (!is_counted) return false;
    set->keys = sums.keys;
    set->excluded = sums.excluded;
    set->merging = set->keys < builder->count;
    builder->values = sums.values;
    return true;
}
