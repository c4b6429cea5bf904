#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

void reserve_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
}

static bool cannot_write(problem *why) { return fail(why, "cannot write to standard output: %s", strerror(errno)); }

bool write_bytes(keyless_bytes text, problem *why) {
    for (size_t done = 0; done < text.size;) {
        ssize_t size = write(STDOUT_FILENO, (const char *)text.data + done, text.size - done);
        if (size >= 0)
            done += (size_t)size;
        else if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return cannot_write(why);
    }
    return true;
}

bool write_output(buffer *text, problem *why) {
    keyless_bytes whole = {text->data, text->size};
    text->size = 0;
    return write_bytes(whole, why);
}

bool flush_output(problem *why) { return (fflush(stdout) == 0 && !ferror(stdout)) || cannot_write(why); }
