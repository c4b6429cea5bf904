#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <igzip_lib.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "support/bytes.h"
#include "support/interrupt.h"
#include "support/platform.h"
#include "support/same_file.h"

enum {
    GZIP_LEVEL = 1,      /* it packs reads tighter than `gzip -1`, and ISA-L's higher levels gain next to nothing */
    GZIP_WRAPPING = 512, /* more than a member's header and trailer, and the slack that ISA-L's writes need */
};

typedef struct gzip_packer {
    struct isal_zstream state;
    _Alignas(max_align_t) uint8_t scratch[ISAL_DEF_LVL1_DEFAULT];
} gzip_packer;

static bool append_gzip_member(keyless_bytes text, buffer *out) {
    gzip_packer *packer = malloc(sizeof *packer);
    if (!packer) return false;
    struct isal_zstream *state = &packer->state;
    isal_deflate_stateless_init(state);
    state->level = GZIP_LEVEL;
    state->level_buf = packer->scratch;
    state->level_buf_size = sizeof packer->scratch;
    state->gzip_flag = IGZIP_GZIP;
    state->end_of_stream = 1;
    state->next_in = (uint8_t *)text.data;
    state->avail_in = (uint32_t)text.size;
    /* Text that does not shrink is stored, at five bytes more for each block of up to 64 KiB. */
    state->avail_out = (uint32_t)(text.size + text.size / 1024 + GZIP_WRAPPING);
    state->next_out = buffer_reserve(out, state->avail_out);
    const bool is_whole = isal_deflate_stateless(state) == COMP_OK;
    out->size += state->total_out;
    free(packer);
    return is_whole;
}

static bool append_zstd_frame(keyless_bytes text, buffer *out) {
    ZSTD_CCtx *state = ZSTD_createCCtx();
    if (!state) return false;
    (void)ZSTD_CCtx_setParameter(state, ZSTD_c_checksumFlag, 1);
    const size_t room = ZSTD_compressBound(text.size);
    const size_t size = ZSTD_compress2(state, buffer_reserve(out, room), room, text.data, text.size);
    (void)ZSTD_freeCCtx(state);
    if (ZSTD_isError(size)) return false;
    out->size += size;
    return true;
}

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

bool output_encode(const output_stream *out, keyless_bytes *text, buffer *storage, problem *why) {
    if (out->method == COMPRESSION_NONE || (text->size == 0 && !out->needs_empty_block)) return true;
    storage->size = 0;
    if (!(out->method == COMPRESSION_GZIP ? append_gzip_member : append_zstd_frame)(*text, storage))
        return fail(why, "%s: cannot compress: out of memory; free some, or use fewer --threads", out->path);
    *text = bytes_in(storage);
    return true;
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
    enum { WRITEBACK_BYTES = 8 << 20 };
    out->bytes_since_writeback += encoded.size;
    if (out->type == OUTPUT_FILE && out->bytes_since_writeback >= WRITEBACK_BYTES) {
        start_writeback(out->descriptor);
        out->bytes_since_writeback = 0;
    }
    return true;
}

bool output_print(output_stream *out, keyless_bytes text, problem *why) {
    buffer storage = {0};
    const bool is_written = output_encode(out, &text, &storage, why) && output_write(out, text, why);
    buffer_free(&storage);
    return is_written;
}

bool output_commit(output_stream *out, problem *why) {
    out->needs_empty_block = !out->has_blocks; /* a file of no bytes is not valid gzip or zstd */
    if (!output_print(out, bytes_of(""), why)) return false;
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
