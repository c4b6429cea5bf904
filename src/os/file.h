// Complete reads and writes, scratch files and atomic replacement. A call that takes no keyless_error leaves the reason
// for a failure in errno.
#ifndef KL_OS_FILE_H
#define KL_OS_FILE_H

#include "keyless.h"
#include "os/system.h"

#include <limits.h>

bool kl_read_at(int file, void *data, size_t size, uint64_t offset);
bool kl_write_at(int file, const void *data, size_t size, uint64_t offset);

// Opens a file that disappears when it is closed. Returns -1 on failure.
int kl_open_scratch(const char *folder);

enum { KL_TEMPORARY_ROOM = PATH_MAX + 64 };

// A new file that takes another's place only when it is complete and on disk. If a killed process leaves it under a
// temporary name, the next replacement of that target removes it.
typedef struct kl_replacement {
    int file;
    bool named; // The file has the name in `temporary`.
    const char *path;
    char target[PATH_MAX], folder[PATH_MAX], temporary[KL_TEMPORARY_ROOM];
} kl_replacement;

// Whatever kl_begin_replacement returns, end with kl_end_replacement. It discards what was not committed.
keyless_status kl_begin_replacement(kl_replacement *replacement, const char *path, keyless_error *error);
keyless_status kl_commit_replacement(kl_replacement *replacement, keyless_error *error);
void kl_end_replacement(kl_replacement *replacement);

#endif
