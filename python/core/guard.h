// Keeps the readers of a mutable map apart from the threads that set its values.
//
// Short reads and all writes hold the table's lock. That is the GIL or, in free-threaded Python, a critical section,
// which is likewise given up whenever its thread lets others run. Long reads run without the lock, and are counted.
// The module has no mutex of its own, which a fork could catch held.
#ifndef GUARD_H
#define GUARD_H

#include "core.h"

#include <sys/types.h>

#ifdef Py_GIL_DISABLED
#define HAS_GIL false
#define BEGIN_LOCK(object) Py_BEGIN_CRITICAL_SECTION(object)
#define END_LOCK() Py_END_CRITICAL_SECTION()
#else
#define HAS_GIL true
#define BEGIN_LOCK(object) {
#define END_LOCK() }
#endif

typedef struct table_guard {
    PyObject *table;
    unsigned readers, writers; // the long reads that are running, and the writes that wait for them
    pid_t process;             // in which they were counted
} table_guard;

// Calls `work`, which must not use Python, while no value is set. Other Python threads run meanwhile if the work is
// long. `guard` is NULL if nothing that the work reads can change.
void run_guarded(table_guard *guard, void work(void *context), void *context, bool is_long);

// The caller holds the lock, and may then write until it gives that up. Returns false if a signal's handler raised.
bool wait_for_readers(table_guard *guard);

#endif
