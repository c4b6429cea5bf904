/* What a contender gives to the program for large builds, whose keys are generated and never all in memory.
 * peers/offline/src/lib.rs mirrors this. A failure ends the process. */
#ifndef SCALE_CONTENDER_H
#define SCALE_CONTENDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct scale_settings {
    uint64_t count;
    uint64_t stride; /* key number i is i * stride; it is odd, so the keys are distinct */
    size_t threads;
    /* For keyless only: */
    const char *method; /* or NULL */
    uint64_t memory;
    bool no_spill;
    const char *output; /* a file to keep the table in, or NULL */
} scale_settings;

typedef struct scale_table {
    const void *handle; /* it lasts until the process ends */
    uint64_t size_bytes;
    uint64_t checksum; /* 0 for a table with no file */
} scale_table;

extern const bool scale_takes_keyless_options;

/* Only this is timed. The result is for scale_open. */
void *scale_build(const scale_settings *settings);
scale_table scale_open(void *built, const scale_settings *settings);

/* Called from several threads at once. */
void scale_look_up(const void *handle, const uint64_t *keys, size_t count, uint64_t *answers);

#endif
