#include "support/buffer.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/problem.h"

_Noreturn void end_for_want_of_memory(void) {
    static pthread_mutex_t exiting = PTHREAD_MUTEX_INITIALIZER; /* so that only one thread complains */
    pthread_mutex_lock(&exiting);
    complain("out of memory; free some, or use fewer --threads");
    _exit(EXIT_ERROR);
}

static void *checked(void *memory) {
    if (!memory) end_for_want_of_memory();
    return memory;
}

void *allocate(size_t count, size_t size) { return checked(calloc(count ? count : 1, size)); }

void buffer_grow(buffer *bytes, size_t extra) {
    enum { SMALLEST = 256 };
    size_t needed = bytes->size + extra;
    bytes->capacity = needed + needed / 2 + SMALLEST;
    bytes->data = checked(realloc(bytes->data, bytes->capacity));
}

void buffer_free(buffer *bytes) {
    free(bytes->data);
    *bytes = (buffer){0};
}
