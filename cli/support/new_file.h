/* A file that takes its name only when it is whole. Until then it has none, so that no kind of exit leaves it behind;
 * on a file system that cannot do that, it has a hidden one. These calls leave their error in errno.
 *
 * The library replaces its tables in much the same way, but that is not part of its public interface. */
#ifndef KEYLESS_CLI_NEW_FILE_H
#define KEYLESS_CLI_NEW_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct new_file {
    int descriptor;       /* -1 when closed */
    bool has_hidden_name; /* it is linked as `hidden` */
    char target[PATH_MAX], folder[PATH_MAX], hidden[PATH_MAX + 64];
} new_file;

/* `old` describes the regular file that `path` leads to, or is NULL if there is none. The new file gets its
 * permissions, and symbolic links to it are kept. Close the file even on failure. */
bool new_file_open(new_file *file, const char *path, const struct stat *old);

/* Flushes the file to disk, and then puts it in place all at once. */
bool new_file_commit(new_file *file);

/* Discards the file, unless it was committed. */
void new_file_close(new_file *file);

#endif
