/* Runs one piece of work again and again, with each of its calls going wrong in turn. */
#ifndef TESTS_TRIAL_H
#define TESTS_TRIAL_H

#include "injector.h"
#include "support/tables.h"

typedef struct trial {
    /* Makes a table in output->table, which the trial frees, or in the file output->path. */
    keyless_status (*work)(void *context, keyless_output *output, keyless_error *error);
    void *context;
    const keyless_table *expected; /* NULL if the work must fail with KEYLESS_ERROR_DUPLICATE */
    bool to_file;
    bool is_new_file; /* otherwise the output is a symbolic link to an older file */
    bool is_slow;     /* errors do not persist, and calls are sampled unless EVERY_FAULT is in the environment */
    fault_kind only;  /* default: every kind */
    unsigned lacks;
} trial;

/* Each run must give the expected bytes, or an error that fits the fault and leaves the old file as it was. It must
 * give back all that it took, and leave no other file. Uses the folder "output". */
void assert_survives_faults(trial subject);

void print_fault_counts(void);

#endif
