#ifndef KEYLESS_CLI_FOLDER_H
#define KEYLESS_CLI_FOLDER_H

#include <limits.h>

/* Writes the name of the folder that holds this path, which is "." for a bare name, and returns `folder`. */
const char *folder_of(const char *path, char folder[PATH_MAX]);

#endif
