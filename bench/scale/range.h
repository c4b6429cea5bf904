/* A pass over the generated keys, on all threads. */
#ifndef SCALE_RANGE_H
#define SCALE_RANGE_H

#include "contender.h"

enum { SCALE_BATCH_KEYS = 4096 };

/* Gets at most SCALE_BATCH_KEYS keys, from number `first`. It returns false to end the pass. */
typedef bool scale_visitor(void *context, const uint64_t *keys, size_t count, uint64_t first);

/* The calling thread is one of the threads. */
void scale_visit_keys(const scale_settings *settings, scale_visitor *visit, void *context);

#endif
