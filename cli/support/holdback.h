/* Output that waits for a decision. Past a few MiB it moves to a nameless scratch file. It starts as zeros. */
#ifndef KEYLESS_CLI_HOLDBACK_H
#define KEYLESS_CLI_HOLDBACK_H

#include <stdio.h>

#include "support/buffer.h"
#include "support/problem.h"

typedef struct holdback {
    FILE *older; /* or NULL */
    buffer newer;
} holdback;

bool holdback_add(holdback *held, keyless_bytes text, problem *why);

/* Writes it all to standard output. */
bool holdback_write(holdback *held, problem *why);

/* Leaves it empty, and ready for use. */
void holdback_clear(holdback *held);

#endif
