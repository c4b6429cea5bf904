#include "support/threads.h"

#include <pthread.h>

#include "support/platform.h"

void run_on_threads(size_t count, void *(*run)(void *context), void *context) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t others[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < count && pthread_create(&others[started], &attributes, run, context) == 0) started++;
    pthread_attr_destroy(&attributes);
    run(context);
    while (started > 0) pthread_join(others[--started], NULL);
}
