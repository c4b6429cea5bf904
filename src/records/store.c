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

static size_t lay_out_writer(const kl_store *store, kl_store_writer *writer, uint8_t *memory) {
    kl_arena arena = {memory, 0};
    writer->buffers = kl_carve(&arena, store->bins * BUFFERED * store->words, sizeof *writer->buffers);
    writer->buffered = kl_carve(&arena, store->bins, sizeof *writer->buffered);
    writer->bins = kl_carve(&arena, store->bins, sizeof *writer->bins);
    return arena.used;
}

static size_t writer_size(const kl_store *store) { return lay_out_writer(store, &(kl_store_writer){0}, NULL); }

bool kl_store_start(kl_store *store) {
    store->file = -1;
    store->writers = kl_job_allocate_zeroed(store->job, store->writer_count * sizeof *store->writers);
    return store->writers != NULL;
}

static void release_slabs(kl_store *store, kl_store_writer *writer) {
    for (slab *next; writer->slabs; writer->slabs = next) {
        next = writer->slabs->next;
        kl_job_release(store->job, writer->slabs, writer->slabs->size);
    }
    store->held -= writer->held;
    writer->current = NULL;
    writer->held = 0;
}

void kl_store_free(kl_store *store) {
    if (!store->writers) return;
    for (unsigned i = 0; i < store->writer_count; i++) {
        release_slabs(store, &store->writers[i]);
        kl_job_release(store->job, store->writers[i].buffers, writer_size(store));
    }
    kl_job_release(store->job, store->writers, store->writer_count * sizeof *store->writers);
    store->writers = NULL;
    if (store->file >= 0) close(store->file);
}

static void rewind_slabs(kl_store_writer *writer) {
    writer->current = writer->slabs;
    writer->used = 0;
}

void kl_store_reset(kl_store *store, uint64_t first_bin) {
    for (kl_store_writer *writer = store->writers; writer < store->writers + store->writer_count; writer++) {
        if (!writer->buffers) continue;
        memset(writer->buffered, 0, store->bins * sizeof *writer->buffered);
        memset(writer->bins, 0, store->bins * sizeof *writer->bins);
        rewind_slabs(writer);
    }
    store->first_bin = first_bin;
    store->file_size = 0;
    store->overflowed = false;
}

// ---- Scratch ----

typedef struct run_buffer {
    int file;
    uint64_t at;
    size_t used;
    uint64_t words[TRANSFER_WORDS];
} run_buffer;

static bool flush_runs(run_buffer *out) {
    const size_t size = out->used * sizeof *out->words;
    out->used = 0;
    out->at += size;
    return kl_write_at(out->file, out->words, size, out->at - size);
}

static bool write_words(run_buffer *out, const void *words, size_t count) {
    if (out->used + count > TRANSFER_WORDS && !flush_runs(out)) return false;
    memcpy(out->words + out->used, words, count * sizeof *out->words);
    out->used += count;
    return true;
}

static bool write_run(run_buffer *out, bin *from, unsigned words) {
    const run_link run = {out->at + out->used * sizeof *out->words, from->in_blocks};
    if (!write_words(out, &from->run, sizeof(run_link) / sizeof *out->words)) return false;
    for (const block *next = from->last; next; next = next->previous)
        if (!write_words(out, next->records, (next == from->last ? from->in_last : next->capacity) * words))
            return false;
    *from = (bin){.run = run};
    return true;
}

static bool write_runs(kl_store *store, kl_store_writer *writer, run_buffer *out) {
    uint64_t size = 0;
    for (const bin *each = writer->bins; each < writer->bins + store->bins; each++)
        if (each->in_blocks) size += sizeof(run_link) + each->in_blocks * store->words * sizeof(uint64_t);
    out->at = atomic_fetch_add(&store->file_size, size);
    out->used = 0;
    for (bin *each = writer->bins; each < writer->bins + store->bins; each++)
        if (each->in_blocks && !write_run(out, each, store->words)) return false;
    rewind_slabs(writer);
    return flush_runs(out);
}

static bool spill_writer(kl_store *store, kl_store_writer *writer) {
    run_buffer *out = kl_job_allocate_frame(store->job, sizeof *out);
    if (!out) return false;
    pthread_mutex_lock(&store->job->lock);
    if (store->file < 0) store->file = kl_open_scratch(store->job->scratch_folder);
    out->file = store->file;
    pthread_mutex_unlock(&store->job->lock);
    const bool ok = (out->file >= 0 && write_runs(store, writer, out)) || kl_fail_scratch(store->job);
    free(out);
    return ok;
}

bool kl_store_evict(kl_store *store) {
    for (kl_store_writer *writer = store->writers; writer < store->writers + store->writer_count; writer++) {
        if (writer->slabs && !spill_writer(store, writer)) return false;
        release_slabs(store, writer);
    }
    return true;
}

// ---- Adding ----

