// What every step of one build shares: the options, the first failure, the memory budget and progress.
// A step that fails records why here and returns false. Any thread may use any of these calls.
#ifndef KL_RECORDS_JOB_H
#define KL_RECORDS_JOB_H

#include "os/error.h"
#include "os/isa.h"
#include "os/memory.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct kl_job {
    keyless_options options; // with the defaults filled in
    kl_isa isa;
    const char *scratch_folder;
    atomic_uint_fast64_t allocated;
    atomic_bool failed;
    atomic_bool is_crowded; // kl_fail_crowded was called, so another seed may help
    pthread_mutex_t lock;
    keyless_error error;
    pthread_t owner; // the one thread that reports progress
    const char *phase;
    uint64_t total, reported;
    atomic_uint_fast64_t done;
} kl_job;

bool kl_fail(kl_job *job, keyless_status status, const char *format, ...) KL_PRINTF(3);
bool kl_fail_with(kl_job *job, const keyless_error *error);

// A solver has given up. Repeated keys do that, and so do keys chosen to collide.
bool kl_fail_crowded(kl_job *job);

bool kl_fail_dtype(kl_job *job);

// A source has given other records than it did before.
bool kl_fail_changed(kl_job *job);

// After a failed call on a scratch file.
bool kl_fail_scratch(kl_job *job);

// Copies out the failure, if there was one.
keyless_status kl_job_status(kl_job *job, keyless_error *error);

// Memory within the budget. kl_job_allocate fails the job and returns NULL when there is none.
void *kl_job_allocate(kl_job *job, size_t size);
void *kl_job_allocate_zeroed(kl_job *job, size_t size);
void kl_job_release(kl_job *job, void *block, size_t size);
uint64_t kl_job_room(const kl_job *job);

// For variables that are too large for the caller's stack. Like the stack, they lie outside the budget. Release them
// with free.
void *kl_job_allocate_frame(kl_job *job, size_t size);

// What a collection beside the main one may hold before it moves to a scratch file.
uint64_t kl_job_side_share(const kl_job *job);

// For hash tables whose order does not reach the output, so that no choice of keys can make them slow.
uint64_t kl_secret_salt(void);

// Both return false once the job has failed or is cancelled.
bool kl_begin_phase(kl_job *job, const char *phase, uint64_t total);
bool kl_advance(kl_job *job, uint64_t records);

// For step i of a long loop that has no progress to report, so that the build can be cancelled within it.
KL_INLINE bool kl_poll(kl_job *job, uint64_t i) { return KL_LIKELY((i + 1) % (1 << 16)) || kl_advance(job, 0); }

#endif
