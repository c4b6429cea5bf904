/* This file must not include string.h. Older releases of musl declare basename() there with no parameters, which in C23
 * conflicts with libgen.h. */
#include "support/folder.h"

#include <libgen.h>
#include <stdio.h>

const char *folder_of(const char *path, char folder[PATH_MAX]) {
    char copy[PATH_MAX];
    (void)snprintf(copy, sizeof copy, "%s", path);
    (void)snprintf(folder, PATH_MAX, "%s", dirname(copy));
    return folder;
}
