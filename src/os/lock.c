#include "os/lock.h"

#include "os/error.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { OPEN_FLAGS = O_CLOEXEC | O_NOCTTY | O_NONBLOCK, MOMENT_NANOSECONDS = 2000000 };

bool kl_is_at_path(int file, const char *path) {
    struct stat opened, named;
    // NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): open_writable fails unless it has a file
    if (fstat(file, &opened) != 0 || stat(path, &named) != 0) return false;
    errno = ENOENT;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

void kl_unlock(int file) {
    if (file < 0) return;
    const int reason = errno;
    (void)flock(file, LOCK_UN); // a mapping, or a process that was forked meanwhile, would keep the lock
    close(file);
    errno = reason;
}

// The mode is checked too, since root may open anything for writing.
static keyless_status open_writable(const char *path, int *file, keyless_error *error) {
    struct stat about;
    *file = open(path, O_RDWR | OPEN_FLAGS);
    const bool is_open = *file >= 0 && fstat(*file, &about) == 0;
    if (!is_open && errno != EACCES) return kl_system_error(error, "cannot change %s", path);
    if (!is_open || !(about.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return kl_error(error, KEYLESS_ERROR_IO, "%s is write-protected; allow writing with chmod, or change a copy",
                        path);
    if (!S_ISREG(about.st_mode))
        return kl_error(error, KEYLESS_ERROR_IO, "%s is not a regular file; name the table's file", path);
    return KEYLESS_OK;
}

// The writer that was waited for has usually put another file at the path, so both of these start again.
keyless_status kl_lock_to_change(const char *path, int *file, keyless_error *error) {
    for (;;) {
        keyless_status status = open_writable(path, file, error);
        if (!status && flock(*file, LOCK_EX) != 0) status = kl_system_error(error, "cannot lock %s", path);
        if (!status && kl_is_at_path(*file, path)) return KEYLESS_OK;
        kl_unlock(*file);
        if (status) return status;
    }
}

bool kl_lock_to_replace(const char *path, bool is_patient, int *file) {
    for (;;) {
        *file = open(path, O_RDWR | OPEN_FLAGS); // NFS locks only what is open for writing
        if (*file < 0) *file = open(path, O_RDONLY | OPEN_FLAGS);
        if (*file < 0) return true;
        const bool is_locked = flock(*file, is_patient ? LOCK_EX : LOCK_EX | LOCK_NB) == 0;
        if (is_locked && kl_is_at_path(*file, path)) return true;
        kl_unlock(*file);
        *file = -1;
        if (is_locked) continue;
        if (errno != EWOULDBLOCK) return errno != EINTR;
        nanosleep(&(struct timespec){.tv_nsec = MOMENT_NANOSECONDS}, NULL);
        return false;
    }
}
