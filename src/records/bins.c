#include "records/bins.h"

#include "os/file.h"
#include "os/parallel.h"
#include "records/record.h"

#include <unistd.h>

// A bin's chunks double in size up to its limit, so that many small bins take little memory.
enum {
    SMALLEST_CHUNK = 256,
    LEAST_CHUNK_LIMIT = 1 << 10,
    LARGEST_CHUNK = 32 << 10,
    LARGEST_SLAB = 2 << 20,
    PADDING = 8
};

typedef struct kl_chunk {
    struct kl_chunk *previous;
    size_t used;        // set once it is no longer the last
    kl_chunk_link link; // set as it goes to the scratch file, from here on
    uint8_t bytes[];
} chunk;

// Chunks are cut from slabs.
typedef struct kl_slab {
    struct kl_slab *next;
    size_t size;
} slab;

bool kl_start_bins(kl_bins *bins, kl_job *job, uint64_t count, size_t head_bytes, uint64_t cap) {
    const uint64_t fair = cap / 4 / job->options.threads / count;
    *bins = (kl_bins){job, count, cap, head_bytes, .lock = PTHREAD_MUTEX_INITIALIZER, .file = -1};
    bins->chunk_bytes = kl_clamp(fair / SMALLEST_CHUNK * SMALLEST_CHUNK, LEAST_CHUNK_LIMIT, LARGEST_CHUNK);
    bins->writers = kl_job_allocate_zeroed(job, job->options.threads * sizeof *bins->writers);
    return bins->writers != NULL;
}

void kl_free_bins(kl_bins *bins) {
    if (!bins->writers) return;
    kl_job *job = bins->job;
    for (kl_bins_writer *writer = bins->writers; writer < bins->writers + job->options.threads; writer++) {
        for (slab *next; writer->slabs; writer->slabs = next) {
            next = writer->slabs->next;
            kl_job_release(job, writer->slabs, writer->slabs->size);
        }
        kl_job_release(job, writer->bins, bins->count * sizeof *writer->bins);
    }
    kl_job_release(job, bins->writers, job->options.threads * sizeof *bins->writers);
    bins->writers = NULL;
    if (bins->file >= 0) close(bins->file);
    pthread_mutex_destroy(&bins->lock);
}

unsigned kl_choose_bin_bits(const kl_job *job, uint64_t bytes) {
    enum { CACHED_BYTES = 1 << 19, USUAL_BITS = 10, MOST_BITS = 20 };
    const unsigned needed = kl_part_bits(bytes, kl_job_room(job) / 8 + 1);
    return (unsigned)kl_min(kl_max(kl_min(kl_part_bits(bytes, CACHED_BYTES), USUAL_BITS), needed), MOST_BITS);
}

unsigned kl_count_bin_workers(const kl_job *job, uint64_t bin_bytes) {
    return (unsigned)kl_clamp(kl_job_room(job) / 2 / (kl_footprint(bin_bytes) + LARGEST_CHUNK), 1,
                              job->options.threads);
}

// ---- Adding ----

// Appends the pieces to the scratch file as one chunk of the bin. The first starts with room for the link.
static bool spill(kl_bins *bins, kl_bin *from, void *first, size_t size, keyless_bytes rest) {
    pthread_mutex_lock(&bins->lock);
    if (bins->file < 0) bins->file = kl_open_scratch(bins->job->scratch_folder);
    const int file = bins->file;
    if (file < 0) kl_fail_scratch(bins->job);
    pthread_mutex_unlock(&bins->lock);
    if (file < 0) return false;
    memcpy(first, &from->spilled, sizeof from->spilled);
    const uint64_t at = atomic_fetch_add(&bins->file_size, size + rest.size);
    from->spilled = (kl_chunk_link){at, size + rest.size};
    if (!kl_write_at(file, first, size, at)) return kl_fail_scratch(bins->job);
    return !rest.size || kl_write_at(file, rest.data, rest.size, at + size) || kl_fail_scratch(bins->job);
}

static bool spill_large_record(kl_bins *bins, kl_bin *to, const void *head, keyless_bytes body) {
    uint8_t start[sizeof(kl_chunk_link) + sizeof(uint32_t) + KL_MOST_RECORD_WORDS * sizeof(uint64_t)];
    memcpy(start + sizeof(kl_chunk_link), &body.size, sizeof(uint32_t));
    memcpy(start + sizeof(kl_chunk_link) + sizeof(uint32_t), head, bins->head_bytes);
    to->records++;
    to->bytes += body.size;
    return spill(bins, to, start, sizeof(kl_chunk_link) + sizeof(uint32_t) + bins->head_bytes, body);
}

static void *take_memory(kl_bins *bins, kl_bins_writer *writer, size_t size) {
    if (writer->slab_room < size) {
        const uint64_t most = kl_min(bins->cap / 16 / bins->job->options.threads, LARGEST_SLAB);
        const size_t slab_size = kl_max(kl_min(writer->held + 4 * KL_KIB, most), sizeof(slab) + size);
        slab *fresh = kl_job_allocate(bins->job, slab_size);
        if (!fresh) return NULL;
        *fresh = (slab){writer->slabs, slab_size};
        writer->slabs = fresh;
        writer->slab_room = slab_size - sizeof(slab);
        writer->held += slab_size;
        bins->held += kl_footprint(slab_size);
    }
    writer->slab_room -= size;
    return (uint8_t *)writer->slabs + writer->slabs->size - writer->slab_room - size;
}

