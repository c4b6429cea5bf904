#include "records/each_record.h"

#include "records/streaming.h"

typedef struct scanner {
    kl_set *set;
    size_t most;
    kl_block_fn *receive;
    void *context;
    unsigned worker;
} scanner;

static bool pass_on(const scanner *self, unsigned worker, const uint64_t *records, size_t count) {
    for (size_t first = 0; first < count; first += self->most)
        if (!self->receive(self->context, worker, records + first * self->set->shape.words,
                           kl_min(count - first, self->most)))
            return false;
    return true;
}

static bool scan_part(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)work;
    return pass_on(context, worker, part->records, part->count);
}

static bool scan_piece(void *context, kl_block piece) {
    const scanner *self = context;
    return pass_on(self, piece.lane, piece.records, piece.count) && kl_advance(self->set->job, piece.count);
}

static bool scan_block(void *context, const uint64_t *records, size_t count) {
    const scanner *self = context;
    return pass_on(self, self->worker, records, count) && kl_advance(self->set->job, count);
}

static bool scan_chain(void *context, unsigned worker, uint64_t item) {
    scanner self = *(const scanner *)context;
    const kl_store *store = self.set->store;
    self.worker = worker;
    const bool ok = kl_store_read(store, store->first_bin + item / store->lane_count,
                                  (unsigned)(item % store->lane_count), scan_block, &self);
    kl_finish_streaming();
    return ok;
}

bool kl_for_each_record(kl_set *set, size_t most, kl_block_fn *receive, void *context) {
    enum { LEAST_SHARED_RECORDS = 1 << 15 };
    scanner self = {set, most, receive, context, 0};
    const kl_store *store = set->store;
    if (set->merging)
        return kl_for_each_part(
            set,
            (kl_part_loop){.part_bits = kl_part_bits(set->records, KL_PART_KEYS), .task = scan_part, .context = &self});
    if (!store->lanes) return kl_read_again(set->builder, KL_ALL_HASHES, scan_piece, &self);
    return kl_parallel_for(set->records < LEAST_SHARED_RECORDS ? 1 : set->job->options.threads,
                           store->bins * store->lane_count, scan_chain, &self);
}
