#include "os/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

// The default stack is as little as 128 KiB on some systems, and follows the caller's limit on others. A worker also
// runs the caller's callbacks, and holds the program's thread-local variables.
#define WORKER_STACK_BYTES (2 * KL_MIB)

typedef struct loop {
    kl_task *task;
    void *context;
    uint64_t items;
    atomic_uint_fast64_t next_item;
    atomic_uint next_worker;
    atomic_bool failed;
} loop;

static void run(loop *shared, unsigned worker) {
    while (!shared->failed) {
        const uint64_t item = shared->next_item++;
        if (item >= shared->items) break;
        if (!shared->task(shared->context, worker, item)) shared->failed = true;
    }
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
    pthread_attr_t attributes;
    if (wanted > 1 && pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
        while (started + 1 < wanted && pthread_create(&threads[started], &attributes, run_thread, &shared) == 0)
            started++;
        pthread_attr_destroy(&attributes);
    }
    run(&shared, 0);
    while (started) pthread_join(threads[--started], NULL);
    return !shared.failed;
}
