#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

bool kl_read_at(int file, void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(pread(file, (char *)data + done, size - done, (off_t)(offset + done)));
        if (got == 0) errno = EIO;
        if (got <= 0) return false;
        done += (size_t)got;
    }
    return true;
}

bool kl_write_at(int file, const void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t put =
            TEMP_FAILURE_RETRY(pwrite(file, (const char *)data + done, size - done, (off_t)(offset + done)));
        if (put < 0) return false;
        done += (size_t)put;
    }
    return true;
}

static void name_temporary(char *name, size_t size, const char *folder) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    (void)snprintf(name, size, "%s/.keyless-%x-%lx%lx", folder, (unsigned)gettid(), now.tv_sec, now.tv_nsec);
}

// A file with no name cannot be left behind. Network file systems lack those, and get one called `name`.
static int open_temporary(const char *folder, const char *name, mode_t mode, bool *named) {
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    if (file >= 0 || errno != EOPNOTSUPP) return file;
    file = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    *named = file >= 0;
    return file;
}

int kl_open_scratch(const char *folder) {
    char name[PATH_MAX + 64];
    bool named = false;
    name_temporary(name, sizeof name, folder);
    const int file = open_temporary(folder, name, 0600, &named);
    if (named) unlink(name);
    return file;
}

// Follows symbolic links, to a file that need not exist yet.
static bool find_target(kl_replacement *replacement) {
    enum { MOST_LINKS = 40 };
    char link[PATH_MAX], copy[PATH_MAX];
    int size = snprintf(replacement->target, PATH_MAX, "%s", replacement->path);
    for (int links = 0; size < PATH_MAX && links < MOST_LINKS; links++) {
        memcpy(copy, replacement->target, (size_t)size + 1);
        (void)snprintf(replacement->folder, PATH_MAX, "%s", dirname(copy));
        const ssize_t link_size = readlink(replacement->target, link, sizeof link - 1);
        if (link_size < 0) return true;
        link[link_size] = 0;
        size = snprintf(replacement->target, PATH_MAX, "%s/%s", link[0] == '/' ? "" : replacement->folder, link);
    }
    errno = size < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return false;
}

keyless_status kl_begin_replacement(kl_replacement *replacement, const char *path, keyless_error *error) {
    replacement->file = -1;
    replacement->named = false;
    replacement->path = path;
    if (!find_target(replacement)) return kl_system_error(error, "cannot write %s", path);
    struct stat old;
    const bool exists = stat(replacement->target, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return kl_error(error, KEYLESS_ERROR_IO, "cannot write %s: it is not a regular file", path);
    name_temporary(replacement->temporary, sizeof replacement->temporary, replacement->folder);
    replacement->file =
        open_temporary(replacement->folder, replacement->temporary, exists ? 0600 : 0666, &replacement->named);
    if (replacement->file < 0) return kl_system_error(error, "cannot write %s", path);
    if (exists) {
        // Only root may keep the owner, and only a member the group. Another group gets no more than anyone does.
        const bool same_group = fchown(replacement->file, old.st_uid, old.st_gid) == 0 ||
                                fchown(replacement->file, (uid_t)-1, old.st_gid) == 0;
        (void)fchmod(replacement->file, old.st_mode & (same_group ? 0777 : 0707 | (old.st_mode & 07) << 3));
    }
    return KEYLESS_OK;
}

static bool sync_folder(const char *path) {
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return errno == EACCES; // a folder may be writable but not readable
    const bool synced = fsync(folder) == 0 || errno == EINVAL;
    close(folder);
    return synced;
}

keyless_status kl_commit_replacement(kl_replacement *replacement, keyless_error *error) {
    if (fsync(replacement->file) != 0) return kl_system_error(error, "cannot write %s", replacement->path);
    if (!replacement->named) {
        char self[64];
        (void)snprintf(self, sizeof self, "/proc/self/fd/%d", replacement->file);
        replacement->named = linkat(AT_FDCWD, self, AT_FDCWD, replacement->temporary, AT_SYMLINK_FOLLOW) == 0;
    }
    if (!replacement->named || rename(replacement->temporary, replacement->target) != 0)
        return kl_system_error(error, "cannot replace %s", replacement->path);
    replacement->named = false;
    if (!sync_folder(replacement->folder))
        return kl_system_error(error, "%s is written, but may not survive a crash", replacement->path);
    return KEYLESS_OK;
}

void kl_end_replacement(kl_replacement *replacement) {
    if (replacement->named) unlink(replacement->temporary);
    if (replacement->file >= 0) close(replacement->file);
}
