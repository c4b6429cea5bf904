#include "records/store.h"

#include "os/file.h"
#include "records/streaming.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    BUFFERED = 16, // records gathered per bin, so that memory is written in whole cache lines
    SMALLEST_BLOCK = 128,
    LARGEST_BLOCK = 2048, // records; blocks grow with their bin, which bounds the waste in the last one
    TRANSFER_WORDS = 12 << 10,
};

typedef struct block {
    struct block *previous;
    uint64_t capacity;
    _Alignas(KL_CACHE_LINE) uint64_t records[];
} block;

// Blocks are cut from slabs.
typedef struct slab {
    struct slab *next;
    size_t size;
    _Alignas(KL_CACHE_LINE) uint8_t bytes[];
} slab;

// A bin's records in the scratch file are a chain of runs, each preceded by the link to the run before.
typedef struct run_link {
    uint64_t at, count;
} run_link;

typedef struct bin {
    block *last;
    uint64_t in_last, room, in_blocks; // `room` is the last block's capacity
    run_link run;
} bin;

struct kl_store_writer {
    _Alignas(KL_CACHE_LINE) uint64_t *buffers;
    uint32_t *buffered;
    bin *bins;
    slab *slabs, *current;
    size_t used; // of the current slab
    uint64_t held;
};

unsigned kl_bin_bits(uint64_t records) {
    return (unsigned)kl_min(kl_part_bits(records, KL_PART_KEYS), KL_MOST_BIN_BITS);
}

uint64_t kl_writer_bytes(uint64_t bins, unsigned words) { return bins * 2 * SMALLEST_BLOCK * words * sizeof(uint64_t); }

static size_t lay_out_lane(const kl_store *store, kl_store_writer *lane, uint8_t *memory) {
    kl_arena arena = {memory, 0};
    lane->buffers = kl_carve(&arena, store->bins * BUFFERED * store->words, sizeof *lane->buffers);
    lane->buffered = kl_carve(&arena, store->bins, sizeof *lane->buffered);
    lane->bins = kl_carve(&arena, store->bins, sizeof *lane->bins);
    return arena.used;
}

static size_t lane_size(const kl_store *store) { return lay_out_lane(store, &(kl_store_writer){0}, NULL); }

bool kl_store_start(kl_store *store) {
    store->file = -1;
    store->lanes = kl_job_allocate_zeroed(store->job, store->lane_count * sizeof *store->lanes);
    return store->lanes != NULL;
}

static void release_slabs(kl_store *store, kl_store_writer *lane) {
    for (slab *next; lane->slabs; lane->slabs = next) {
        next = lane->slabs->next;
        kl_job_release(store->job, lane->slabs, lane->slabs->size);
    }
    store->held -= lane->held;
    lane->current = NULL;
    lane->held = 0;
}

void kl_store_free(kl_store *store) {
    if (!store->lanes) return;
    for (unsigned i = 0; i < store->lane_count; i++) {
        release_slabs(store, &store->lanes[i]);
        kl_job_release(store->job, store->lanes[i].buffers, lane_size(store));
    }
    kl_job_release(store->job, store->lanes, store->lane_count * sizeof *store->lanes);
    store->lanes = NULL;
    if (store->file >= 0) close(store->file);
}

static void rewind_slabs(kl_store_writer *lane) {
    lane->current = lane->slabs;
    lane->used = 0;
}

void kl_store_reset(kl_store *store, uint64_t first_bin) {
    for (kl_store_writer *lane = store->lanes; lane < store->lanes + store->lane_count; lane++) {
        if (!lane->buffers) continue;
        memset(lane->buffered, 0, store->bins * sizeof *lane->buffered);
        memset(lane->bins, 0, store->bins * sizeof *lane->bins);
        rewind_slabs(lane);
    }
    store->first_bin = first_bin;
    store->file_size = 0;
    store->overflowed = false;
}

// ---- Scratch ----

typedef struct run_writer {
    int file;
    uint64_t at;
    size_t used;
    uint64_t words[TRANSFER_WORDS];
} run_writer;

static bool flush_writer(run_writer *writer) {
    const size_t size = writer->used * sizeof *writer->words;
    writer->used = 0;
    writer->at += size;
    return kl_write_at(writer->file, writer->words, size, writer->at - size);
}

