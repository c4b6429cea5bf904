// system.h for systems without Linux's extras, such as macOS. POSIX has no unnamed files, so file.c uses temporary
// names.
#include "os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int kl_open_unnamed(const char *folder, mode_t mode) {
    (void)folder;
    (void)mode;
    errno = EOPNOTSUPP;
    return -1;
}

bool kl_can_link_unnamed(void) { return false; }

bool kl_link_unnamed(int file, const char *name) {
    (void)file;
    (void)name;
    errno = EOPNOTSUPP;
    return false;
}

bool kl_sync(int file) {
#ifdef F_FULLFSYNC
    // On macOS, fsync leaves the data in the drive's cache. It is the best there is only on a file system that lacks
    // the full call, such as a network share. Any other failure may be a lost write, which a second try would hide.
    if (fcntl(file, F_FULLFSYNC) == 0) return true;
    const bool is_unsupported = errno == ENOTSUP || errno == EOPNOTSUPP || errno == ENOTTY || errno == EINVAL;
    if (!is_unsupported) return false;
#endif
    return fsync(file) == 0;
}

// POSIX cannot flush part of a file, so kl_sync writes all of it.
bool kl_flush_range(int file, uint64_t offset, uint64_t size) {
    (void)file;
    (void)offset;
    (void)size;
    return true;
}

void kl_advise_huge_pages(void *block, size_t size) {
    (void)block;
    (void)size;
}

unsigned kl_usable_cpus(void) {
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

uint64_t kl_container_memory(void) { return UINT64_MAX; }
