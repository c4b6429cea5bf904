/* Dates and times to and from ISO 8601, in the Gregorian calendar. A year outside 0 to 9999 has a sign. */
#ifndef KEYLESS_CLI_TIMES_H
#define KEYLESS_CLI_TIMES_H

#include "support/numbers.h"

/* A date, and a time of day that has been moved to UTC if it had an offset. */
typedef struct moment {
    int64_t days;    /* since 1970-01-01 */
    int64_t seconds; /* since that day began; an offset may take them outside it */
    uint32_t nanoseconds;
    bool has_offset;
} moment;

/* Takes a date, with or without a time after a T or a space. */
parse_result parse_moment(keyless_bytes text, moment *found);

/* Counts the units of 10^-scale seconds since 1970. */
parse_result count_ticks(moment time, unsigned scale, int64_t *ticks);

/* Each may write to all of NUMBER_ROOM bytes, and returns the end. A fraction has 0, 3, 6 or 9 digits, as it needs. */
char *print_date(char *out, int64_t days);
char *print_timestamp(char *out, int64_t ticks, unsigned scale);

#endif
