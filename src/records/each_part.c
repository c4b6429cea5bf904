#include "records/each_part.h"

#include "records/merge.h"
#include "records/streaming.h"

// A round of parts ends with all threads waiting for the last, so it should be many parts long.
enum { ROUND_PARTS_PER_WORKER = 16 };

typedef struct part_runner {
    kl_set *set;
    kl_job *job;
    kl_part_loop loop;
    kl_gathering gathering;
    unsigned words; // of a record as it is stored
    size_t capacity, area_bytes;
    atomic_size_t expected; // the keys of the latest part, before any were left out
    unsigned workers;
    uint8_t *areas[KL_MOST_THREADS];
} part_runner;

// ---- Parts from a store whose bins are fine enough ----

typedef struct gathering {
    part_runner *runner;
    const kl_store *store; // NULL to read the source for this one part
    unsigned finer_bits;
} gathering;

typedef struct direct_pass {
    kl_records_fn *receive;
    kl_merger *merger;
    pthread_mutex_t lock;
} direct_pass;

static bool pass_directly(void *context, kl_block block) {
    direct_pass *pass = context;
    pthread_mutex_lock(&pass->lock);
    if (pass->merger->fault != KEYLESS_ERROR_LIMIT) pass->receive(pass->merger, block.records, block.count);
    pthread_mutex_unlock(&pass->lock);
    return true;
}

static bool read_part(const gathering *from, uint64_t part, kl_records_fn *receive, kl_merger *merger) {
    if (!from->store) {
        direct_pass pass = {receive, merger, PTHREAD_MUTEX_INITIALIZER};
        return kl_read_again(from->runner->set->builder, kl_range_of_bins(part, 1, from->runner->loop.part_bits),
                             pass_directly, &pass) &&
               merger->fault != KEYLESS_ERROR_LIMIT;
    }
    const uint64_t end = kl_min((part + 1) << from->finer_bits, from->store->first_bin + from->store->bins);
    for (uint64_t bin = kl_max(part << from->finer_bits, from->store->first_bin); bin < end; bin++)
        for (unsigned writer = 0; writer < from->store->writer_count; writer++)
            if (!kl_store_read(from->store, bin, writer, receive, merger)) return false;
    return true;
}

static bool report_fault(kl_set *set, const kl_merger *merger) {
    if (merger->fault == KEYLESS_ERROR_LIMIT) return kl_get_stuck(set->job);
    if (!set->findings) return kl_fail_changed(set->job);
    kl_culprit *culprit = &set->findings->culprit;
    pthread_mutex_lock(&set->job->lock);
    if (!culprit->is_found || kl_compare_signatures(merger->culprit, culprit->signature) < 0)
        *culprit = (kl_culprit){true, merger->culprit};
    pthread_mutex_unlock(&set->job->lock);
    return false;
}

static bool gather_part(const gathering *from, unsigned worker, uint64_t index) {
    part_runner *self = from->runner;
    kl_set *set = self->set;
    kl_arena arena = {self->areas[worker], 0};
    kl_merger merger;
    const size_t expected = self->expected;
    kl_merger_init(&merger, &self->job->options, self->gathering, set->shape, self->capacity, expected, &arena);
    bool ok = read_part(from, index, kl_merge_records, &merger);
    if (merger.fault == KEYLESS_ERROR_LIMIT && merger.counters.slots && expected < self->capacity) {
        arena.used = 0;
        kl_merger_init(&merger, &self->job->options, KL_MERGES, set->shape, self->capacity, self->capacity, &arena);
        ok = read_part(from, index, kl_merge_records, &merger);
    }
    if (ok && merger.sums && (ok = read_part(from, index, kl_sum_records, &merger))) kl_finish_sums(&merger);
    if (ok && merger.has_ties) ok = read_part(from, index, kl_check_ties, &merger);
    const size_t keys = ok ? kl_finish_merging(&merger, set->findings ? set->findings->histogram : NULL) : 0;
    self->expected = keys;
    if (set->findings) set->findings->distinct += keys;
    if (merger.fault) return report_fault(set, &merger);
    kl_part *part = &merger.part;
    const size_t count = part->count;
    part->index = index;
    for (size_t i = 0; (set->numbers || set->has_nulls) && i < count; i++) {
        uint64_t *value = part->records + i * set->shape.words + kl_value_word(set->shape);
        *value = kl_final_value(set, *value);
    }
    return ok && self->loop.task(self->loop.context, worker, part, &arena) && kl_advance(self->job, count);
}

