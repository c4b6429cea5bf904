#include "input/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "support/interrupt.h"
#include "support/platform.h"
#include "support/spill_buffer.h"

static bool cannot_read(const stream *bytes, int error, problem *why) {
    return fail(why, "%s: cannot read: %s", bytes->name, strerror(error));
}

bool stream_init(stream *bytes, const char *path, problem *why) {
    bool standard = strcmp(path, "-") == 0;
    *bytes = (stream){.name = standard ? "standard input" : path, .is_standard_input = standard, .descriptor = -1};
    if (standard ? fstat(STDIN_FILENO, &bytes->status) : (stat(path, &bytes->status) || access(path, R_OK)))
        return cannot_read(bytes, errno, why);
    if (S_ISDIR(bytes->status.st_mode)) return fail(why, "%s: is a directory; name the files in it", bytes->name);
    if (standard && stream_is_repeatable(bytes)) bytes->origin = lseek(STDIN_FILENO, 0, SEEK_CUR);
    return true;
}

static void stream_close(stream *bytes) {
    if (bytes->descriptor >= 0 && !bytes->is_standard_input) close(bytes->descriptor);
    bytes->descriptor = -1;
}

void stream_free(stream *bytes) {
    stream_close(bytes);
    if (bytes->spilled) (void)fclose(bytes->spilled);
    bytes->spilled = NULL;
    buffer_free(&bytes->kept);
}

size_t stream_peek(const stream *bytes, char *out, size_t most) {
    int descriptor = bytes->is_standard_input ? STDIN_FILENO : open(bytes->name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return 0;
    ssize_t size = pread(descriptor, out, most, bytes->origin);
    if (!bytes->is_standard_input) close(descriptor);
    return size < 0 ? 0 : (size_t)size;
}

static bool has_changed(const struct stat *before, const struct stat *now) {
    const struct timespec old_time = modification_time(before), new_time = modification_time(now);
    return now->st_ino != before->st_ino || now->st_size != before->st_size || new_time.tv_sec != old_time.tv_sec ||
           new_time.tv_nsec != old_time.tv_nsec;
}

static bool rewind_file(stream *bytes, problem *why) {
    struct stat now;
    if (fstat(bytes->descriptor, &now) != 0 || lseek(bytes->descriptor, bytes->origin, SEEK_SET) < 0)
        return cannot_read(bytes, errno, why);
    if (bytes->was_started && has_changed(&bytes->status, &now))
        return fail(why, "%s: changed while it was being read; try again when it is complete", bytes->name);
    bytes->status = now;
    bytes->was_started = true;
    advise_sequential_reading(bytes->descriptor);
    return true;
}

bool stream_start(stream *bytes, bool keep, problem *why) {
    bytes->keep = keep && !stream_is_repeatable(bytes);
    bytes->replayed = 0;
    bytes->left = UINT64_MAX;
    if (bytes->descriptor >= 0 || bytes->is_spent) return true;
    /* A named pipe then waits for its writer in poll, which can be ended, and not in open. */
    int flags = O_RDONLY | O_CLOEXEC | (S_ISFIFO(bytes->status.st_mode) ? O_NONBLOCK : 0);
    bytes->descriptor = bytes->is_standard_input ? STDIN_FILENO : open(bytes->name, flags);
    if (bytes->descriptor < 0) return cannot_read(bytes, errno, why);
    return !stream_is_repeatable(bytes) || rewind_file(bytes, why);
}

bool stream_narrow(stream *bytes, uint64_t begin, uint64_t end, problem *why) {
    bytes->left = end - begin;
    return begin == 0 || lseek(bytes->descriptor, (off_t)begin, SEEK_CUR) >= 0 || cannot_read(bytes, errno, why);
}

void stream_stop(stream *bytes) {
    if (stream_is_repeatable(bytes) || bytes->is_spent) stream_close(bytes);
}

/* Reads as read(2) does, but waits in poll, which `cancel` can end and which also serves a non-blocking pipe. */
static ssize_t read_when_ready(const stream *bytes, char *out, size_t most, int cancel) {
    struct pollfd waits[] = {{.fd = bytes->descriptor, .events = POLLIN},
                             {.fd = cancel, .events = POLLIN},
                             {.fd = interrupt_descriptor(), .events = POLLIN}};
    if (!stream_is_repeatable(bytes) && poll(waits, sizeof waits / sizeof waits[0], -1) < 0) return -1;
    if (!waits[1].revents && !was_interrupted()) return read(bytes->descriptor, out, most);
    errno = ECANCELED;
    return -1;
}

static bool cannot_spill(const stream *bytes, problem *why) {
    return fail(why, "%s: cannot hold the start of %s there: %s; set TMPDIR to another folder", scratch_folder(),
                bytes->name, strerror(errno));
}

bool stream_spill(stream *bytes, problem *why) {
    const size_t size = bytes->kept.size;
    if (!bytes->spilled) bytes->spilled = open_scratch();
    if (!bytes->spilled || fwrite(bytes->kept.data, 1, size, bytes->spilled) != size || fflush(bytes->spilled) != 0)
        return cannot_spill(bytes, why);
    bytes->spilled_size += size;
    bytes->kept.size = 0;
    return true;
}

static bool replay_spilled(stream *bytes, buffer *out, size_t most, problem *why) {
    const ssize_t size = pread(fileno(bytes->spilled), buffer_reserve(out, most), most, (off_t)bytes->replayed);
    if (size <= 0) return cannot_spill(bytes, why);
    out->size += (size_t)size;
    bytes->replayed += (size_t)size;
    return true;
}

bool stream_read(stream *bytes, buffer *out, size_t most, int cancel, problem *why) {
    if (bytes->replayed < bytes->spilled_size) return replay_spilled(bytes, out, most, why);
    const size_t used = bytes->replayed - bytes->spilled_size, waiting = bytes->kept.size - used;
    if (waiting > 0) {
        size_t size = waiting < most ? waiting : most;
        buffer_append(out, bytes->kept.data + used, size);
        bytes->replayed += size;
        return true;
    }
    if (bytes->is_spent) return true;

    if (most > bytes->left) most = bytes->left;
    char *room = buffer_reserve(out, most);
    ssize_t size;
    while ((size = read_when_ready(bytes, room, most, cancel)) < 0)
        if (errno != EINTR && errno != EAGAIN) return cannot_read(bytes, errno, why);
    out->size += (size_t)size;
    bytes->left -= (size_t)size;
    bytes->is_spent = size == 0 && !stream_is_repeatable(bytes);
    if (bytes->keep) {
        buffer_append(&bytes->kept, room, (size_t)size);
        bytes->replayed += (size_t)size;
    }
    return true;
}

bool stream_read_all(stream *bytes, buffer *out, problem *why) {
    enum { STEP = 1 << 20 };
    if (!stream_start(bytes, false, why)) return false;
    size_t before;
    do {
        before = out->size;
        if (!stream_read(bytes, out, STEP, -1, why)) return false;
    } while (out->size > before);
    return true;
}
