// A growing array of bytes, in memory or in a file. The table being built is one, and so are the lists on the side.
#ifndef KL_RECORDS_BLOB_H
#define KL_RECORDS_BLOB_H

#include "records/job.h"

typedef struct kl_blob {
    kl_job *job;
    uint8_t *bytes;
    uint64_t size, capacity;
    uint64_t share;   // of the budget, past which it moves to scratch
    bool is_result;   // the table itself, which is outside the budget and never moves to scratch
    int file;         // -1 while in memory
    const char *path; // set when the file is the output
} kl_blob;

kl_blob kl_side_blob(kl_job *job); // with kl_side_budget
kl_blob kl_result_in_memory(kl_job *job);
kl_blob kl_result_in_file(kl_job *job, int file, const char *path);
void kl_blob_free(kl_blob *blob);

// Calls that change the size need the blob to themselves. Reads, and writes to different ranges, may run together.
bool kl_blob_clear(kl_blob *blob);
bool kl_blob_expect(kl_blob *blob, uint64_t more); // makes room at once, to save copying later
bool kl_blob_align(kl_blob *blob, size_t alignment);
bool kl_blob_extend(kl_blob *blob, uint64_t size, uint64_t *at); // by zeros, from a multiple of 64
bool kl_blob_append(kl_blob *blob, const void *data, size_t size);
bool kl_blob_write(kl_blob *blob, uint64_t at, const void *data, size_t size);
bool kl_blob_read(const kl_blob *blob, uint64_t at, void *data, size_t size);

// The blob's bytes, to read until it next changes. NULL on failure, which kl_unmap_blob accepts.
const uint8_t *kl_map_blob(const kl_blob *blob);
void kl_unmap_blob(const kl_blob *blob, const uint8_t *bytes);

// Writes a large file to disk in steps, between which the build may be cancelled.
bool kl_blob_flush(const kl_blob *blob);

// Ascending access to a range of a blob, whose size must not change meanwhile.
typedef struct kl_window {
    kl_blob *blob;
    uint64_t begin, size;    // the range
    uint64_t from, buffered; // what the buffer holds of it
    bool writes;
    uint8_t buffer[1 << 14];
} kl_window;

void kl_open_window(kl_window *window, kl_blob *blob, uint64_t begin, uint64_t size, bool writes);
bool kl_close_window(kl_window *window);

// The `size` bytes at `at` in the range, or those up to its end. NULL on failure.
uint8_t *kl_window_at(kl_window *window, uint64_t at, size_t size);

#endif
