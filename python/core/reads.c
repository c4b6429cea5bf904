#include "reads.h"

#include "sequences.h"

#include <inttypes.h>

static void take_unwrapped(const reads_job *job, keyless_bytes read, size_t at, keyless_error *error) {
    char *letters = malloc(read.size);
    if (!letters) {
        *error = OUT_OF_MEMORY;
        return;
    }
    const keyless_bytes unwrapped = {letters, copy_letters(read, read.size, letters)};
    job->task(job->context, &unwrapped, at, 1, error);
    free(letters);
}

// The task gets each stretch of unwrapped reads in place, and a copy of each wrapped read.
static void take_block(const reads_job *job, const keyless_bytes *reads, size_t at, size_t count,
                       keyless_error *error) {
    size_t start = 0;
    for (size_t i = 0; !error->status && i < count; i++) {
        keyless_error foreign;
        const unsigned form = examine_sequence(reads[i], &foreign);
        if (form & SEQUENCE_FOREIGN && job->is_strict) {
            *error = foreign;
            const size_t used = strlen(error->message);
            (void)snprintf(error->message + used, sizeof error->message - used, " (position %" PRIu64 ")",
                           job->first_position + at + i);
        } else if (form & SEQUENCE_WRAPPED) {
            job->task(job->context, reads + start, at + start, i - start, error);
            if (!error->status) take_unwrapped(job, reads[i], at + i, error);
            start = i + 1;
        }
    }
    if (!error->status) job->task(job->context, reads + start, at + start, count - start, error);
}

// Each read stands for `weight` items, and belongs to the slice that holds the last of them.
static bool take_slice(void *context, size_t begin, size_t end) {
    reads_job *job = context;
    block room = {0};
    keyless_error error;
    error.status = KEYLESS_OK;
    const size_t last = end / job->weight;
    for (size_t at = begin / job->weight; !error.status && at < last; at += BLOCK) {
        const size_t count = least(BLOCK, last - at);
        const keyless_bytes *reads = read_block(job->reads, at, count, &room, &error);
        if (reads) take_block(job, reads, at, count, &error);
    }
    free_block(&room);
    return note_error(&job->failure, &error);
}

// The mean length of some evenly spaced reads. One that cannot be read fails later, in its turn.
static size_t sample_length(const item_run *reads) {
    enum { SAMPLES = 32 };
    const size_t samples = least(SAMPLES, reads->count);
    block room = {0};
    keyless_error ignored;
    size_t letters = 0;
    for (size_t i = 0; i < samples; i++) {
        const keyless_bytes *read = read_block(reads, i * reads->count / samples, 1, &room, &ignored);
        if (read) letters += read->size;
    }
    free_block(&room);
    return samples ? letters / samples : 0;
}

bool for_each_read(reads_job *job, table_guard *guard) {
    enum { LETTERS_PER_ITEM = 4 }; // This puts a few hundred short reads in a slice.
    job->weight = 1 + sample_length(job->reads) / LETTERS_PER_ITEM;
    if (run_slices(take_slice, job, job->reads->count * job->weight, job->threads, guard)) return true;
    raise_error(&job->failure.error);
    return false;
}
