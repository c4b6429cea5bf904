#include "slices.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SHORT_SLICE = 1 << 10, // for items that are slow, such as long strings, or not yet known to be quick
    LONG_SLICE = 1 << 14,
    FEWEST_WITHOUT_GIL = 2048, // taking the GIL back can cost a whole switch interval
    FEWEST_PER_THREAD = 1 << 16,
    MOST_THREADS = 256,
    STACK_BYTES = 1 << 20, // the default follows the caller's limit, which may be less than the library needs
};

#define ROUND_SECONDS 0.05
#define MOST_SLICE_SECONDS 0.02

typedef struct sliced_job {
    slice_fn *task;
    void *context;
    size_t count, workers;
    double round_end;
    atomic_size_t next;
    atomic_bool failed;
} sliced_job;

static void *take_slices(void *context) {
    sliced_job *job = context;
    size_t size = SHORT_SLICE;
    double start = seconds_now();
    do {
        const size_t begin = atomic_fetch_add(&job->next, size);
        if (begin >= job->count) break;
        if (!job->task(job->context, begin, least(begin + size, job->count))) job->failed = true;
        const double end = seconds_now(), seconds_per_item = (end - start) / (double)size;
        size = seconds_per_item * LONG_SLICE < MOST_SLICE_SECONDS ? LONG_SLICE : SHORT_SLICE;
        start = end;
    } while (!job->failed && start < job->round_end);
    return NULL;
}

// Returns how many it could start. The calling thread does the work of the others.
static size_t start_threads(sliced_job *job, pthread_t *threads, size_t wanted) {
    pthread_attr_t attributes;
    if (!wanted || pthread_attr_init(&attributes) != 0) return 0;
    size_t started = 0;
    if (pthread_attr_setstacksize(&attributes, STACK_BYTES) == 0)
        while (started < wanted && pthread_create(threads + started, &attributes, take_slices, job) == 0) started++;
    pthread_attr_destroy(&attributes);
    return started;
}

static void run_round(void *context) {
    sliced_job *job = context;
    pthread_t others[MOST_THREADS];
    job->round_end = seconds_now() + ROUND_SECONDS;
    size_t started = start_threads(job, others, job->workers - 1);
    take_slices(job);
    while (started) pthread_join(others[--started], NULL);
}

static void run_whole(void *context) {
    sliced_job *job = context;
    if (!job->task(job->context, 0, job->count)) job->failed = true;
}

bool run_slices(slice_fn *task, void *context, size_t count, unsigned threads, table_guard *guard) {
    sliced_job job = {task, context, count, .workers = 1};
    if (count < FEWEST_WITHOUT_GIL) {
        run_guarded(guard, run_whole, &job, false);
        return !job.failed;
    }
    const size_t most = least(count / FEWEST_PER_THREAD, MOST_THREADS);
    if (most > 1) job.workers = least(most, threads ? threads : keyless_available_threads());
    while (job.next < count) {
        run_guarded(guard, run_round, &job, true);
        if (job.failed || PyErr_CheckSignals() < 0) return false;
    }
    return true;
}

bool note_error(first_error *first, const keyless_error *error) {
    if (error->status && !atomic_exchange(&first->is_set, true)) first->error = *error;
    return !error->status;
}
