#ifndef KEYLESS_CLI_THREADS_H
#define KEYLESS_CLI_THREADS_H

#include <stddef.h>

enum { MOST_THREADS = 64 }; /* more would only queue for the next chunk of input */

/* Calls `run` on up to this many threads, of which the caller is one, and waits for them all. If the system refuses a
 * thread, the others must do its share. `count` is at most MOST_THREADS. */
void run_on_threads(size_t count, void *(*run)(void *context), void *context);

#endif
