/* Linked into a copy of the program. It takes a plan from FAULT="KIND NTH PERSISTS LACKS LOG", and ends the log with
 * what the program still holds. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "injector.h"
#include "support/interrupt.h"

/* zstd allocates out of the linker's reach. */
WRAP(ZSTD_DCtx *, ZSTD_createDCtx, void) { return is_out_of_memory() ? NULL : real_ZSTD_createDCtx(); }

WRAP(ZSTD_CCtx *, ZSTD_createCCtx, void) { return is_out_of_memory() ? NULL : real_ZSTD_createCCtx(); }

static fault_plan plan;

__attribute__((constructor)) static void read_plan(void) {
    char *text = getenv("FAULT");
    if (!text) return;
    while (strncmp(text, fault_names[plan.kind], strlen(fault_names[plan.kind])) != 0)
        if (++plan.kind == FAULT_KINDS) abort();
    plan.nth = strtol(text + strlen(fault_names[plan.kind]), &text, 10);
    plan.persists = strtol(text, &text, 10);
    plan.lacks = (unsigned)strtol(text, &text, 10);
    plan.log = (int)strtol(text, &text, 10);
    inject(plan);
}

__attribute__((destructor)) static void log_holdings(void) {
    holdings held = current_holdings();
    held.descriptors -= interrupt_descriptor() >= 0 ? 2 : 0; /* the pipe stays open, since a signal may yet come */
    if (plan.log) dprintf(plan.log, "holds %ld %ld %ld %ld\n", held.blocks, held.pages, held.descriptors, held.threads);
    inject((fault_plan){0}); /* gcov writes its counts after this, through the same calls */
}
