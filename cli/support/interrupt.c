#include "support/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>

static atomic_int caught;
static int wake_up = -1;

static void note_signal(int number) {
    int saved = errno;
    caught = number;
    (void)eventfd_write(wake_up, 1);
    errno = saved;
}

static void catch_signal(int number) {
    struct sigaction before, action = {.sa_handler = note_signal, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN) (void)sigaction(number, &action, NULL);
}

bool catch_interrupts(problem *why) {
    wake_up = eventfd(0, EFD_CLOEXEC);
    if (wake_up < 0) return fail(why, "cannot start: %s", strerror(errno));
    catch_signal(SIGINT);
    catch_signal(SIGTERM);
    return true;
}

bool was_interrupted(void) { return caught != 0; }

int interrupt_descriptor(void) { return wake_up; }

void end_if_interrupted(void) {
    if (caught) (void)raise(caught);
}
