#include "input/reader.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/chunker.h"
#include "input/convert.h"
#include "input/read_ahead.h"
#include "support/interrupt.h"
#include "support/threads.h"

static const uint64_t NO_FAILURE = UINT64_MAX;

/* Lets chunks through one at a time, in order. Each thread sleeps on its own condition, so a pass wakes only the next:
 * the chunks that have yet to pass are consecutive, and each thread holds one at most. */
typedef struct turnstile {
    pthread_mutex_t lock;
    pthread_cond_t reached[MOST_THREADS];
    uint64_t sequence;
} turnstile;

/* A lane reads one input at a time, and then takes the next that no lane has. Its threads take turns at its chunker. */
typedef struct lane {
    pthread_mutex_t lock;
    chunker chunker;
    uint64_t chunks_taken;
} lane;

typedef struct reader {
    const consumer *target;
    const input_set *set;
    lane *lanes;
    size_t lane_count;
    _Atomic size_t threads_started;
    pthread_mutex_t input_lock;
    size_t next_input;
    turnstile numbering, consuming;
    uint64_t rows;                   /* belongs to whoever has the turn in `numbering` */
    uint64_t sampled, sampled_bytes; /* counted only when there is one thread */
    pthread_mutex_t failure_lock;
    _Atomic uint64_t first_failed; /* a chunk's sequence number */
    int cancel;                    /* the writing end of the pipe that the chunker polls */
    problem *why;
} reader;

static void turnstile_init(turnstile *gate) {
    pthread_mutex_init(&gate->lock, NULL);
    for (size_t i = 0; i < MOST_THREADS; i++) pthread_cond_init(&gate->reached[i], NULL);
}

static void turnstile_destroy(turnstile *gate) {
    pthread_mutex_destroy(&gate->lock);
    for (size_t i = 0; i < MOST_THREADS; i++) pthread_cond_destroy(&gate->reached[i]);
}

static void turnstile_wait(turnstile *gate, uint64_t sequence) {
    pthread_mutex_lock(&gate->lock);
    while (gate->sequence != sequence) pthread_cond_wait(&gate->reached[sequence % MOST_THREADS], &gate->lock);
    pthread_mutex_unlock(&gate->lock);
}

static void turnstile_pass(turnstile *gate) {
    pthread_mutex_lock(&gate->lock);
    pthread_cond_signal(&gate->reached[++gate->sequence % MOST_THREADS]);
    pthread_mutex_unlock(&gate->lock);
}

bool await_turn(task *work) {
    turnstile_wait(&work->reader->consuming, work->sequence);
    return work->reader->first_failed >= work->sequence;
}

static void record_failure(const task *work, const problem *why) {
    reader *shared = work->reader;
    pthread_mutex_lock(&shared->failure_lock);
    if (work->sequence < shared->first_failed) {
        shared->first_failed = work->sequence;
        *shared->why = *why;
    }
    pthread_mutex_unlock(&shared->failure_lock);
    wake_pollers(shared->cancel); /* frees a thread that waits on an idle pipe */
}

static bool has_whole_sample(const reader *shared) {
    uint64_t sample = shared->target->sample;
    return sample > 0 && (shared->sampled >= sample || shared->sampled_bytes >= shared->set->options.sample_bytes);
}

/* Chunks are numbered in the order of the input. With one lane there are no gaps, which the turnstiles rely on. */
static chunk_result cut_chunk(lane *from, task *work, problem *why) {
    reader *shared = work->reader;
    work->sequence = place_of(shared->lane_count > 1 ? from->chunker.input_number : 0, from->chunks_taken++);
    if (shared->first_failed < work->sequence || has_whole_sample(shared)) return CHUNK_NONE_LEFT;
    const chunk_result result = chunker_next(&from->chunker, &work->chunk, why);
    if (result == CHUNK_FAILED) record_failure(work, why);
    return result;
}

/* Inputs are started one at a time, so that the notes about their headers come in order. */
static chunk_result cut_first_chunk(lane *from, task *work, problem *why) {
    reader *shared = work->reader;
    pthread_mutex_lock(&shared->input_lock);
    from->chunker.input_number = shared->next_input;
    if (shared->next_input < shared->set->count) shared->next_input++;
    const chunk_result result = cut_chunk(from, work, why);
    pthread_mutex_unlock(&shared->input_lock);
    return result;
}

static bool take_chunk(lane *from, task *work, problem *why) {
    bool has_lock = false;
    do has_lock = pthread_mutex_trylock(&from->lock) == 0;
    while (!has_lock && read_ahead_help(from->chunker.ahead));
    if (!has_lock) pthread_mutex_lock(&from->lock);
    const chunk_result result = (from->chunker.is_reading ? cut_chunk : cut_first_chunk)(from, work, why);
    pthread_mutex_unlock(&from->lock);
    return result == CHUNK_READY;
}

