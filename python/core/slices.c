// Long calls: without the GIL, on threads that end with the call, and in rounds so that Ctrl-C is noticed.
#include "core.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    SLICE = 1 << 14,
    FEWEST_WITHOUT_GIL = 2048, // taking the GIL back can cost a whole switch interval
    FEWEST_PER_THREAD = 1 << 16,
    ROUND_PER_THREAD = 1 << 22,
    MOST_THREADS = 256,
};

typedef struct round_of_slices {
    slice_fn *task;
    void *context;
    size_t end;
    atomic_size_t next;
    atomic_bool failed;
} round_of_slices;

static void *take_slices(void *context) {
    round_of_slices *round = context;
    for (size_t begin; !round->failed && (begin = atomic_fetch_add(&round->next, SLICE)) < round->end;)
        if (!round->task(round->context, begin, least(begin + SLICE, round->end))) round->failed = true;
    return NULL;
}

bool run_slices(slice_fn *task, void *context, size_t count, unsigned threads, bool keeps_gil) {
    if (count < FEWEST_WITHOUT_GIL) return task(context, 0, count);
    const size_t most = least(count / FEWEST_PER_THREAD, MOST_THREADS);
    const size_t workers = most > 1 ? least(most, threads ? threads : keyless_available_threads()) : 1;
    for (size_t begin = 0, end; begin < count; begin = end) {
        end = least(begin + workers * ROUND_PER_THREAD, count);
        round_of_slices round = {task, context, end, begin, false};
        PyThreadState *state = keeps_gil ? NULL : PyEval_SaveThread();
        pthread_t others[MOST_THREADS];
        size_t started = 0;
        while (started + 1 < workers && pthread_create(others + started, NULL, take_slices, &round) == 0) started++;
        take_slices(&round);
        while (started) pthread_join(others[--started], NULL);
        if (state) PyEval_RestoreThread(state);
        if (round.failed || PyErr_CheckSignals() < 0) return false;
    }
    return true;
}
