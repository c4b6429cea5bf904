#include "guard.h"

#include <time.h>
#include <unistd.h>

// The threads that were counted before a fork are not in the child.
static void forget_other_processes(table_guard *guard) {
    const pid_t process = getpid();
    if (guard->process != process) guard->readers = guard->writers = 0;
    guard->process = process;
}

static void run_without_gil(void work(void *context), void *context) {
    PyThreadState *state = PyEval_SaveThread();
    work(context);
    PyEval_RestoreThread(state);
}

void run_guarded(table_guard *guard, void work(void *context), void *context, bool is_long) {
    if (!guard) {
        is_long ? run_without_gil(work, context) : work(context);
        return;
    }
    BEGIN_LOCK(guard->table);
    if (is_long) forget_other_processes(guard);
    // While a writer waits, a new reader keeps the lock. Otherwise readers that overlap could hold it off for ever.
    if (is_long && !guard->writers) {
        guard->readers++;
        run_without_gil(work, context);
        guard->readers--;
    } else {
        work(context);
    }
    END_LOCK();
}

static void nap(void *Py_UNUSED(context)) {
    enum { NAP_NANOSECONDS = 100000 };
    nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

bool wait_for_readers(table_guard *guard) {
    while (guard->readers) {
        forget_other_processes(guard);
        guard->writers++;
        run_without_gil(nap, NULL);
        guard->writers--;
        if (guard->readers && PyErr_CheckSignals() < 0) return false;
    }
    return true;
}
