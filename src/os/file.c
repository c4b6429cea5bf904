#include "os/file.h"

#include "os/error.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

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

bool kl_flush_range(int file, uint64_t offset, uint64_t size) {
    (void)sync_file_range(file, (off_t)offset, (off_t)(2 * size), SYNC_FILE_RANGE_WRITE);
    // The wait reports a failed write just once, so the later fsync would not.
    const int waited = sync_file_range(file, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WAIT_AFTER);
    return waited == 0 || (errno != EIO && errno != ENOSPC && errno != EDQUOT);
}

// ---- Temporary names ----
//
// A file with no name cannot be left behind. But Linux cannot put one in another's place, and network file systems
// lack them. So each target has a numbered series of temporary names. A writer locks the file that it has under such a
// name, and the next writer removes any that is not locked, since its owner is dead.

enum {
    SWEPT_NAMES = 16, // later ones are used only while more writers than that are at work on one target
    MOST_NAMES = 4096,
};

static void name_temporary(char name[KL_TEMPORARY_ROOM], const char *folder, const char *target, unsigned number) {
    const char *slash = strrchr(target, '/'), *base = slash ? slash + 1 : target;
    (void)snprintf(name, KL_TEMPORARY_ROOM, "%s/.keyless-%016" PRIx64 "-%u", folder,
                   (uint64_t)XXH64(base, strlen(base), 0), number);
}

static bool has_name(int file, const char *name) {
    struct stat opened, named;
    return fstat(file, &opened) == 0 && stat(name, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

static void remove_leftovers(const char *folder, const char *target) {
    for (unsigned number = 0; number < SWEPT_NAMES; number++) {
        char name[KL_TEMPORARY_ROOM];
        struct stat about;
        name_temporary(name, folder, target, number);
        if (lstat(name, &about) != 0 || !S_ISREG(about.st_mode)) continue;
        // NFS locks only what is open for writing.
        const int file = open(name, (about.st_mode & S_IWUSR ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_CLOEXEC);
        if (file < 0) continue;
        if (flock(file, LOCK_EX | LOCK_NB) == 0 && has_name(file, name)) unlink(name);
        close(file);
    }
}

// A file system with no locks refuses them to everyone, so nothing is removed there.
static bool claim(int file) { return flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

static int open_named(char name[KL_TEMPORARY_ROOM], const char *folder, const char *target, mode_t mode) {
    for (unsigned number = 0; number < MOST_NAMES; number++) {
        name_temporary(name, folder, target, number);
        const int file = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        if (file < 0 && errno == EEXIST) continue;
        if (file < 0) return -1;
        if (claim(file) && has_name(file, name)) return file;
        close(file); // another writer took it for a leftover before it was locked
    }
    errno = EEXIST;
    return -1;
}

static int open_nameless(const char *folder, mode_t mode) { return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode); }

int kl_open_scratch(const char *folder) {
    int file = open_nameless(folder, 0600);
    if (file >= 0 || errno != EOPNOTSUPP) return file;
    char name[KL_TEMPORARY_ROOM];
    remove_leftovers(folder, "");
    file = open_named(name, folder, "", 0600);
    if (file >= 0) unlink(name);
    return file;
}

// ---- Replacement ----

// The only way for a user to name a nameless file, and missing from some chroots.
#define OWN_FILES "/proc/self/fd"

// Follows symbolic links, to a file that need not exist yet.
static bool find_target(kl_replacement *replacement) {
    enum { MOST_LINKS = 40 };
    char link[PATH_MAX], copy[PATH_MAX];
    int size = snprintf(replacement->target, PATH_MAX, "%s", replacement->path);
    for (int links = 0; size < PATH_MAX && links < MOST_LINKS; links++) {
        memcpy(copy, replacement->target, (size_t)size + 1);
        (void)snprintf(replacement->folder, PATH_MAX, "%s", dirname(copy));
        const ssize_t link_size = readlink(replacement->target, link, sizeof link - 1);
        if (link_size < 0) return errno == EINVAL || errno == ENOENT;
        link[link_size] = 0;
        size = snprintf(replacement->target, PATH_MAX, "%s/%s", link[0] == '/' ? "" : replacement->folder, link);
    }
    errno = size < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return false;
}

static bool open_new_file(kl_replacement *replacement, mode_t mode) {
    if (access(OWN_FILES, F_OK) == 0) {
        replacement->file = open_nameless(replacement->folder, mode);
        if (replacement->file >= 0 || errno != EOPNOTSUPP) return replacement->file >= 0;
    }
    replacement->file = open_named(replacement->temporary, replacement->folder, replacement->target, mode);
    replacement->named = replacement->file >= 0;
    return replacement->named;
}

keyless_status kl_begin_replacement(kl_replacement *replacement, const char *path, keyless_error *error) {
    replacement->file = -1;
    replacement->named = false;
    replacement->path = path;
    if (!find_target(replacement)) return kl_system_error(error, "cannot write %s", path);
    struct stat old;
    const bool exists = stat(replacement->target, &old) == 0;
    if (!exists && errno != ENOENT) return kl_system_error(error, "cannot write %s", path);
    if (exists && !S_ISREG(old.st_mode))
        return kl_error(error, KEYLESS_ERROR_IO, "cannot write %s: it is not a regular file", path);
    remove_leftovers(replacement->folder, replacement->target);
    if (!open_new_file(replacement, exists ? 0600 : 0666)) return kl_system_error(error, "cannot write %s", path);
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

static bool link_as(int file, const char *name) {
    char self[64];
    (void)snprintf(self, sizeof self, OWN_FILES "/%d", file);
    return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool link_as_temporary(kl_replacement *replacement) {
    (void)claim(replacement->file);
    for (unsigned number = 0; number < MOST_NAMES; number++) {
        name_temporary(replacement->temporary, replacement->folder, replacement->target, number);
        replacement->named = link_as(replacement->file, replacement->temporary);
        if (replacement->named || errno != EEXIST) break;
    }
    return replacement->named;
}

// Where machines do not see each other's locks, the name may have passed to another writer's unfinished file.
static bool keeps_its_name(const kl_replacement *replacement) {
    errno = ESTALE;
    return replacement->named && has_name(replacement->file, replacement->temporary);
}

static bool put_in_place(kl_replacement *replacement) {
    if (!replacement->named) {
        if (link_as(replacement->file, replacement->target)) return true;
        if (errno != EEXIST || !link_as_temporary(replacement)) return false;
    }
    if (!keeps_its_name(replacement) || rename(replacement->temporary, replacement->target) != 0) return false;
    replacement->named = false;
    return true;
}

keyless_status kl_commit_replacement(kl_replacement *replacement, keyless_error *error) {
    if (fsync(replacement->file) != 0) return kl_system_error(error, "cannot write %s", replacement->path);
    if (!put_in_place(replacement)) return kl_system_error(error, "cannot replace %s", replacement->path);
    if (!sync_folder(replacement->folder))
        return kl_system_error(error, "%s is written, but may not survive a crash", replacement->path);
    return KEYLESS_OK;
}

void kl_end_replacement(kl_replacement *replacement) {
    if (replacement->file < 0) return;
    if (keeps_its_name(replacement)) unlink(replacement->temporary);
    (void)flock(replacement->file, LOCK_UN); // a process that was forked meanwhile would keep the table locked
    close(replacement->file);
}
