#include "records/blob.h"

#include "os/file.h"

#include <sys/mman.h>
#include <unistd.h>

kl_blob kl_side_blob(kl_job *job) { return (kl_blob){.job = job, .share = kl_side_budget(&job->options), .file = -1}; }
kl_blob kl_result_in_memory(kl_job *job) { return (kl_blob){.job = job, .is_result = true, .file = -1}; }

kl_blob kl_result_in_file(kl_job *job, int file, const char *path) {
    return (kl_blob){.job = job, .is_result = true, .file = file, .path = path};
}

static void release_bytes(kl_blob *blob) {
    if (blob->is_result)
        kl_release(blob->bytes, blob->capacity);
    else
        kl_job_release(blob->job, blob->bytes, blob->capacity);
    blob->bytes = NULL;
    blob->capacity = 0;
}

void kl_blob_free(kl_blob *blob) {
    release_bytes(blob);
    if (blob->file >= 0 && !blob->path) close(blob->file);
    blob->file = -1;
    blob->size = 0;
}

static bool fail_file(const kl_blob *blob) {
    if (!blob->path) return kl_fail_scratch(blob->job);
    keyless_error error;
    kl_system_error(&error, "cannot write %s", blob->path);
    return kl_fail_with(blob->job, &error);
}

bool kl_blob_clear(kl_blob *blob) {
    release_bytes(blob);
    blob->size = 0;
    return blob->file < 0 || ftruncate(blob->file, 0) == 0 || fail_file(blob);
}

static bool move_to_scratch(kl_blob *blob) {
    blob->file = kl_open_scratch(blob->job->scratch_folder);
    if (blob->file < 0 || !kl_write_at(blob->file, blob->bytes, blob->size, 0)) return fail_file(blob);
    release_bytes(blob);
    return true;
}

bool kl_blob_expect(kl_blob *blob, uint64_t more) {
    if (blob->file >= 0 || (blob->bytes && blob->size + more <= blob->capacity)) return true;
    const uint64_t capacity = kl_max(blob->size + more, blob->capacity + blob->capacity / 2 + 256);
    if (!blob->is_result && capacity > blob->share) return move_to_scratch(blob);
    uint8_t *bytes = blob->is_result ? kl_allocate(capacity) : kl_job_allocate(blob->job, capacity);
    if (!bytes) return kl_fail_too_large(blob->job, KEYLESS_ERROR_MEMORY, "out of memory");
    if (blob->bytes) memcpy(bytes, blob->bytes, blob->size);
    if (!kl_comes_zeroed(capacity)) memset(bytes + blob->size, 0, capacity - blob->size);
    release_bytes(blob);
    blob->bytes = bytes;
    blob->capacity = capacity;
    return true;
}

static bool grow(kl_blob *blob, uint64_t size) {
    if (!kl_blob_expect(blob, size - blob->size)) return false;
    blob->size = size;
    return blob->file < 0 || ftruncate(blob->file, (off_t)size) == 0 || fail_file(blob);
}

bool kl_blob_align(kl_blob *blob, size_t alignment) { return grow(blob, kl_round_up(blob->size, alignment)); }

bool kl_blob_extend(kl_blob *blob, uint64_t size, uint64_t *at) {
    *at = kl_round_up(blob->size, KL_CACHE_LINE);
    return grow(blob, *at + size);
}

bool kl_blob_append(kl_blob *blob, const void *data, size_t size) {
    if (!kl_blob_expect(blob, size)) return false;
    blob->size += size;
    return kl_blob_write(blob, blob->size - size, data, size);
}

bool kl_blob_write(kl_blob *blob, uint64_t at, const void *data, size_t size) {
    if (blob->file >= 0) return kl_write_at(blob->file, data, size, at) || fail_file(blob);
    if (size) memcpy(blob->bytes + at, data, size);
    return true;
}

bool kl_blob_read(const kl_blob *blob, uint64_t at, void *data, size_t size) {
    if (blob->file >= 0) return kl_read_at(blob->file, data, size, at) || fail_file(blob);
    if (size) memcpy(data, blob->bytes + at, size);
    return true;
}

const uint8_t *kl_map_blob(const kl_blob *blob) {
    if (blob->file < 0) return blob->bytes;
    const uint8_t *bytes = mmap(NULL, blob->size, PROT_READ, MAP_SHARED, blob->file, 0);
    return bytes != MAP_FAILED || fail_file(blob) ? bytes : NULL;
}

void kl_unmap_blob(const kl_blob *blob, const uint8_t *bytes) {
    if (bytes && blob->file >= 0) munmap((void *)bytes, blob->size);
}

bool kl_blob_flush(const kl_blob *blob) {
    const uint64_t step = 16 * KL_MIB;
    for (uint64_t at = 0; at + step < blob->size; at += step) {
        if (!kl_flush_range(blob->file, at, step)) return fail_file(blob);
        if (!kl_advance(blob->job, 0)) return false;
    }
    return true;
}

void kl_open_window(kl_window *window, kl_blob *blob, uint64_t begin, uint64_t size, bool writes) {
    window->blob = blob;
    window->begin = begin;
    window->size = size;
    window->from = window->buffered = 0;
    window->writes = writes;
}

bool kl_close_window(kl_window *window) {
    return !window->writes || !window->buffered ||
           kl_blob_write(window->blob, window->begin + window->from, window->buffer, window->buffered);
}

uint8_t *kl_window_at(kl_window *window, uint64_t at, size_t size) {
    if (window->blob->file < 0) return window->blob->bytes + window->begin + at;
    if (kl_min(at + size, window->size) > window->from + window->buffered) {
        if (!kl_close_window(window)) return NULL;
        window->from = at;
        window->buffered = kl_min(sizeof window->buffer, window->size - at);
        if (!kl_blob_read(window->blob, window->begin + at, window->buffer, window->buffered)) return NULL;
    }
    return window->buffer + (at - window->from);
}
