#include "input/pairs.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/mates.h"
#include "support/interrupt.h"
#include "support/scan.h"
#include "support/threads.h"

enum {
    MOST_PAIR_THREADS = 32, /* more would only wait for the files to be read */
    MOST_BLOCKS_AHEAD = 4,  /* of one file */
    BATCHES_PER_THREAD = 3, /* room to go on while an earlier batch is unfinished */
};

typedef struct block {
    input_chunk chunk;
    size_t count, taken; /* its records, and those of them that are in batches */
    size_t users;        /* its batches that are not finished, and its queue */
    struct block *next;
} block;

/* A file, and its blocks that have records left. */
typedef struct block_queue {
    mate_file file; /* belongs to one thread while `is_busy` */
    bool is_busy, is_at_end;
    block *head, *tail;
    size_t length;
} block_queue;

typedef struct batch_slot {
    pair_batch batch;
    block *blocks[MATES];
    bool is_prepared, has_failed;
    problem why;
} batch_slot;

/* The lock guards all that changes here. The functions that do slow work release it meanwhile. */
typedef struct pair_reader {
    const input_set *set;
    const pair_consumer *target;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t changes; /* how often `changed` has been signalled */
    block_queue queues[MATES];
    block *spare_blocks;
    batch_slot *slots; /* a ring */
    size_t slot_count;
    uint64_t started, finished; /* batches */
    bool is_finishing, is_over, has_failed;
    int cancel; /* the writing end of the pipe that the files poll */
    problem *why;
} pair_reader;

static void release_block(pair_reader *reader, block *used) {
    if (--used->users > 0) return;
    used->next = reader->spare_blocks;
    reader->spare_blocks = used;
}

static void drop_head(pair_reader *reader, block_queue *queue) {
    block *head = queue->head;
    queue->head = head->next;
    queue->length--;
    release_block(reader, head);
}

static void read_block(pair_reader *reader, block_queue *queue) {
    block *fresh = reader->spare_blocks ? reader->spare_blocks : allocate(1, sizeof(block));
    reader->spare_blocks = fresh->next;
    queue->is_busy = true;
    pthread_mutex_unlock(&reader->lock);
    fresh->count = mate_file_read(&queue->file, &fresh->chunk);
    pthread_mutex_lock(&reader->lock);
    queue->is_busy = false;
    queue->is_at_end = queue->file.is_at_end;
    fresh->taken = 0;
    fresh->users = 1;
    fresh->next = NULL;
    if (fresh->count == 0) {
        release_block(reader, fresh);
        return;
    }
    *(queue->head ? &queue->tail->next : &queue->head) = fresh;
    queue->tail = fresh;
    queue->length++;
}

/* Returns the file that is least far ahead among those that can be read now, or NULL. */
static block_queue *queue_to_fill(pair_reader *reader) {
    block_queue *chosen = NULL;
    for (block_queue *queue = reader->queues; queue < reader->queues + reader->set->count; queue++)
        if (!queue->is_busy && !queue->is_at_end && queue->length < (chosen ? chosen->length : MOST_BLOCKS_AHEAD))
            chosen = queue;
    return chosen;
}

static size_t records_ready(const block_queue *queue) {
    return queue->head ? queue->head->count - queue->head->taken : 0;
}

static const fragment *next_record(const block_queue *queue) {
    return fragments_of(&queue->head->chunk) + queue->head->taken;
}

static size_t pairs_ready(const pair_reader *reader) {
    const size_t first = records_ready(&reader->queues[0]), second = records_ready(&reader->queues[1]);
    if (reader->set->count == 1) return first / MATES;
    return first < second ? first : second;
}

/* The Sequence Read Archive names a pair as in SRR1234.7, and its reads SRR1234.7.1 and SRR1234.7.2. */
static bool is_archive_pair(keyless_bytes name) {
    const char *text = name.data;
    return name.size > 3 && (*text == 'S' || *text == 'E' || *text == 'D') && text[1] == 'R' && text[2] == 'R' &&
           count_byte(text, name.size, '.') == 1;
}

/* Removes the read's number in its pair from its name, and returns that digit, or 0 if there is none. */
static char take_mate_number(keyless_bytes *name) {
    const char *end = (const char *)name->data + name->size;
    if (name->size < 2 || (end[-1] != '1' && end[-1] != '2')) return 0;
    if (end[-2] != '/' && !(end[-2] == '.' && is_archive_pair(bytes_between(name->data, end - 2)))) return 0;
    name->size -= 2;
    return end[-1];
}