// Slabs grow with the writer, from what it is expected to need. Near the cap they are small enough to share it evenly.
static size_t next_slab_size(const kl_store *store, const kl_store_writer *writer) {
    const uint64_t record_bytes = store->words * sizeof(uint64_t);
    const uint64_t expected = store->expected / store->writer_count * record_bytes;
    const uint64_t wanted = kl_max(writer->held / 4, expected > writer->held ? (expected - writer->held) / 8 * 9 : 0);
    const uint64_t size = kl_min(wanted, kl_min(16 * KL_MIB, store->cap / store->writer_count / 8));
    return kl_footprint(kl_max(size, sizeof(slab) + sizeof(block) + LARGEST_BLOCK * record_bytes));
}

// Moves on to a slab with room, spilling the writer if the store may not grow. A writer may always have one slab.
static bool next_slab(kl_store *store, kl_store_writer *writer) {
    writer->used = 0;
    if (writer->current && writer->current->next) {
        writer->current = writer->current->next;
        return true;
    }
    const size_t size = next_slab_size(store, writer);
    const bool has_share = store->file_size && writer->held + size > store->cap / store->writer_count;
    if (writer->slabs && (has_share || store->held + size > store->cap)) {
        if (!store->job->options.no_spill) return spill_writer(store, writer);
        store->overflowed = true;
        return false;
    }
    slab *fresh = kl_job_allocate(store->job, size);
    if (!fresh) return false;
    fresh->next = NULL;
    fresh->size = size;
    *(writer->current ? &writer->current->next : &writer->slabs) = fresh;
    writer->current = fresh;
    writer->held += size;
    store->held += size;
    return true;
}

static KL_NOINLINE bool next_block(kl_store *store, kl_store_writer *writer, bin *to) {
    const uint64_t capacity = kl_clamp(to->in_blocks / 8 / BUFFERED * BUFFERED, SMALLEST_BLOCK, LARGEST_BLOCK);
    const size_t size = sizeof(block) + capacity * store->words * sizeof(uint64_t);
    if ((!writer->current || sizeof(slab) + writer->used + size > writer->current->size) && !next_slab(store, writer))
        return false;
    block *fresh = (block *)(writer->current->bytes + writer->used);
    writer->used += size;
    fresh->previous = to->last;
    fresh->capacity = capacity;
    to->last = fresh;
    to->in_last = 0;
    to->room = capacity;
    return true;
}

KL_INLINE bool scatter(kl_store *store, kl_store_writer *writer, const uint64_t *records, size_t count,
                       unsigned words) {
    uint64_t *const buffers = writer->buffers;
    uint32_t *const buffered = writer->buffered;
    const uint64_t all_bins = (uint64_t)1 << store->bits, first_bin = store->first_bin;
    for (const uint64_t *record = records, *end = records + count * words; record < end; record += words) {
        const uint64_t index = kl_mulhi(*record, all_bins) - first_bin, before = buffered[index];
        uint64_t *buffer = buffers + index * BUFFERED * words;
        kl_copy_record(buffer + before * words, record, words);
        buffered[index] = (before + 1) % BUFFERED;
        if (KL_LIKELY(before + 1 < BUFFERED)) continue;
        bin *to = writer->bins + index;
        if (KL_UNLIKELY(to->in_last == to->room) && !next_block(store, writer, to)) return false;
        kl_stream(to->last->records + to->in_last * words, buffer, BUFFERED * sizeof *buffer * words);
        to->in_last += BUFFERED;
        to->in_blocks += BUFFERED;
    }
    return true;
}

bool kl_store_add(kl_store *store, unsigned writer_index, const uint64_t *records, size_t count) {
    kl_store_writer *writer = &store->writers[writer_index];
    if (!writer->buffers) {
        uint8_t *memory = kl_job_allocate_zeroed(store->job, writer_size(store));
        if (!memory) return false;
        lay_out_writer(store, writer, memory);
    }
    switch (store->words) { // constant widths unroll
    case 1: return scatter(store, writer, records, count, 1) || store->overflowed;
    case 2: return scatter(store, writer, records, count, 2) || store->overflowed;
    case 3: return scatter(store, writer, records, count, 3) || store->overflowed;
    default: return scatter(store, writer, records, count, 4) || store->overflowed;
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

bool kl_store_read(const kl_store *store, uint64_t bin_index, unsigned writer_index, kl_records_fn *receive,
                   void *context) {
    const kl_store_writer *writer = &store->writers[writer_index];
    if (!writer->buffers) return true;
    const uint64_t index = bin_index - store->first_bin;
    const bin *from = writer->bins + index;
    for (const block *next = from->last; next; next = next->previous) {
        __builtin_prefetch(next->previous);
        if (!receive(context, next->records, next == from->last ? from->in_last : next->capacity)) return false;
    }
    return read_runs(store, from->run, receive, context) &&
           receive(context, writer->buffers + index * BUFFERED * store->words, writer->buffered[index]);
}
