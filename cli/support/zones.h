/* The names of time zones. */
#ifndef KEYLESS_CLI_ZONES_H
#define KEYLESS_CLI_ZONES_H

/* Whether it is UTC, an offset such as +05:30, or a zone in the system's database, which $TZDIR may locate. */
bool is_known_zone(const char *name);

#endif
