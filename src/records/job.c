#include "records/job.h"

#include "read/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

// Only the first reason to stop counts. Later ones follow from it.
static bool stop(kl_job *job, kl_job_state state, const keyless_error *error) {
    pthread_mutex_lock(&job->lock);
    if (!kl_is_stopped(job)) {
        job->error = *error;
        job->state = state;
    }
    pthread_mutex_unlock(&job->lock);
    return false;
}

bool kl_fail_with(kl_job *job, const keyless_error *error) { return stop(job, KL_FAILED, error); }

bool kl_fail(kl_job *job, keyless_status status, const char *format, ...) {
    keyless_error error;
    va_list arguments;
    va_start(arguments, format);
    kl_format_error(&error, status, 0, format, arguments);
    va_end(arguments);
    return kl_fail_with(job, &error);
}

bool kl_get_stuck(kl_job *job) {
    keyless_error error;
    kl_error(&error, KEYLESS_ERROR_LIMIT,
             "these keys crowd together under seed %" PRIu64
             ", as they do when another table's numbers or answers picked them; build with another seed",
             job->options.seed);
    return stop(job, KL_STUCK, &error);
}

bool kl_resume(kl_job *job) {
    return atomic_compare_exchange_strong(&job->state, &(kl_job_state){KL_STUCK}, KL_RUNNING);
}

bool kl_fail_too_large(kl_job *job, keyless_status status, const char *message) {
    return job->may_have_repeats ? kl_get_stuck(job) : kl_fail(job, status, "%s", message);
}

bool kl_fail_dtype(kl_job *job) {
    return kl_fail(job, KEYLESS_ERROR_RANGE, "a value does not fit in dtype %s; give a wider one, or none",
                   keyless_dtype_name(job->options.value_dtype));
}

bool kl_fail_null_lookalike(kl_job *job) {
    return kl_fail(job, KEYLESS_ERROR_RANGE,
                   "one of the values is what stands for null in a lone column, which also has nulls; fill those, or "
                   "add a column");
}

bool kl_fail_changed(kl_job *job) {
    return kl_fail(job, KEYLESS_ERROR_IO, "the input changed while it was being read; build again");
}

bool kl_fail_scratch(kl_job *job) {
    keyless_error error;
    kl_system_error(&error, "cannot keep scratch files in %s (choose another tmpdir, or allow more memory)",
                    job->scratch_folder);
    return kl_fail_with(job, &error);
}

keyless_status kl_job_status(kl_job *job, keyless_error *error) {
    if (!kl_is_stopped(job)) return KEYLESS_OK;
    pthread_mutex_lock(&job->lock); // a source's threads may share one error
    if (error) *error = job->error;
    pthread_mutex_unlock(&job->lock);
    return job->error.status;
}

void *kl_job_allocate(kl_job *job, size_t size) {
    const size_t footprint = kl_footprint(size);
    const bool fits = atomic_fetch_add(&job->allocated, footprint) + footprint <= job->options.memory;
    void *block = fits ? kl_allocate(size) : NULL;
    if (block) return block;
    job->allocated -= footprint;
    kl_fail_too_large(job, KEYLESS_ERROR_MEMORY,
                      fits ? "out of memory"
                      : job->options.no_spill
                          ? "the memory budget is too small for this build; raise it, or allow scratch files"
                          : "the memory budget is too small for this build; raise it");
    return NULL;
}

void *kl_job_allocate_zeroed(kl_job *job, size_t size) {
    void *block = kl_job_allocate(job, size);
    if (block && !kl_comes_zeroed(size)) memset(block, 0, size);
    return block;
}

void kl_job_release(kl_job *job, void *block, size_t size) {
    if (!block) return;
    kl_release(block, size);
    job->allocated -= kl_footprint(size);
}

bool kl_reserve(kl_job *job, kl_buffer *buffer, size_t size) {
    if (buffer->bytes && size <= buffer->capacity) return true;
    kl_free_buffer(job, buffer);
    buffer->capacity = size + kl_min(size / 4, 16 * KL_KIB);
    buffer->bytes = kl_job_allocate(job, buffer->capacity);
    return buffer->bytes != NULL;
}

void kl_free_buffer(kl_job *job, kl_buffer *buffer) {
    kl_job_release(job, buffer->bytes, buffer->capacity);
    *buffer = (kl_buffer){0};
}

void *kl_job_allocate_frame(kl_job *job, size_t size) {
    void *block = malloc(size);
    if (!block) kl_fail(job, KEYLESS_ERROR_MEMORY, "out of memory");
    return block;
}

uint64_t kl_job_room(const kl_job *job) { return job->options.memory - kl_min(job->allocated, job->options.memory); }

uint64_t kl_secret_salt(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return kl_salt((uint64_t)now.tv_nsec ^ (uintptr_t)&now);
}

bool kl_begin_phase(kl_job *job, const char *phase, uint64_t total) {
    job->phase = phase;
    job->total = total;
    job->reported = 0;
    job->done = 0;
    return kl_advance(job, 0);
}

enum { REPORT_RECORDS = 1 << 14 };

bool kl_advance(kl_job *job, uint64_t records) {
    if (kl_is_stopped(job)) return false;
    if (!job->options.progress) return true;
    const uint64_t done = atomic_fetch_add(&job->done, records) + records;
    if (!pthread_equal(pthread_self(), job->owner) ||
        (records && done - job->reported < REPORT_RECORDS && done < job->total))
        return true;
    job->reported = done;
    if (job->options.progress(job->options.progress_context, job->phase, done,
                              job->total ? kl_max(job->total, done) : 0))
        return true;
    return kl_fail(job, KEYLESS_ERROR_CANCELLED, "the build was cancelled");
}
