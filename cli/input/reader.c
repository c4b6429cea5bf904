#include "input/reader.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "input/chunker.h"
#include "input/convert.h"
#include "support/interrupt.h"

enum { MOST_THREADS = 64 }; /* more would only queue for the next chunk */
static const uint64_t NO_FAILURE = UINT64_MAX;

/* Lets chunks through one at a time, in order. Each thread sleeps on its own condition, so a pass wakes only the next:
 * the chunks that have yet to pass are consecutive, and each thread holds one at most. */
typedef struct turnstile {
    pthread_mutex_t lock;
    pthread_cond_t reached[MOST_THREADS];
    uint64_t sequence;
} turnstile;

typedef struct reader {
    const consumer *target;
    pthread_mutex_t chunker_lock;
    chunker chunker;
    uint64_t chunks_taken;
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
    return sample > 0 &&
           (shared->sampled >= sample || shared->sampled_bytes >= shared->chunker.set->options.sample_bytes);
}

static bool take_chunk(task *work, problem *why) {
    reader *shared = work->reader;
    chunk_result result = CHUNK_NONE_LEFT;
    pthread_mutex_lock(&shared->chunker_lock);
    if (shared->first_failed == NO_FAILURE && !has_whole_sample(shared)) {
        work->sequence = shared->chunks_taken++;
        result = chunker_next(&shared->chunker, &work->chunk, why);
        if (result == CHUNK_FAILED) record_failure(work, why);
    }
    pthread_mutex_unlock(&shared->chunker_lock);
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

static void *run_thread(void *shared) {
    task work = {.reader = shared};
    problem why = {0};
    while (take_chunk(&work, &why)) process_chunk(&work, &why);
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

bool read_records(input_set *set, const consumer *target, problem *why) {
    int cancel[2];
    if (pipe(cancel) != 0) return fail(why, "cannot start reading: %s", strerror(errno));
    reader shared = {
        .target = target,
        .chunker_lock = PTHREAD_MUTEX_INITIALIZER,
        .chunker = chunker_start(set, target->sample > 0, cancel[0]),
        .cancel = cancel[1],
        .rows = set->part.rows_before,
        .failure_lock = PTHREAD_MUTEX_INITIALIZER,
        .first_failed = NO_FAILURE,
        .why = why,
    };
    turnstile_init(&shared.numbering);
    turnstile_init(&shared.consuming);

    /* If the system refuses a thread, the others do its share. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_t others[MOST_THREADS];
    size_t started = 0, threads = threads_for(set, target);
    while (started + 1 < threads && pthread_create(&others[started], &attributes, run_thread, &shared) == 0) started++;
    pthread_attr_destroy(&attributes);
    run_thread(&shared);
    while (started > 0) pthread_join(others[--started], NULL);

    turnstile_destroy(&shared.numbering);
    turnstile_destroy(&shared.consuming);
    chunker_free(&shared.chunker);
    close(cancel[0]);
    close(cancel[1]);
    return shared.first_failed == NO_FAILURE;
}
