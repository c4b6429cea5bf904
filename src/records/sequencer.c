#include "records/sequencer.h"

#define SLOTS (sizeof sequencer->waiting / sizeof *sequencer->waiting)

void kl_sequencer_init(kl_sequencer *sequencer, kl_job *job, kl_emit_fn *emit, void *context) {
    *sequencer = (kl_sequencer){.job = job,
                                .emit = emit,
                                .context = context,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .moved = PTHREAD_COND_INITIALIZER};
}

static void drop(kl_sequencer *sequencer, size_t slot) {
    kl_job_release(sequencer->job, sequencer->waiting[slot].data, sequencer->waiting[slot].size);
    sequencer->held -= sequencer->waiting[slot].size;
    sequencer->waiting[slot].data = NULL;
}

void kl_sequencer_free(kl_sequencer *sequencer) {
    for (size_t slot = 0; slot < SLOTS; slot++)
        if (sequencer->waiting[slot].data) drop(sequencer, slot);
    pthread_cond_destroy(&sequencer->moved);
    pthread_mutex_destroy(&sequencer->lock);
}

static bool hold(kl_sequencer *sequencer, size_t slot, const void *data, size_t size) {
    void *copy = kl_job_allocate(sequencer->job, size);
    if (!copy) return false;
    sequencer->waiting[slot].data = memcpy(copy, data, size);
    sequencer->waiting[slot].size = size;
    sequencer->held += size;
    return true;
}

static bool emit_ready(kl_sequencer *sequencer, void *data, size_t size) {
    if (!sequencer->emit(sequencer->context, sequencer->next++, data, size)) return false;
    for (size_t slot; sequencer->waiting[slot = sequencer->next % SLOTS].data; drop(sequencer, slot))
        if (!sequencer->emit(sequencer->context, sequencer->next++, sequencer->waiting[slot].data,
                             sequencer->waiting[slot].size))
            return false;
    return true;
}

bool kl_sequence(kl_sequencer *sequencer, uint64_t part, void *data, size_t size) {
    kl_job *job = sequencer->job;
    pthread_mutex_lock(&sequencer->lock);
    while (!kl_is_stopped(job) && part != sequencer->next &&
           (part - sequencer->next >= SLOTS || sequencer->held + size > kl_waiting_budget(&job->options)))
        pthread_cond_wait(&sequencer->moved, &sequencer->lock);
    const bool ok = !kl_is_stopped(job) && (part == sequencer->next ? emit_ready(sequencer, data, size)
                                                                    : hold(sequencer, part % SLOTS, data, size));
    pthread_cond_broadcast(&sequencer->moved);
    pthread_mutex_unlock(&sequencer->lock);
    return ok;
}

void kl_sequencer_wake(kl_sequencer *sequencer) {
    pthread_mutex_lock(&sequencer->lock);
    pthread_cond_broadcast(&sequencer->moved);
    pthread_mutex_unlock(&sequencer->lock);
}
