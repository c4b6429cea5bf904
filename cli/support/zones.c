#include "support/zones.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_offset(const char *name) {
    return fnmatch("[-+][01][0-9]:[0-5][0-9]", name, 0) == 0 || fnmatch("[-+]2[0-3]:[0-5][0-9]", name, 0) == 0;
}

/* A zone's name starts with a capital, unlike the database's other entries, and its file is in the format of RFC 8536.
 */
static bool is_in_database(const char *name) {
    if (*name < 'A' || *name > 'Z' || strchr(name, '.') || strstr(name, "//")) return false;
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX], magic[sizeof "TZif"] = "";
    (void)snprintf(path, sizeof path, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    const bool is_read = fread(magic, sizeof magic - 1, 1, file) == 1;
    (void)fclose(file);
    return is_read && strcmp(magic, "TZif") == 0;
}

bool is_known_zone(const char *name) { return strcmp(name, "UTC") == 0 || is_offset(name) || is_in_database(name); }