static void number_rows(task *work) {
    reader *shared = work->reader;
    const records found = work->chunk.records;
    turnstile_wait(&shared->numbering, work->sequence);
    uint64_t first = shared->rows;
    shared->rows += found.count;
    turnstile_pass(&shared->numbering);
    for (size_t i = 0; i < found.count; i++) found.value_numbers[i] = first + i;
}

/* A chunk that fails still passes both turnstiles, since later ones may be waiting there. */
static void process_chunk(task *work, problem *why) {
    reader *shared = work->reader;
    const consumer *target = shared->target;
    input_chunk *chunk = &work->chunk;
    chunk_clear_records(chunk);
    bool ok = chunk->format->split(chunk, why);
    ok &= convert_records(chunk, why);
    if (chunk->set->options.row_numbers) number_rows(work);
    if (chunk->skipped && !chunk->set->options.for_queries) chunk_drop_skipped(chunk);
    if (chunk->records.count > 0 || chunk->header.size || chunk->skipped)
        ok &= target->consume(target->context, work, why);
    if (target->sample) {
        shared->sampled += chunk->records.count;
        shared->sampled_bytes += sampled_size(chunk);
    }
    if (!ok) record_failure(work, why);
    if (target->is_ordered) {
        turnstile_wait(&shared->consuming, work->sequence);
        turnstile_pass(&shared->consuming);
    }
}

static void *run_thread(void *context) {
    reader *shared = context;
    task work = {.reader = shared};
    problem why = {0};
    /* The threads start on different lanes, and join the next when theirs has ended. */
    const size_t first = shared->threads_started++;
    for (size_t i = first; i < first + shared->lane_count; i++)
        while (take_chunk(&shared->lanes[i % shared->lane_count], &work, &why)) process_chunk(&work, &why);
    chunk_free(&work.chunk);
    buffer_free(&work.answers);
    buffer_free(&work.output);
    return NULL;
}

static size_t threads_for(const input_set *set, const consumer *target) {
    if (target->sample) return 1;
    size_t threads = set->options.readers < MOST_THREADS ? set->options.readers : MOST_THREADS;
    uint64_t chunks = input_set_size(set) / CHUNK_SIZE + 1;
    return input_set_is_repeatable(set) && chunks < threads ? (size_t)chunks : threads;
}

/* Files can be read side by side only if nothing depends on the records before. */
static size_t lanes_for(const input_set *set, const consumer *target, size_t threads) {
    const input_options *options = &set->options;
    if (target->is_ordered || numbers_rows(options)) return 1;
    if (!input_set_is_repeatable(set)) return 1;
    return options->decoders < threads ? options->decoders : threads;
}

static void open_lanes(reader *shared, input_set *set, size_t threads, int cancel) {
    shared->lane_count = lanes_for(set, shared->target, threads);
    shared->lanes = allocate(shared->lane_count, sizeof(lane));
    for (lane *next = shared->lanes; next < shared->lanes + shared->lane_count; next++) {
        pthread_mutex_init(&next->lock, NULL);
        next->chunker = chunker_start(set, shared->target->sample > 0, cancel);
        next->chunker.ahead = read_ahead_new(threads, set->options.ahead_bytes / shared->lane_count);
    }
}

static void close_lanes(reader *shared) {
    for (lane *next = shared->lanes; next < shared->lanes + shared->lane_count; next++) {
        chunker_free(&next->chunker);
        read_ahead_free(next->chunker.ahead);
        pthread_mutex_destroy(&next->lock);
    }
    free(shared->lanes);
}

bool read_records(input_set *set, const consumer *target, problem *why) {
    int cancel[2];
    if (pipe(cancel) != 0) return fail(why, "cannot start reading: %s", strerror(errno));
    reader shared = {
        .target = target,
        .set = set,
        .input_lock = PTHREAD_MUTEX_INITIALIZER,
        .next_input = set->part.from.input,
        .cancel = cancel[1],
        .rows = set->part.rows_before,
        .failure_lock = PTHREAD_MUTEX_INITIALIZER,
        .first_failed = NO_FAILURE,
        .why = why,
    };
    const size_t threads = threads_for(set, target);
    open_lanes(&shared, set, threads, cancel[0]);
    turnstile_init(&shared.numbering);
    turnstile_init(&shared.consuming);

    run_on_threads(threads, run_thread, &shared);

    turnstile_destroy(&shared.numbering);
    turnstile_destroy(&shared.consuming);
    close_lanes(&shared);
    close(cancel[0]);
    close(cancel[1]);
    return shared.first_failed == NO_FAILURE;
}