static bool write_words(run_writer *writer, const void *words, size_t count) {
    if (writer->used + count > TRANSFER_WORDS && !flush_writer(writer)) return false;
    memcpy(writer->words + writer->used, words, count * sizeof *writer->words);
    writer->used += count;
    return true;
}

static bool write_run(run_writer *writer, bin *from, unsigned words) {
    const run_link run = {writer->at + writer->used * sizeof *writer->words, from->in_blocks};
    if (!write_words(writer, &from->run, sizeof(run_link) / sizeof *writer->words)) return false;
    for (const block *next = from->last; next; next = next->previous)
        if (!write_words(writer, next->records, (next == from->last ? from->in_last : next->capacity) * words))
            return false;
    *from = (bin){.run = run};
    return true;
}

static bool write_runs(kl_store *store, kl_store_writer *lane, run_writer *writer) {
    uint64_t size = 0;
    for (const bin *each = lane->bins; each < lane->bins + store->bins; each++)
        if (each->in_blocks) size += sizeof(run_link) + each->in_blocks * store->words * sizeof(uint64_t);
    writer->at = atomic_fetch_add(&store->file_size, size);
    writer->used = 0;
    for (bin *each = lane->bins; each < lane->bins + store->bins; each++)
        if (each->in_blocks && !write_run(writer, each, store->words)) return false;
    rewind_slabs(lane);
    return flush_writer(writer);
}

static bool spill_lane(kl_store *store, kl_store_writer *lane) {
    run_writer *writer = kl_job_allocate_frame(store->job, sizeof *writer);
    if (!writer) return false;
    pthread_mutex_lock(&store->job->lock);
    if (store->file < 0) store->file = kl_open_scratch(store->job->scratch_folder);
    writer->file = store->file;
    pthread_mutex_unlock(&store->job->lock);
    const bool ok = (writer->file >= 0 && write_runs(store, lane, writer)) || kl_fail_scratch(store->job);
    free(writer);
    return ok;
}

bool kl_store_evict(kl_store *store) {
    for (kl_store_writer *lane = store->lanes; lane < store->lanes + store->lane_count; lane++) {
        if (lane->slabs && !spill_lane(store, lane)) return false;
        release_slabs(store, lane);
    }
    return true;
}

// ---- Adding ----

// Slabs grow with the lane, from what it is expected to need. Near the cap they are small enough to share it evenly.
static size_t next_slab_size(const kl_store *store, const kl_store_writer *lane) {
    const uint64_t record_bytes = store->words * sizeof(uint64_t);
    const uint64_t expected = store->expected / store->lane_count * record_bytes;
    const uint64_t wanted = kl_max(lane->held / 4, expected > lane->held ? (expected - lane->held) / 8 * 9 : 0);
    const uint64_t size = kl_min(wanted, kl_min(16 * KL_MIB, store->cap / store->lane_count / 8));
    return kl_footprint(kl_max(size, sizeof(slab) + sizeof(block) + LARGEST_BLOCK * record_bytes));
}

// Moves on to a slab with room, spilling the lane if the store may not grow. A lane may always have one slab.
static bool next_slab(kl_store *store, kl_store_writer *lane) {
    lane->used = 0;
    if (lane->current && lane->current->next) {
        lane->current = lane->current->next;
        return true;
    }
    const size_t size = next_slab_size(store, lane);
    const bool has_share = store->file_size && lane->held + size > store->cap / store->lane_count;
    if (lane->slabs && (has_share || store->held + size > store->cap)) {
        if (!store->job->options.no_spill) return spill_lane(store, lane);
        store->overflowed = true;
        return false;
    }
    slab *fresh = kl_job_allocate(store->job, size);
    if (!fresh) return false;
    fresh->next = NULL;
    fresh->size = size;
    *(lane->current ? &lane->current->next : &lane->slabs) = fresh;
    lane->current = fresh;
    lane->held += size;
    store->held += size;
    return true;
}

