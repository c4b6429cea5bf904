#include "records/each_record.h"

#include "records/streaming.h"

typedef struct forwarder {
    kl_set *set;
    size_t most;
    kl_block_fn *receive;
    void *context;
    unsigned worker;
} forwarder;

static bool pass_on(const forwarder *self, unsigned worker, const uint64_t *records, size_t count) {
    for (size_t first = 0; first < count; first += self->most)
        if (!self->receive(self->context, worker, records + first * self->set->shape.words,
                           kl_min(count - first, self->most)))
            return false;
    return true;
}

static bool forward_part(void *context, unsigned worker, kl_part *part, kl_arena *work) {
    (void)work;
    return pass_on(context, worker, part->records, part->count);
}

static bool forward_block(void *context, kl_block block) {
    const forwarder *self = context;
    return pass_on(self, block.writer, block.records, block.count) && kl_advance(self->set->job, block.count);
}

static bool forward_stored(void *context, const uint64_t *records, size_t count) {
    const forwarder *self = context;
    return pass_on(self, self->worker, records, count) && kl_advance(self->set->job, count);
}

static bool forward_chain(void *context, unsigned worker, uint64_t item) {
    forwarder self = *(const forwarder *)context;
    const kl_store *store = self.set->store;
    self.worker = worker;
    const bool ok = kl_store_read(store, store->first_bin + item / store->writer_count,
                                  (unsigned)(item % store->writer_count), forward_stored, &self);
    kl_finish_streaming();
    return ok;
}

bool kl_for_each_record(kl_set *set, size_t most, kl_block_fn *receive, void *context) {
    enum { LEAST_SHARED_RECORDS = 1 << 15 };
    forwarder self = {set, most, receive, context, 0};
    const kl_store *store = set->store;
    if (set->merging)
        return kl_for_each_part(set, (kl_part_loop){.part_bits = kl_part_bits(set->records, KL_PART_KEYS),
                                                    .task = forward_part,
                                                    .context = &self});
    if (!store->writers) return kl_read_again(set->builder, KL_ALL_HASHES, forward_block, &self);
    return kl_parallel_for(set->records < LEAST_SHARED_RECORDS ? 1 : set->job->options.threads,
                           store->bins * store->writer_count, forward_chain, &self);
}
