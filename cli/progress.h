/* A build's progress callback: it draws a bar if standard error is a terminal, and cancels after an interrupt. */
#ifndef KEYLESS_CLI_PROGRESS_H
#define KEYLESS_CLI_PROGRESS_H

#include <keyless.h>

typedef struct progress_bar {
    bool is_shown;
    char phase[64];
    double phase_start, next_drawing;
    uint64_t done;
    int columns_drawn;
} progress_bar;

double seconds_now(void);

progress_bar progress_start(bool quiet);

/* Its context is a progress_bar. */
keyless_progress report_progress;

void progress_erase(const progress_bar *bar);

#endif
