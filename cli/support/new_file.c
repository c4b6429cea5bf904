#include "support/new_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "support/folder.h"
#include "support/platform.h"

enum { MOST_LINKS = 40, MOST_HIDDEN_NAMES = 4096 };

/* Follows symbolic links by hand, since realpath fails on one whose file does not exist yet. */
static bool find_target(new_file *file, const char *path) {
    char text[PATH_MAX];
    int size = snprintf(file->target, PATH_MAX, "%s", path);
    for (int followed = 0; size < PATH_MAX && followed < MOST_LINKS; followed++) {
        folder_of(file->target, file->folder);
        const ssize_t link_size = readlink(file->target, text, sizeof text - 1);
        if (link_size < 0) return errno == EINVAL || errno == ENOENT;
        text[link_size] = '\0';
        size = snprintf(file->target, PATH_MAX, "%s/%s", text[0] == '/' ? "" : file->folder, text);
    }
    errno = size < PATH_MAX ? ELOOP : ENAMETOOLONG;
    return false;
}

/* Links the open file under its hidden name, or creates one there if none is open. */
static bool claim_hidden_name(new_file *file, mode_t mode) {
    if (file->descriptor < 0) {
        file->descriptor = open(file->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        return file->descriptor >= 0;
    }
    return link_nameless(file->descriptor, file->hidden);
}

static bool take_hidden_name(new_file *file, mode_t mode) {
    for (unsigned number = 0; number < MOST_HIDDEN_NAMES; number++) {
        (void)snprintf(file->hidden, sizeof file->hidden, "%s/.keyless-output-%d-%u", file->folder, getpid(), number);
        file->has_hidden_name = claim_hidden_name(file, mode);
        if (file->has_hidden_name || errno != EEXIST) break;
    }
    return file->has_hidden_name;
}

/* Only root can keep the owner, and only a member the group. Another group must not inherit the old one's rights. */
static void keep_permissions(int descriptor, const struct stat *old) {
    const bool keeps_group =
        fchown(descriptor, old->st_uid, old->st_gid) == 0 || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    (void)fchmod(descriptor, old->st_mode & (keeps_group ? 0777 : 0707));
}

bool new_file_open(new_file *file, const char *path, const struct stat *old) {
    *file = (new_file){.descriptor = -1};
    if (!find_target(file, path)) return false;
    const mode_t mode = old ? 0600 : 0666;
    file->descriptor = open_nameless(file->folder, mode);
    if (file->descriptor < 0 && (errno != EOPNOTSUPP || !take_hidden_name(file, mode))) return false;
    if (old) keep_permissions(file->descriptor, old);
    return true;
}

bool new_file_commit(new_file *file) {
    /* Otherwise a power cut could leave an empty file in place of the old one. Some file systems cannot sync. */
    if (fsync(file->descriptor) != 0 && errno != EINVAL) return false;
    if (!file->has_hidden_name && !take_hidden_name(file, 0)) return false;
    /* A network file system may report a full disk only now. */
    const bool is_written = close(file->descriptor) == 0;
    file->descriptor = -1;
    if (!is_written || rename(file->hidden, file->target) != 0) return false;
    file->has_hidden_name = false;
    return true;
}

void new_file_close(new_file *file) {
    if (file->descriptor >= 0) close(file->descriptor);
    if (file->has_hidden_name) unlink(file->hidden);
    file->descriptor = -1;
    file->has_hidden_name = false;
}
