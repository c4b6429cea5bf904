#include "support/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/interrupt.h"

/* The mode is checked too, since root may open anything for writing. */
static bool open_writable(file_lock *lock, problem *why) {
    lock->descriptor = open(lock->path, O_RDWR | O_CLOEXEC | O_NOCTTY);
    bool is_open = lock->descriptor >= 0 && fstat(lock->descriptor, &lock->status) == 0;
    if (!is_open && errno != EACCES) return fail(why, "%s: cannot change: %s", lock->path, strerror(errno));
    if (!is_open || !(lock->status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return fail(why, "%s: is write-protected; allow writing with chmod, or change a copy", lock->path);
    return S_ISREG(lock->status.st_mode) || fail(why, "%s: is not a regular file; name the table's file", lock->path);
}

bool lock_is_current(const file_lock *lock) {
    struct stat now;
    if (stat(lock->path, &now) != 0) return false;
    errno = ENOENT;
    return is_same_file(&now, &lock->status);
}

bool lock_take(file_lock *lock, const char *path, problem *why) {
    *lock = (file_lock){.path = path, .descriptor = -1};
    do { /* the holder that was waited for has usually put another file at the path */
        lock_release(lock);
        if (!open_writable(lock, why)) return false;
        if (TEMP_FAILURE_RETRY(flock(lock->descriptor, LOCK_EX)) != 0)
            return fail(why, "%s: cannot lock: %s", path, strerror(errno));
    } while (!lock_is_current(lock));
    return true;
}

bool lock_before_replacing(file_lock *lock, const char *path) {
    enum { FLAGS = O_CLOEXEC | O_NOCTTY | O_NONBLOCK };
    *lock = (file_lock){.path = path, .descriptor = -1};
    interrupt_waits();
    while (!was_interrupted()) {
        lock_release(lock);
        lock->descriptor = open(path, O_RDWR | FLAGS); /* NFS locks only what is open for writing */
        if (lock->descriptor < 0) lock->descriptor = open(path, O_RDONLY | FLAGS);
        if (lock->descriptor < 0 || fstat(lock->descriptor, &lock->status) != 0) break;
        if (flock(lock->descriptor, LOCK_EX) == 0 ? lock_is_current(lock) : errno != EINTR) break;
    }
    return !was_interrupted();
}

void lock_release(file_lock *lock) {
    if (lock->descriptor >= 0) close(lock->descriptor);
    lock->descriptor = -1;
}