static KL_NOINLINE bool next_block(kl_store *store, kl_store_writer *lane, bin *to) {
    const uint64_t capacity = kl_clamp(to->in_blocks / 8 / BUFFERED * BUFFERED, SMALLEST_BLOCK, LARGEST_BLOCK);
    const size_t size = sizeof(block) + capacity * store->words * sizeof(uint64_t);
    if ((!lane->current || sizeof(slab) + lane->used + size > lane->current->size) && !next_slab(store, lane))
        return false;
    block *fresh = (block *)(lane->current->bytes + lane->used);
    lane->used += size;
    fresh->previous = to->last;
    fresh->capacity = capacity;
    to->last = fresh;
    to->in_last = 0;
    to->room = capacity;
    return true;
}

KL_INLINE bool scatter(kl_store *store, kl_store_writer *lane, const uint64_t *records, size_t count, unsigned words) {
    uint64_t *const buffers = lane->buffers;
    uint32_t *const buffered = lane->buffered;
    const uint64_t all_bins = (uint64_t)1 << store->bits, first_bin = store->first_bin;
    for (const uint64_t *record = records, *end = records + count * words; record < end; record += words) {
        const uint64_t index = kl_mulhi(*record, all_bins) - first_bin, before = buffered[index];
        uint64_t *buffer = buffers + index * BUFFERED * words;
        kl_copy_record(buffer + before * words, record, words);
        buffered[index] = (before + 1) % BUFFERED;
        if (KL_LIKELY(before + 1 < BUFFERED)) continue;
        bin *to = lane->bins + index;
        if (KL_UNLIKELY(to->in_last == to->room) && !next_block(store, lane, to)) return false;
        kl_stream(to->last->records + to->in_last * words, buffer, BUFFERED * sizeof *buffer * words);
        to->in_last += BUFFERED;
        to->in_blocks += BUFFERED;
    }
    return true;
}

bool kl_store_add(kl_store *store, unsigned lane_index, const uint64_t *records, size_t count) {
    kl_store_writer *lane = &store->lanes[lane_index];
    if (!lane->buffers) {
        uint8_t *memory = kl_job_allocate_zeroed(store->job, lane_size(store));
        if (!memory) return false;
        lay_out_lane(store, lane, memory);
    }
    switch (store->words) { // constant widths unroll
    case 1: return scatter(store, lane, records, count, 1) || store->overflowed;
    case 2: return scatter(store, lane, records, count, 2) || store->overflowed;
    case 3: return scatter(store, lane, records, count, 3) || store->overflowed;
    default: return scatter(store, lane, records, count, 4) || store->overflowed;
    }
}

// ---- Reading ----

enum { LINK_WORDS = sizeof(run_link) / sizeof(uint64_t) };

static bool read_runs_through(uint64_t *words, const kl_store *store, run_link run, kl_records_fn *receive,
                              void *context) {
    while (run.count) {
        run_link rest = run;
        for (size_t skipped = LINK_WORDS; rest.count; skipped = 0) {
            const size_t count = kl_min(rest.count, TRANSFER_WORDS / store->words);
            const size_t size = (skipped + count * store->words) * sizeof *words;
            if (!kl_read_at(store->file, words, size, rest.at)) return kl_fail_scratch(store->job);
            if (skipped) memcpy(&run, words, sizeof run);
            if (!receive(context, words + skipped, count)) return false;
            rest = (run_link){rest.at + size, rest.count - count};
        }
    }
    return true;
}

static bool read_runs(const kl_store *store, run_link run, kl_records_fn *receive, void *context) {
    if (!run.count) return true;
    uint64_t *words = kl_job_allocate_frame(store->job, (LINK_WORDS + TRANSFER_WORDS) * sizeof *words);
    const bool ok = words && read_runs_through(words, store, run, receive, context);
    free(words);
    return ok;
}

bool kl_store_read(const kl_store *store, uint64_t bin_index, unsigned lane_index, kl_records_fn *receive,
                   void *context) {
    const kl_store_writer *lane = &store->lanes[lane_index];
    if (!lane->buffers) return true;
    const uint64_t index = bin_index - store->first_bin;
    const bin *from = lane->bins + index;
    for (const block *next = from->last; next; next = next->previous) {
        __builtin_prefetch(next->previous);
        if (!receive(context, next->records, next == from->last ? from->in_last : next->capacity)) return false;
    }
    return read_runs(store, from->run, receive, context) &&
           receive(context, lane->buffers + index * BUFFERED * store->words, lane->buffered[index]);
}