static bool run_part(void *context, unsigned worker, uint64_t item) {
    const gathering *from = context;
    const uint64_t part = (from->store->first_bin >> from->finer_bits) + item;
    const kl_hash_range *range = from->runner->set->range;
    const unsigned bits = from->runner->loop.part_bits;
    if (range && (part < kl_bin_of(range->first, bits) || part > kl_bin_of(range->first + range->span, bits)))
        return true;
    const bool ok = gather_part(from, worker, part);
    if (!ok && from->runner->loop.sequencer) kl_sequencer_wake(from->runner->loop.sequencer);
    kl_finish_streaming();
    return ok;
}

// ---- Splitting bins that are too coarse ----

typedef struct splitting {
    const kl_store *coarse;
    kl_store *fine;
    uint64_t first_bin;
    unsigned writer;
} splitting;

static bool add_to_writer(void *context, const uint64_t *records, size_t count) {
    const splitting *split = context;
    return kl_store_add(split->fine, split->writer, records, count) && kl_advance(split->fine->job, 0);
}

static bool split_chain(void *context, unsigned worker, uint64_t item) {
    splitting split = *(const splitting *)context;
    split.writer = worker;
    const unsigned writers = split.coarse->writer_count;
    const bool ok = kl_store_read(split.coarse, split.first_bin + item / writers, (unsigned)(item % writers),
                                  add_to_writer, &split);
    kl_finish_streaming();
    return ok;
}

static uint64_t power_of_two_within(uint64_t most) { return (uint64_t)1 << kl_bit_width(most / 2); }

static uint64_t bin_bytes(const part_runner *self, unsigned bits) {
    return (self->set->records >> bits) * self->words * sizeof(uint64_t) + 1;
}

// Runs the task on the parts in the store's first `bins` bins.
static bool run_store(part_runner *self, const kl_store *store, uint64_t bins) {
    const unsigned part_bits = self->loop.part_bits;
    if (store->bits >= part_bits) {
        gathering from = {self, store, store->bits - part_bits};
        const uint64_t first = store->first_bin >> from.finer_bits,
                       last = (store->first_bin + bins - 1) >> from.finer_bits;
        return kl_parallel_for(self->workers, last - first + 1, run_part, &from);
    }
    const bool no_spill = self->job->options.no_spill;
    const uint64_t cap = kl_job_room(self->job) / 2;
    unsigned step = (unsigned)kl_min(part_bits - store->bits, KL_MOST_BIN_BITS);
    while (step > 1 && self->workers * kl_writer_bytes((uint64_t)1 << step, store->words) > cap / 2) step--;
    const uint64_t round = power_of_two_within(kl_min(kl_min(bins, cap / 2 / bin_bytes(self, store->bits)),
                                                      (uint64_t)self->workers * ROUND_PARTS_PER_WORKER >> step));
    kl_store fine = {.job = self->job,
                     .words = store->words,
                     .bits = store->bits + step,
                     .writer_count = self->workers,
                     .bins = round << step,
                     .cap = no_spill ? UINT64_MAX : cap,
                     .expected = (self->set->records >> store->bits) * round};
    bool ok = kl_store_start(&fine);
    for (uint64_t done = 0; ok && done < bins; done += round) {
        splitting split = {store, &fine, store->first_bin + done, 0};
        const uint64_t count = kl_min(round, bins - done);
        kl_store_reset(&fine, split.first_bin << step);
        ok = kl_parallel_for(self->workers, count * store->writer_count, split_chain, &split) &&
             run_store(self, &fine, count << step);
    }
    kl_store_free(&fine);
    return ok;
}

// ---- Reading the source again for each range of bins ----

// Runs the task on as many bins from `*first` on as fit in memory, and moves it past them.
static bool run_range(part_runner *self, unsigned bits, uint64_t *first) {
    kl_set *set = self->set;
    const unsigned writers = set->builder->writer_count;
    // What is left over is for the bumped keys and the like, and for splitting.
    const uint64_t room = kl_job_room(self->job);
    const uint64_t slack =
        set->reserved + writers * (KL_MIB / 2 + kl_writer_bytes(1 << KL_MOST_BIN_BITS, self->words) / 4);
    const uint64_t cap = (room - kl_min(room, slack)) / 32 * (bits < self->loop.part_bits ? 24 : 30);
    const uint64_t per_bin = bin_bytes(self, bits) / 64 * 65 + writers * 8 * kl_writer_bytes(1, self->words);
    const uint64_t all = (uint64_t)1 << bits;
    const uint64_t most = set->builder->retention == KL_READS_QUARTERS ? kl_max(all / KL_QUARTERS, self->workers) : all;
    const bool needs_store = most > 1 || bits < self->loop.part_bits;
    for (uint64_t bins = kl_clamp(cap / per_bin, 1, kl_min(most, all - *first)); needs_store && bins; bins /= 2) {
        kl_store store = {.job = self->job,
                          .words = self->words,
                          .bits = bits,
                          .writer_count = writers,
                          .first_bin = *first,
                          .bins = bins,
                          .cap = cap,
                          .expected = (set->records >> bits) * bins};
        const bool ok = kl_store_start(&store) &&
                        kl_read_again(set->builder, kl_range_of_bins(*first, bins, bits), kl_store_block, &store) &&
                        (store.overflowed || run_store(self, &store, bins));
        kl_store_free(&store);
        if (ok && store.overflowed) continue;
        *first += bins;
        return ok;
    }
    // The range is a single part, or one bin is too large, as it is when a key repeats a great deal. The parts go from
    // the source straight to the merger.
    const unsigned finer_bits = self->loop.part_bits - bits;
    for (uint64_t part = *first << finer_bits; part < (*first + 1) << finer_bits; part++)
        if (!gather_part(&(gathering){self, NULL, 0}, 0, part)) return false;
    ++*first;
    return true;
}

