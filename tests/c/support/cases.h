/* The table of cases, and the runner that checks each promise over it. */
#ifndef TESTS_CASES_H
#define TESTS_CASES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "keyless.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct test_case {
    keyless_options options;
    unsigned check_bits; /* what options.fp_rate must come to */
    bool leading;        /* see LEADING */
} test_case;

/* A promise runs over the cases that have all of its traits. */
enum {
    EVERY_CASE = 0,
    MAPS = 1 << 0,
    MPHFS = 1 << 1,
    CHECKED = 1 << 2, /* tables that can tell membership */
    INT_KEYS = 1 << 3,
    TEXT_KEYS = 1 << 4,
    LEADING = 1 << 5, /* for slow promises: a case for each method and key type, or under sanitizers each method */
    ONCE = 1 << 6,    /* a single case, for promises that depend on none */
    NOT_FILTERS = 1 << 7,
    MUTABLE = 1 << 8,
    IMMUTABLE = 1 << 9,
    BBHASH = 1 << 10,
    FEW_LEVELS = 1 << 11, /* a `bbhash` with many keys in its table of last resort */
    ANY_VALUES = 1 << 12, /* not `cascade`, whose generated records have 16 values */
    CLUSTERED = 1 << 13,  /* the methods that a cluster can build */
    FOR_SKEW = 1 << 14,   /* `entropy` and `cascade`, which have no LEADING case */
    SLOTS = 1 << 15,
    EACH_KEY_TYPE = 1 << 16, /* as ONCE, but for both key types */
    NOT_MPHFS = 1 << 17,
};

typedef struct promise {
    const char *name;
    CMUnitTestFunction check;
    unsigned traits;
} promise;

#define PROMISE(function, traits) {#function, function, traits}

/* The case that a promise is being checked for, from cmocka's state. */
const test_case *case_of(void **state);

/* Runs each promise over its cases, in an empty current folder of its own. The first argument of the program, if any,
 * is a pattern such as "*map-slots-int*" that selects tests by name. Returns the program's exit status. */
int check_promises(const promise *promises, size_t count, int argc, char **argv);

#endif
