#include "budget.h"

#include "input/decoder.h"
#include "input/read_ahead.h"
#include "support/platform.h"

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    LEAST_CAP = 32 * MIB,     /* leaves the library more than the 16 MiB that it needs */
    PROGRAM_BYTES = 4 * MIB,  /* code, the C library, and gaps in the heap */
    THREAD_BYTES = 256 * KIB, /* the part of a stack that gets used */
    CHUNK_BYTES = 2560 * KIB, /* the arrays for a chunk of the shortest records, and its reader's stack */
    PATH_BYTES = 256,         /* an input's name among the arguments */
    MOST_WINDOWS = 3,         /* zstd files that are read side by side, since each may need the largest window */
    /* The most that each of these may take is the cap divided by: */
    THREADS_DIVISOR = 16,
    READERS_DIVISOR = 6,
    WINDOW_DIVISOR = 16,
    DECODERS_DIVISOR = 32,
    AHEAD_DIVISOR = 16,
    LINE_DIVISOR = 64,
    SAMPLE_DIVISOR = 32,
};

static uint64_t smaller(uint64_t left, uint64_t right) { return left < right ? left : right; }
static uint64_t larger(uint64_t left, uint64_t right) { return left > right ? left : right; }

/* Limits the files that are decoded at once, zstd's window and reading ahead, and returns the memory for all that. */
static uint64_t limit_decoding(input_set *set, uint64_t cap) {
    input_options *reading = &set->options;
    size_t packed = 0;
    bool has_zstd = false;
    for (size_t i = 0; i < set->count; i++) {
        packed += may_be_packed(&set->inputs[i].stream);
        has_zstd = has_zstd || starts_as_zstd(&set->inputs[i].stream);
    }
    const uint64_t decoder_bytes = DECODER_BYTES + UNPACKER_BYTES;
    uint64_t decoders = smaller(smaller(packed, reading->readers), cap / DECODERS_DIVISOR / decoder_bytes);
    if (has_zstd) decoders = smaller(decoders, MOST_WINDOWS);
    if (decoders == 0 || !input_set_is_repeatable(set)) decoders = 1;
    reading->decoders = (unsigned)decoders;

    /* A zstd frame may follow gzip data in one file. That is rare, so gzip files share the room for one window. */
    const uint64_t window_room = cap / WINDOW_DIVISOR / (has_zstd ? 1 : decoders);
    while ((uint64_t)1 << reading->window_bits > window_room) reading->window_bits--;
    const uint64_t ahead_bytes = smaller(reading->ahead_bytes, cap / AHEAD_DIVISOR);
    reading->ahead_bytes = packed && read_ahead_is_useful(reading->readers, ahead_bytes) ? ahead_bytes : 0;
    if (!packed) return DECODER_BYTES;
    return decoders * (decoder_bytes + ((uint64_t)1 << reading->window_bits)) + reading->ahead_bytes;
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
