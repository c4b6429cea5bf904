// What every step of one build shares: the options, the first failure, the memory budget and progress.
// A step that cannot go on records why here and returns false. Any thread may use any of these calls.
#ifndef KL_RECORDS_JOB_H
#define KL_RECORDS_JOB_H

#include "os/error.h"
#include "records/budget.h"
#include "table/hashing.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum kl_job_state {
    KL_RUNNING,
    KL_STUCK, // the keys in hand have no solution: some repeat, or they crowd together
    KL_FAILED,
} kl_job_state;

typedef struct kl_job {
    keyless_options options; // with the defaults filled in
    kl_isa isa;
    const char *scratch_folder;
    atomic_uint_fast64_t allocated;
    _Atomic kl_job_state state;
    bool may_have_repeats; // which make a build look larger than it is, so outgrowing the budget only gets it stuck
    pthread_mutex_t lock;
    keyless_error error;
    pthread_t owner; // the one thread that reports progress
    const char *phase;
    uint64_t total, reported;
    atomic_uint_fast64_t done;
} kl_job;

bool kl_fail(kl_job *job, keyless_status status, const char *format, ...) KL_PRINTF(3);
bool kl_fail_with(kl_job *job, const keyless_error *error);

KL_INLINE bool kl_is_stopped(const kl_job *job) { return job->state != KL_RUNNING; }

// Stops the job's threads with no error, so that the pipeline can take another way. If it has none, the job's status
// says that the keys crowd together.
bool kl_get_stuck(kl_job *job);

// Lets a stuck job run again, and returns whether it was stuck. No other thread may be at work.
bool kl_resume(kl_job *job);

// The records exceed a limit or the budget.
bool kl_fail_too_large(kl_job *job, keyless_status status, const char *message);

bool kl_fail_dtype(kl_job *job);
bool kl_fail_null_lookalike(kl_job *job);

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

// Memory within the budget that grows as needed. A zeroed buffer is empty, and growing loses the content.
typedef struct kl_buffer {
    uint8_t *bytes;
    size_t capacity;
} kl_buffer;

bool kl_reserve(kl_job *job, kl_buffer *buffer, size_t size);
void kl_free_buffer(kl_job *job, kl_buffer *buffer);

// For variables that are too large for the caller's stack. Like the stack, they lie outside the budget. Release them
// with free.
void *kl_job_allocate_frame(kl_job *job, size_t size);

// For hash tables whose order does not reach the output, so that no choice of keys can make them slow.
uint64_t kl_secret_salt(void);

// Both return false once the job has failed or is cancelled.
bool kl_begin_phase(kl_job *job, const char *phase, uint64_t total);
bool kl_advance(kl_job *job, uint64_t records);

// For step i of a long loop that has no progress to report, so that the build can be cancelled within it.
KL_INLINE bool kl_poll(kl_job *job, uint64_t i) { return KL_LIKELY((i + 1) % (1 << 16)) || kl_advance(job, 0); }

#endif
