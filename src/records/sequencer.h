// Puts the results of parts back in order. A result that comes early is copied, so that its thread need not wait.
#ifndef KL_RECORDS_SEQUENCER_H
#define KL_RECORDS_SEQUENCER_H

#include "os/parallel.h"
#include "records/job.h"

// Called for parts 0, 1, 2, ..., one at a time.
typedef bool kl_emit_fn(void *context, uint64_t part, void *data, size_t size);

typedef struct kl_sequencer {
    kl_job *job;
    kl_emit_fn *emit;
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t moved;
    uint64_t next, held;
    struct {
        void *data;
        size_t size;
    } waiting[2 * KL_MOST_THREADS];
} kl_sequencer;

void kl_sequencer_init(kl_sequencer *sequencer, kl_job *job, kl_emit_fn *emit, void *context);
void kl_sequencer_free(kl_sequencer *sequencer);
bool kl_sequence(kl_sequencer *sequencer, uint64_t part, void *data, size_t size);

// Releases the threads that wait for a part which has failed.
void kl_sequencer_wake(kl_sequencer *sequencer);

#endif