static bool are_mates(keyless_bytes first, keyless_bytes second) {
    const char number = take_mate_number(&first), other_number = take_mate_number(&second);
    return same_bytes(first, second) && (!number || number != other_number);
}

static bool check_names(const input_set *set, const pair_batch *batch, problem *why) {
    for (size_t pair = 0; pair < batch->count; pair++) {
        const fragment *first = mate_of(batch, pair, 0), *second = mate_of(batch, pair, 1);
        if (are_mates(first->name, second->name)) continue;
        return fail_at(why, set, first->place, "read %s is not the mate of %s %s; %s", keyless_quote(first->name).text,
                       keyless_quote(second->name).text, name_other_place(set, second->place, first->place).text,
                       same_bytes(first->name, second->name) ? "it is the same read again"
                       : set->count == 1 ? "give both files of mates, or one in which each read is followed by its mate"
                                         : "the two files must list the same reads in the same order");
    }
    return true;
}

static size_t count_pairs_within(const pair_batch *batch, size_t most_bytes) {
    size_t sizes[MATES] = {0};
    for (size_t pair = 0; pair < batch->count; pair++) {
        for (size_t mate = 0; mate < MATES; mate++) sizes[mate] += mate_of(batch, pair, mate)->text.size;
        if (pair > 0 && (sizes[0] > most_bytes || sizes[1] > most_bytes)) return pair;
    }
    return batch->count;
}

static void take_pairs(pair_reader *reader, batch_slot *slot) {
    const size_t files = reader->set->count;
    pair_batch *batch = &slot->batch;
    batch->stride = MATES / files;
    batch->first[0] = next_record(&reader->queues[0]);
    batch->first[1] = files == 1 ? batch->first[0] + 1 : next_record(&reader->queues[1]);
    batch->count = pairs_ready(reader);
    if (reader->target->most_bytes) batch->count = count_pairs_within(batch, reader->target->most_bytes);
    for (size_t i = 0; i < files; i++) {
        block *head = slot->blocks[i] = reader->queues[i].head;
        head->users++;
        head->taken += batch->count * batch->stride;
        if (head->taken == head->count) drop_head(reader, &reader->queues[i]);
    }
}

static void prepare_batch(pair_reader *reader) {
    batch_slot *slot = &reader->slots[reader->started++ % reader->slot_count];
    take_pairs(reader, slot);
    pthread_mutex_unlock(&reader->lock);
    slot->has_failed = !check_names(reader->set, &slot->batch, &slot->why) ||
                       !reader->target->prepare(reader->target->context, &slot->batch, &slot->why);
    pthread_mutex_lock(&reader->lock);
    slot->is_prepared = true;
}

static void finish_batch(pair_reader *reader, batch_slot *slot) {
    reader->is_finishing = true;
    pthread_mutex_unlock(&reader->lock);
    const bool is_finished =
        !slot->has_failed && reader->target->finish(reader->target->context, &slot->batch, &slot->why);
    pthread_mutex_lock(&reader->lock);
    reader->is_finishing = slot->is_prepared = false;
    reader->finished++;
    for (size_t i = 0; i < reader->set->count; i++) release_block(reader, slot->blocks[i]);
    if (is_finished) return;
    *reader->why = slot->why;
    reader->is_over = reader->has_failed = true;
}

/* Whether the file has given all the records that can be paired. */
static bool is_drained(const pair_reader *reader, const block_queue *queue) {
    return queue->is_at_end && queue->length <= 1 && records_ready(queue) < MATES / reader->set->count;
}

/* Whether no pair is left, and enough has been read to tell if the input ends well. */
static bool has_reached_end(const pair_reader *reader) {
    const block_queue *first = &reader->queues[0], *last = &reader->queues[reader->set->count - 1];
    if (is_drained(reader, first)) return last->head || last->is_at_end;
    return is_drained(reader, last) && first->head;
}

