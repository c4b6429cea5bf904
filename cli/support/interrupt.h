/* Ctrl-C and SIGTERM as a request to stop, so that a command can tidy up before the signal ends it. */
#ifndef KEYLESS_CLI_INTERRUPT_H
#define KEYLESS_CLI_INTERRUPT_H

#include "support/problem.h"

/* Call it before any thread starts. A signal that the program was started to ignore stays ignored, and one that comes
 * twice ends the program at once. */
bool catch_interrupts(problem *why);

/* From now on, a signal also ends a system call that is waiting, with EINTR. */
void interrupt_waits(void);

bool was_interrupted(void);

/* Returns a descriptor that is readable once a signal has come, or -1 (which poll skips) if none is being caught. */
int interrupt_descriptor(void);

/* Writes a byte to a pipe, which ends every poll on its other end. A signal handler may call it. */
void wake_pollers(int pipe_end);

/* Dies of the signal that came, if one did, so that a shell stops its script too. */
void end_if_interrupted(void);

#endif
