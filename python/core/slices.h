// Long calls. They run without the GIL, on threads that end with the call, and in rounds so that Ctrl-C is noticed.
#ifndef SLICES_H
#define SLICES_H

#include "guard.h"

// Works on items `begin` to `end`, on any thread and without the GIL. `begin` is a multiple of 1024.
typedef bool slice_fn(void *context, size_t begin, size_t end);

// Runs a task over `count` items, on up to `threads` threads (0: all) if they are many. Returns false if the task does,
// or with an exception after a signal. Signal handlers run between rounds, when the guard (if any) is not held.
bool run_slices(slice_fn *task, void *context, size_t count, unsigned threads, table_guard *guard);

// The first error that any of a call's threads reports.
typedef struct first_error {
    _Atomic bool is_set;
    keyless_error error;
} first_error;

// Keeps the error if it is one and the first, and returns whether there was none.
bool note_error(first_error *first, const keyless_error *error);

#endif