static bool check_end(const pair_reader *reader) {
    const input_set *set = reader->set;
    for (const block_queue *queue = reader->queues; queue < reader->queues + set->count; queue++)
        if (is_drained(reader, queue) && queue->file.has_failed)
            return fail(reader->why, "%s", queue->file.fault.message);
    for (size_t i = 0; i < set->count; i++) {
        if (!reader->queues[i].head) continue;
        const fragment *single = next_record(&reader->queues[i]);
        return fail_at(reader->why, set, single->place,
                       "read %s has no mate, since %s ends first; check that the input is whole, and that no read was "
                       "removed without its mate",
                       keyless_quote(single->name).text, set->count == 1 ? "the file" : set->inputs[1 - i].stream.name);
    }
    return true;
}

/* Does one piece of work, or returns false if none is ready. Later stages come first, as their data is in the cache. */
static bool do_work(pair_reader *reader) {
    batch_slot *oldest = &reader->slots[reader->finished % reader->slot_count];
    block_queue *queue = queue_to_fill(reader);
    if (oldest->is_prepared && !reader->is_finishing) {
        finish_batch(reader, oldest);
    } else if (pairs_ready(reader) > 0 && reader->started - reader->finished < reader->slot_count) {
        prepare_batch(reader);
    } else if (reader->started == reader->finished && has_reached_end(reader)) {
        reader->has_failed = !check_end(reader);
        reader->is_over = true;
    } else if (queue) {
        read_block(reader, queue);
    } else {
        return false;
    }
    return true;
}

static void help_or_wait(pair_reader *reader) {
    const uint64_t changes = reader->changes;
    bool has_helped = false;
    pthread_mutex_unlock(&reader->lock);
    for (size_t i = 0; i < reader->set->count && !has_helped; i++) has_helped = mate_file_help(&reader->queues[i].file);
    pthread_mutex_lock(&reader->lock);
    if (!has_helped && changes == reader->changes) pthread_cond_wait(&reader->changed, &reader->lock);
}

static void *run_thread(void *shared) {
    pair_reader *reader = shared;
    pthread_mutex_lock(&reader->lock);
    while (!reader->is_over) {
        if (do_work(reader)) {
            reader->changes++;
            pthread_cond_broadcast(&reader->changed);
        } else {
            help_or_wait(reader);
        }
    }
    pthread_mutex_unlock(&reader->lock);
    wake_pollers(reader->cancel); /* frees a thread that waits on an idle pipe */
    return NULL;
}

static void free_batch(pair_batch *batch) {
    buffer_free(&batch->arrays);
    buffer_free(&batch->answers);
    for (size_t mate = 0; mate < MATES; mate++) {
        buffer_free(&batch->text[mate]);
        buffer_free(&batch->encoded[mate]);
    }
}

static void free_reader(pair_reader *reader) {
    for (size_t i = 0; i < reader->set->count; i++) {
        for (uint64_t batch = reader->finished; batch < reader->started; batch++)
            release_block(reader, reader->slots[batch % reader->slot_count].blocks[i]);
        while (reader->queues[i].head) drop_head(reader, &reader->queues[i]);
        mate_file_close(&reader->queues[i].file);
    }
    while (reader->spare_blocks) {
        block *spare = reader->spare_blocks;
        reader->spare_blocks = spare->next;
        chunk_free(&spare->chunk);
        free(spare);
    }
    for (size_t i = 0; i < reader->slot_count; i++) free_batch(&reader->slots[i].batch);
    free(reader->slots);
}

bool read_pairs(input_set *set, const pair_consumer *target, problem *why) {
    int cancel[2];
    if (pipe(cancel) != 0) return fail(why, "cannot start reading: %s", strerror(errno));
    const size_t threads = set->options.readers < MOST_PAIR_THREADS ? set->options.readers : MOST_PAIR_THREADS;
    const size_t slot_count = 1 + BATCHES_PER_THREAD * (threads - 1);
    pair_reader reader = {
        .set = set,
        .target = target,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .slots = allocate(slot_count, sizeof(batch_slot)),
        .slot_count = slot_count,
        .cancel = cancel[1],
        .why = why,
    };
    for (size_t i = 0; i < set->count && !reader.has_failed; i++)
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a set of pairs has one file or two
        reader.has_failed = !mate_file_open(&reader.queues[i].file, set, i, threads, cancel[0], why);
    if (!reader.has_failed) run_on_threads(threads, run_thread, &reader);
    free_reader(&reader);
    close(cancel[0]);
    close(cancel[1]);
    return !reader.has_failed;
}
