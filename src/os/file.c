#include "os/file.h"

#include "os/error.h"
#include "read/bits.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

// macOS refuses a single read or write of 2 GiB or more.
static size_t transfer_size(size_t remaining) { return kl_min(remaining, 1024 * KL_MIB); }

bool kl_read_at(int file, void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(file, (char *)data + done, transfer_size(size - done), (off_t)(offset + done));
        if (count < 0 && errno == EINTR) continue;
        if (count == 0) errno = EIO;
        if (count <= 0) return false;
        done += (size_t)count;
    }
    return true;
}

bool kl_write_at(int file, const void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        const ssize_t count =
            pwrite(file, (const char *)data + done, transfer_size(size - done), (off_t)(offset + done));
        if (count < 0 && errno == EINTR) continue;
        if (count < 0) return false;
        done += (size_t)count;
    }
    return true;
}

// ---- Temporary names ----
//
// A killed process cannot leave an unnamed file behind. But only Linux has such files, not on every file system, and it
// cannot put one in another file's place. So each target also has a numbered series of temporary names. A writer locks
// the file that it keeps under such a name. The next writer removes any that is not locked, since its owner is dead.

enum {
    CLEANED_NAMES = 16, // Later names are used only while more writers than this work on one target.
    MAX_NAMES = 4096,
};

static void format_temporary_name(char name[KL_TEMPORARY_ROOM], const char *folder, const char *target,
                                  unsigned number) {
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
    for (unsigned number = 0; number < CLEANED_NAMES; number++) {
        char name[KL_TEMPORARY_ROOM];
        struct stat status;
        format_temporary_name(name, folder, target, number);
        if (lstat(name, &status) != 0 || !S_ISREG(status.st_mode)) continue;
        // NFS locks only what is open for writing.
        const int file = open(name, (status.st_mode & S_IWUSR ? O_RDWR : O_RDONLY) | O_NOFOLLOW | O_CLOEXEC);
        if (file < 0) continue;
        if (flock(file, LOCK_EX | LOCK_NB) == 0 && has_name(file, name)) unlink(name);
        close(file);
    }
}

// Fails only if another writer has the lock. A file system with no locks refuses them to remove_leftovers too, so a
// file is safe there without one.
static bool try_lock(int file) { return flock(file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

static int open_named(char name[KL_TEMPORARY_ROOM], const char *folder, const char *target, mode_t mode) {
    for (unsigned number = 0; number < MAX_NAMES; number++) {
        format_temporary_name(name, folder, target, number);
        const int file = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
        if (file < 0 && errno == EEXIST) continue;
        if (file < 0) return -1;
        if (try_lock(file) && has_name(file, name)) return file;
        // Another writer took the file for a leftover before it was locked.
        close(file);
    }
    errno = EEXIST;
    return -1;
}

int kl_open_scratch(const char *folder) {
    int file = kl_open_unnamed(folder, 0600);
    if (file >= 0 || errno != EOPNOTSUPP) return file;
    char name[KL_TEMPORARY_ROOM];
    remove_leftovers(folder, "");
    file = open_named(name, folder, "", 0600);
    if (file >= 0) unlink(name);
    return file;
}

// ---- Replacement ----

// Does the work of dirname, which is not safe for threads on macOS.
static void copy_folder_of(char folder[PATH_MAX], const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        (void)snprintf(folder, PATH_MAX, ".");
    else
        (void)snprintf(folder, PATH_MAX, "%.*s", slash == path ? 1 : (int)(slash - path), path);
}

// Follows symbolic links, to a file that need not exist yet.
static bool find_target(kl_replacement *replacement) {
    enum { MAX_LINKS = 40 };
    char link[PATH_MAX];
    int size = snprintf(replacement->target, PATH_MAX, "%s", replacement->path);
    for (int links = 0; size < PATH_MAX && links < MAX_LINKS; links++) {
        copy_folder_of(replacement->folder, replacement->target);
        const ssize_t link_size = readlink(replacement->target, link, sizeof link - 1);
        if (link_size < 0) return errno == EINVAL || errno == ENOENT;
        link[link_size] = 0;
        size = snprintf(replacement->target, PATH_MAX, "%s/%s", link[0] == '/' ? "" : replacement->folder, link);
    }
    errno = size < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return false;
}

static bool open_new_file(kl_replacement *replacement, mode_t mode) {
    if (kl_can_link_unnamed()) {
        replacement->file = kl_open_unnamed(replacement->folder, mode);
        if (replacement->file >= 0 || errno != EOPNOTSUPP) return replacement->file >= 0;
    }
    replacement->file = open_named(replacement->temporary, replacement->folder, replacement->target, mode);
    replacement->named = replacement->file >= 0;
    return replacement->named;
}

// Only root may keep the old file's owner, and only a member its group. If the group must change, the new group gets no
// more access than everyone has.
static void copy_permissions(int file, const struct stat *old) {
    bool same_group = fchown(file, old->st_uid, old->st_gid) == 0;
    if (!same_group) same_group = fchown(file, (uid_t)-1, old->st_gid) == 0;
    const mode_t allowed = same_group ? 0777 : 0707 | (old->st_mode & 07) << 3;
    (void)fchmod(file, old->st_mode & allowed);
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
    if (exists) copy_permissions(replacement->file, &old);
    return KEYLESS_OK;
}

static bool sync_folder(const char *path) {
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return errno == EACCES; // A folder may be writable but not readable.
    const bool synced = kl_sync(folder) || errno == EINVAL;
    close(folder);
    return synced;
}

static bool link_as_temporary(kl_replacement *replacement) {
    (void)try_lock(replacement->file);
    for (unsigned number = 0; number < MAX_NAMES; number++) {
        format_temporary_name(replacement->temporary, replacement->folder, replacement->target, number);
        replacement->named = kl_link_unnamed(replacement->file, replacement->temporary);
        if (replacement->named || errno != EEXIST) break;
    }
    return replacement->named;
}

// Where machines do not see each other's locks, the name may have passed to another writer's unfinished file.
static bool owns_temporary_name(const kl_replacement *replacement) {
    errno = ESTALE;
    return replacement->named && has_name(replacement->file, replacement->temporary);
}

static bool put_in_place(kl_replacement *replacement) {
    if (!replacement->named) {
        if (kl_link_unnamed(replacement->file, replacement->target)) return true;
        if (errno != EEXIST || !link_as_temporary(replacement)) return false;
    }
    if (!owns_temporary_name(replacement)) return false;
    if (rename(replacement->temporary, replacement->target) != 0) return false;
    replacement->named = false;
    return true;
}

keyless_status kl_commit_replacement(kl_replacement *replacement, keyless_error *error) {
    if (!kl_sync(replacement->file)) return kl_system_error(error, "cannot write %s", replacement->path);
    if (!put_in_place(replacement)) return kl_system_error(error, "cannot replace %s", replacement->path);
    if (!sync_folder(replacement->folder))
        return kl_system_error(error, "%s is written, but may not survive a crash", replacement->path);
    return KEYLESS_OK;
}

void kl_end_replacement(kl_replacement *replacement) {
    if (replacement->file < 0) return;
    if (owns_temporary_name(replacement)) unlink(replacement->temporary);
    // Closing is not enough: a process that was forked meanwhile would keep the table locked.
    (void)flock(replacement->file, LOCK_UN);
    close(replacement->file);
}