static bool run_source(part_runner *self) {
    // Bins are parts, unless a range would then have too many.
    const uint64_t passes = kl_max(bin_bytes(self, 0) / kl_max(kl_job_room(self->job), 1), KL_QUARTERS / 2);
    const unsigned bits = (unsigned)kl_min(self->loop.part_bits, kl_bit_width(passes) + KL_MOST_BIN_BITS + 2);
    for (uint64_t first = 0; first >> bits == 0;)
        if (!run_range(self, bits, &first)) return false;
    return true;
}

// ---- Fitting the budget ----

// Gives up the memory of records that are mostly in scratch anyway, or that leave too little room to solve in.
static bool make_room(const part_runner *self, uint64_t wanted) {
    kl_store *store = self->set->store;
    kl_bins *log = self->set->builder ? &self->set->builder->log : NULL;
    const bool may_evict_log = log && log->writers && !self->job->options.no_spill;
    if (may_evict_log && (log->file_size || kl_job_room(self->job) + store->held < wanted) && !kl_evict_bins(log))
        return false;
    if (!store->writers || (!store->file_size && kl_job_room(self->job) >= wanted)) return true;
    if (!self->job->options.no_spill) return kl_store_evict(store);
    if (self->set->builder) kl_store_free(store);
    return true;
}

bool kl_for_each_part(kl_set *set, kl_part_loop loop) {
    if (set->source.for_each_part) return set->source.for_each_part(set->source.context, set, &loop);
    kl_job *job = set->job;
    part_runner self = {.set = set,
                        .job = job,
                        .loop = loop,
                        .gathering = set->merging          ? KL_MERGES
                                     : set->checks_repeats ? KL_CHECKS
                                                           : KL_COLLECTS,
                        .words = (set->merging ? kl_record_shape(&job->options) : set->shape).words,
                        .capacity =
                            kl_part_capacity(kl_max(set->keys, set->merging ? set->distinct : 0), loop.part_bits)};
    self.expected = self.capacity;
    kl_arena measure = {NULL, loop.work_bytes};
    kl_merger_init(&(kl_merger){0}, &job->options, self.gathering, set->shape, self.capacity, 0, &measure);
    self.area_bytes = measure.used;
    const uint64_t area = kl_footprint(self.area_bytes), spare = kl_spare_budget(&job->options) + set->reserved;
    const uint64_t wanted = kl_min(job->options.threads, (uint64_t)1 << loop.part_bits);
    if (!make_room(&self, wanted * area + spare)) return false;
    const uint64_t room = kl_job_room(job) - kl_min(kl_job_room(job), spare);
    const bool is_ready = set->store->writers && set->store->bits >= loop.part_bits;
    self.workers = (unsigned)kl_clamp((is_ready ? room : room / 2) / area, 1, wanted);
    bool ok = true;
    for (unsigned i = 0; ok && i < self.workers; i++)
        ok = (self.areas[i] = kl_job_allocate(job, self.area_bytes)) != NULL;
    ok = ok && (set->store->writers ? run_store(&self, set->store, set->store->bins) : run_source(&self));
    for (unsigned i = 0; i < self.workers; i++) kl_job_release(job, self.areas[i], self.area_bytes);
    return ok;
}

bool kl_restart_set(kl_set *set) {
    const keyless_options *options = &set->job->options;
    kl_store_free(set->store);
    const uint64_t cap = options->no_spill ? UINT64_MAX : kl_merged_budget(options, kl_job_room(set->job));
    unsigned bits = kl_bin_bits(set->keys);
    while (bits && options->threads * kl_writer_bytes((uint64_t)1 << bits, set->shape.words) > cap / 2) bits--;
    *set->store = (kl_store){set->job,   set->shape.words,     bits, options->threads, .bins = (uint64_t)1 << bits,
                             .cap = cap, .expected = set->keys};
    set->records = set->keys;
    set->merging = false;
    set->numbers = NULL;
    set->source = (kl_part_source){0};
    return kl_store_start(set->store);
}
