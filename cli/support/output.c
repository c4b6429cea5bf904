#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "support/bytes.h"
#include "support/interrupt.h"
#include "support/lock.h"

bool cannot_write(const char *path, problem *why) {
    if (!path) return fail(why, "cannot write to standard output: %s", strerror(errno));
    return fail(why, "%s: cannot write: %s", path, strerror(errno));
}

static bool choose_compression(output_stream *out, problem *why) {
    static const char *const NOT_WRITTEN[] = {".bgz", ".bz2", ".lz4", ".xz", ".zip"};
    for (size_t i = 0; i < sizeof NOT_WRITTEN / sizeof NOT_WRITTEN[0]; i++)
        if (has_extension(out->path, NOT_WRITTEN[i]))
            return fail(why,
                        "%s: keyless does not write %s; name a .gz or .zst file, or pipe the output to a compressor",
                        out->path, NOT_WRITTEN[i]);
    if (has_extension(out->path, ".gz")) out->method = COMPRESSION_GZIP;
    if (has_extension(out->path, ".zst")) out->method = COMPRESSION_ZSTD;
    return true;
}

/* Interrupts are caught so that a file with a hidden name is removed. */
static bool open_file(output_stream *out, const struct stat *old, problem *why) {
    if (old && access(out->path, W_OK) != 0) return cannot_write(out->path, why);
    if (!catch_interrupts(why)) return false;
    out->type = OUTPUT_FILE;
    if (!new_file_open(&out->file, out->path, old)) return cannot_write(out->path, why);
    out->descriptor = out->file.descriptor;
    return true;
}

static bool is_standard_output(const struct stat *file) {
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(file, &standard);
}

bool output_open(output_stream *out, const char *path, problem *why) {
    *out = (output_stream){.type = OUTPUT_STANDARD, .descriptor = STDOUT_FILENO};
    if (names_standard_output(path)) return true;
    out->path = path;
    if (!choose_compression(out, why)) return false;
    struct stat old;
    if (stat(path, &old) != 0) return errno == ENOENT ? open_file(out, NULL, why) : cannot_write(path, why);
    /* Replacing the file behind /dev/stdout would lose what the shell has written to it. */
    if (is_standard_output(&old)) return true;
    if (S_ISREG(old.st_mode)) return open_file(out, &old, why);
    out->type = OUTPUT_DIRECT;
    out->descriptor = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return out->descriptor >= 0 || cannot_write(path, why);
}

static bool compress_into(const output_stream *out, keyless_bytes *text, buffer *storage, problem *why) {
    storage->size = 0;
    if (!compress_block(out->method, *text, storage))
        return fail(why, "%s: cannot compress: out of memory; free some, or use fewer --threads", out->path);
    *text = bytes_in(storage);
    return true;
}

bool output_encode(const output_stream *out, keyless_bytes *text, buffer *storage, problem *why) {
    return out->method == COMPRESSION_NONE || text->size == 0 || compress_into(out, text, storage, why);
}

bool output_write(output_stream *out, keyless_bytes encoded, problem *why) {
    out->has_blocks |= encoded.size > 0;
    for (size_t done = 0; done < encoded.size;) {
        ssize_t size = write(out->descriptor, (const char *)encoded.data + done, encoded.size - done);
        if (size >= 0)
            done += (size_t)size;
        else if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = out->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return cannot_write(out->path, why);
    }
    return true;
}

bool output_print(output_stream *out, keyless_bytes text, problem *why) {
    buffer storage = {0};
    const bool is_written = output_encode(out, &text, &storage, why) && output_write(out, text, why);
    buffer_free(&storage);
    return is_written;
}

/* A file of no bytes is not valid gzip or zstd. */
static bool write_empty_block(output_stream *out, problem *why) {
    keyless_bytes text = bytes_of("");
    buffer storage = {0};
    const bool is_written = compress_into(out, &text, &storage, why) && output_write(out, text, why);
    buffer_free(&storage);
    return is_written;
}

bool output_commit(output_stream *out, problem *why) {
    if (out->method != COMPRESSION_NONE && !out->has_blocks && !write_empty_block(out, why)) return false;
    if (out->type != OUTPUT_FILE) return true;
    /* Ctrl-C also stops the program that feeds this one, and that looks like the end of the input. */
    if (was_interrupted()) return fail(why, "%s: was not written, because of an interrupt", out->path);
    return new_file_commit(&out->file) || cannot_write(out->path, why);
}

void output_close(output_stream *out) {
    if (out->type == OUTPUT_FILE) new_file_close(&out->file);
    if (out->type == OUTPUT_DIRECT && out->descriptor >= 0) close(out->descriptor);
    out->descriptor = -1;
}

void reserve_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
}

bool flush_output(problem *why) { return (fflush(stdout) == 0 && !ferror(stdout)) || cannot_write(NULL, why); }
