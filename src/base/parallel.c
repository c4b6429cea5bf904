#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct loop {
    kl_task *task;
    void *context;
    uint64_t items;
    atomic_uint_fast64_t next_item;
    atomic_uint next_worker;
    atomic_bool failed;
} loop;

static void run(loop *shared, unsigned worker) {
    for (uint64_t item; !shared->failed && (item = shared->next_item++) < shared->items;)
        if (!shared->task(shared->context, worker, item)) shared->failed = true;
}

static void *run_thread(void *argument) {
    loop *shared = argument;
    run(shared, shared->next_worker++);
    return NULL;
}

bool kl_parallel_for(unsigned workers, uint64_t items, kl_task *task, void *context) {
    loop shared = {.task = task, .context = context, .items = items, .next_worker = 1};
    pthread_t threads[KL_MOST_THREADS];
    unsigned started = 0;
    const uint64_t wanted = kl_min(kl_min(workers, items), KL_MOST_THREADS);
    while (started + 1 < wanted && pthread_create(&threads[started], NULL, run_thread, &shared) == 0) started++;
    run(&shared, 0);
    while (started) pthread_join(threads[--started], NULL);
    return !shared.failed;
}