static bool start_chunk(kl_bins *bins, kl_bins_writer *writer, kl_bin *to, size_t capacity) {
    chunk *fresh = take_memory(bins, writer, sizeof(chunk) + kl_round_up(capacity, PADDING) + PADDING);
    if (!fresh) return false;
    if (to->last) to->last->used = (size_t)(to->next - to->last->bytes);
    fresh->previous = to->last;
    to->last = fresh;
    to->next = fresh->bytes;
    to->end = fresh->bytes + capacity;
    return true;
}

bool kl_add_to_new_chunk(kl_bins *bins, unsigned writer, uint64_t bin, const void *head, keyless_bytes body) {
    kl_bins_writer *own = bins->writers + writer;
    if (body.size > UINT32_MAX) return kl_fail(bins->job, KEYLESS_ERROR_LIMIT, "a value takes 4 GiB or more");
    if (!own->bins && !(own->bins = kl_job_allocate_zeroed(bins->job, bins->count * sizeof *own->bins))) return false;
    kl_bin *to = own->bins + bin;
    const size_t size = sizeof(uint32_t) + bins->head_bytes + body.size;
    const size_t capacity = to->last ? (size_t)(to->end - to->last->bytes) : 0;
    // The other half of the cap is for the chunks that have yet to reach their limit.
    const bool is_full = bins->held > bins->cap / 2 && !bins->job->options.no_spill;
    if (is_full && size > bins->chunk_bytes) return spill_large_record(bins, to, head, body);
    if (is_full && to->last && capacity >= bins->chunk_bytes) {
        const size_t used = (size_t)(to->next - to->last->bytes);
        if (!spill(bins, to, &to->last->link, sizeof(kl_chunk_link) + used, (keyless_bytes){0})) return false;
        to->next = to->last->bytes;
    } else {
        const size_t wanted = kl_clamp(2 * kl_max(capacity, size), SMALLEST_CHUNK, bins->chunk_bytes);
        if (!start_chunk(bins, own, to, kl_max(wanted, size))) return false;
    }
    kl_put_bin_record(to, head, bins->head_bytes, body);
    return true;
}

// ---- Reading ----

kl_bin_size kl_size_of_bin(const kl_bins *bins, uint64_t bin) {
    kl_bin_size size = {0};
    for (unsigned writer = 0; writer < bins->job->options.threads; writer++) {
        if (!bins->writers[writer].bins) continue;
        size.records += bins->writers[writer].bins[bin].records;
        size.bytes += bins->writers[writer].bins[bin].bytes;
    }
    return size;
}

kl_bin_size kl_size_of_bins(const kl_bins *bins) {
    kl_bin_size total = {0};
    for (uint64_t bin = 0; bins->writers && bin < bins->count; bin++) {
        const kl_bin_size size = kl_size_of_bin(bins, bin);
        total.records += size.records;
        total.bytes += size.bytes;
    }
    return total;
}

typedef struct reading {
    const kl_bins *bins;
    kl_bodies_fn *receive;
    void *context;
} reading;

static bool read_chunk(const reading *self, unsigned worker, const uint8_t *next, size_t size) {
    const size_t before_body = sizeof(uint32_t) + self->bins->head_bytes;
    keyless_bytes bodies[KL_BIN_BLOCK];
    for (const uint8_t *end = next + size; next < end;) {
        size_t count = 0;
        for (; count < KL_BIN_BLOCK && next < end; count++) {
            bodies[count] = (keyless_bytes){next + before_body, kl_load_32(next)};
            next += before_body + bodies[count].size;
        }
        if (!self->receive(self->context, worker, bodies, count)) return false;
    }
    return kl_advance(self->bins->job, 0);
}

static bool read_spilled(const reading *self, unsigned worker, kl_chunk_link link) {
    kl_job *job = self->bins->job;
    kl_buffer buffer = {0};
    bool ok = true;
    while (ok && link.size) {
        const size_t size = link.size;
        ok = kl_reserve(job, &buffer, kl_max(size, self->bins->chunk_bytes + sizeof link) + PADDING);
        ok = ok && (kl_read_at(self->bins->file, buffer.bytes, size, link.at) || kl_fail_scratch(job));
        if (ok) memcpy(&link, buffer.bytes, sizeof link);
        ok = ok && read_chunk(self, worker, buffer.bytes + sizeof link, size - sizeof link);
    }
    kl_free_buffer(job, &buffer);
    return ok;
}

static bool read_bin(void *context, unsigned worker, uint64_t bin) {
    const reading *self = context;
    for (unsigned writer = 0; writer < self->bins->job->options.threads; writer++) {
        if (!self->bins->writers[writer].bins) continue;
        const kl_bin *from = self->bins->writers[writer].bins + bin;
        for (const chunk *next = from->last; next; next = next->previous)
            if (!read_chunk(self, worker, next->bytes,
                            next == from->last ? (size_t)(from->next - next->bytes) : next->used))
                return false;
        if (!read_spilled(self, worker, from->spilled)) return false;
    }
    return true;
}

bool kl_read_bin(const kl_bins *bins, uint64_t bin, unsigned worker, kl_bodies_fn *receive, void *context) {
    return read_bin(&(reading){bins, receive, context}, worker, bin);
}

bool kl_read_bins(const kl_bins *bins, kl_bodies_fn *receive, void *context) {
    const unsigned workers = bins->held + bins->file_size < KL_MIB ? 1 : bins->job->options.threads;
    return kl_parallel_for(workers, bins->count, read_bin, &(reading){bins, receive, context});
}
