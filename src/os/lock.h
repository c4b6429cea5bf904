// The lock by which the writers of one table take turns. It is an flock on the file that is at the table's path.
#ifndef KL_OS_LOCK_H
#define KL_OS_LOCK_H

#include "keyless.h"

// Opens a regular file that may be written, and waits for its lock.
keyless_status kl_lock_to_change(const char *path, int *file, keyless_error *error);

// Waits for the lock of the file that is about to be replaced. `file` is -1 if there is none, or it cannot be locked.
// Returns false, with the reason in errno, if a signal ends the wait; or after a moment, unless it `is_patient`.
bool kl_lock_to_replace(const char *path, bool is_patient, int *file);

// Whether the path still names this file. If it does not, errno is ENOENT; any other is a failure to find out.
bool kl_is_at_path(int file, const char *path);

// Releases the lock and closes the file. It accepts -1.
void kl_unlock(int file);

#endif
