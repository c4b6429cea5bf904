/* An exclusive lock on a file that its holders replace by renaming. It ends with the process, however that ends. */
#ifndef KEYLESS_CLI_LOCK_H
#define KEYLESS_CLI_LOCK_H

#include <sys/stat.h>

#include "support/problem.h"

static inline bool is_same_file(const struct stat *left, const struct stat *right) {
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

typedef struct file_lock {
    const char *path;
    int descriptor; /* -1 when closed */
    struct stat status;
} file_lock;

/* Waits for the lock. It refuses a file that is write-protected or not regular. Release the lock even on failure. */
bool lock_take(file_lock *lock, const char *path, problem *why);
void lock_release(file_lock *lock);

/* For a command that is about to replace the file whatever it holds. A file that is missing, or that cannot be opened
 * or locked, has no holder to wait for. Returns false after an interrupt. Release the lock even then. */
bool lock_before_replacing(file_lock *lock, const char *path);

/* Whether the path still names the locked file. If it does not, errno is ENOENT, or says why that is not known. */
bool lock_is_current(const file_lock *lock);

#endif
