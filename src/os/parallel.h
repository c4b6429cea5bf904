// A parallel loop whose threads end with the call.
#ifndef KL_OS_PARALLEL_H
#define KL_OS_PARALLEL_H

#include "read/bits.h"

enum { KL_MOST_THREADS = 256 };

// Items start in ascending order, and none starts after one has returned false. Worker 0 is the calling thread.
// If a thread cannot be started, the others do its share.
typedef bool kl_task(void *context, unsigned worker, uint64_t item);
bool kl_parallel_for(unsigned workers, uint64_t items, kl_task *task, void *context);

#endif
