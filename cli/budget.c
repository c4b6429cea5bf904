#include "budget.h"

#include "input/decoder.h"
#include "support/platform.h"

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    LEAST_CAP = 32 * MIB,     /* leaves the library more than the 16 MiB that it needs */
    PROGRAM_BYTES = 4 * MIB,  /* code, the C library, and gaps in the heap */
    THREAD_BYTES = 256 * KIB, /* the part of a stack that gets used */
    CHUNK_BYTES = 2560 * KIB, /* the arrays for a chunk of the shortest records, and its reader's stack */
    PATH_BYTES = 256,         /* an input's name among the arguments */
    /* The most that each of these may take is the cap divided by: */
    THREADS_DIVISOR = 16,
    READERS_DIVISOR = 6,
    WINDOW_DIVISOR = 16,
    LINE_DIVISOR = 64,
    SAMPLE_DIVISOR = 32,
};

static uint64_t smaller(uint64_t left, uint64_t right) { return left < right ? left : right; }
static uint64_t larger(uint64_t left, uint64_t right) { return left > right ? left : right; }

/* Limits zstd's window, and returns the memory for decoding. One input is decoded at a time. */
static uint64_t limit_decoding(input_set *set, uint64_t cap) {
    unsigned *bits = &set->options.window_bits;
    while ((uint64_t)1 << *bits > cap / WINDOW_DIVISOR) --*bits;
    for (size_t i = 0; i < set->count; i++)
        if (may_be_packed(&set->inputs[i].stream)) return DECODER_BYTES + UNPACKER_BYTES + ((uint64_t)1 << *bits);
    return DECODER_BYTES;
}

bool share_memory(keyless_options *options, input_set *set, problem *why) {
    const uint64_t cap = options->memory ? options->memory : larger(keyless_available_memory() / 2, LEAST_CAP);
    if (cap < LEAST_CAP) return fail(why, "--memory is too small; a build needs at least %dM", LEAST_CAP / MIB);
    limit_runtime_memory();

    input_options *reading = &set->options;
    reading->threads = (unsigned)smaller(reading->threads, cap / THREADS_DIVISOR / THREAD_BYTES);
    reading->longest_record = smaller(reading->longest_record, cap / LINE_DIVISOR);
    /* A record, its unquoted fields and its joined key. */
    const uint64_t reader_bytes = CHUNK_BYTES + 3 * (uint64_t)reading->longest_record;
    reading->readers = (unsigned)larger(smaller(reading->threads, cap / READERS_DIVISOR / reader_bytes), 1);
    uint64_t own = PROGRAM_BYTES + (uint64_t)reading->threads * THREAD_BYTES + reading->readers * reader_bytes +
                   set->count * (sizeof(input) + PATH_BYTES) + limit_decoding(set, cap);
    if (!input_set_is_repeatable(set)) { /* what is sampled from a pipe has to be kept */
        reading->sample_bytes = cap / SAMPLE_DIVISOR;
        own += reading->sample_bytes + reading->longest_record;
    }
    if (own >= cap) return fail(why, "--memory is too small for %zu inputs; raise it, or pipe them in", set->count);
    options->memory = cap - own;
    return true;
}
