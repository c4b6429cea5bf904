#include "support/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static atomic_int caught;
static int wake_up[2] = {-1, -1}; /* a pipe */

void wake_pollers(int pipe_end) {
    const ssize_t written = write(pipe_end, "", 1);
    (void)written;
}

static void note_signal(int number) {
    int saved = errno;
    caught = number;
    wake_pollers(wake_up[1]);
    errno = saved;
}

static void catch_signal(int number, int flags) {
    struct sigaction before, action = {.sa_handler = note_signal, .sa_flags = flags | (int)SA_RESETHAND};
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN) (void)sigaction(number, &action, NULL);
}

bool catch_interrupts(problem *why) {
    if (wake_up[0] < 0 && pipe(wake_up) != 0) return fail(why, "cannot start: %s", strerror(errno));
    catch_signal(SIGINT, SA_RESTART);
    catch_signal(SIGTERM, SA_RESTART);
    return true;
}

void interrupt_waits(void) {
    if (wake_up[0] < 0 || caught) return;
    catch_signal(SIGINT, 0);
    catch_signal(SIGTERM, 0);
}

bool was_interrupted(void) { return caught != 0; }

int interrupt_descriptor(void) { return wake_up[0]; }

void end_if_interrupted(void) {
    if (caught) (void)raise(caught);
}
