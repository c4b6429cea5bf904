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
    size_t capacity;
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

static void release_slabs(kl_job *job, kl_bins_writer *writer) {
    for (slab *next; writer->slabs; writer->slabs = next) {
        next = writer->slabs->next;
        kl_job_release(job, writer->slabs, writer->slabs->size);
    }
    writer->slab_room = writer->held = 0;
}

void kl_free_bins(kl_bins *bins) {
    if (!bins->writers) return;
    kl_job *job = bins->job;
    for (kl_bins_writer *writer = bins->writers; writer < bins->writers + job->options.threads; writer++) {
        release_slabs(job, writer);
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

static size_t used_in(const kl_bin *bin, const chunk *own) {
    return own == bin->last ? (size_t)(bin->next - own->bytes) : own->used;
}

static bool spill_chunk(kl_bins *bins, kl_bin *from, chunk *own) {
    return spill(bins, from, &own->link, sizeof(kl_chunk_link) + used_in(from, own), (keyless_bytes){0});
}

bool kl_evict_bins(kl_bins *bins) {
    for (kl_bins_writer *writer = bins->writers; writer < bins->writers + bins->job->options.threads; writer++) {
        for (kl_bin *bin = writer->bins; bin && bin < writer->bins + bins->count; bin++) {
            for (chunk *next = bin->last; next; next = next->previous)
                if (!spill_chunk(bins, bin, next)) return false;
            bin->last = NULL;
            bin->next = bin->end = NULL;
        }
        release_slabs(bins->job, writer);
    }
    bins->held = 0;
    return true;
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

static bool has_spare(const kl_bins_writer *writer, size_t size) {
    return writer->spare && writer->spare->capacity >= size;
}

// The chunk has room for `size` bytes, and for `wanted` unless it is a spare one.
static bool start_chunk(kl_bins *bins, kl_bins_writer *writer, kl_bin *to, size_t size, size_t wanted) {
    chunk *fresh = writer->spare;
    if (has_spare(writer, size)) {
        writer->spare = fresh->previous;
    } else {
        const size_t capacity = kl_round_up(kl_max(size, wanted), PADDING);
        if (!(fresh = take_memory(bins, writer, sizeof(chunk) + capacity + PADDING))) return false;
        fresh->capacity = capacity;
    }
    if (to->last) to->last->used = used_in(to, to->last);
    fresh->previous = to->last;
    to->last = fresh;
    to->next = fresh->bytes;
    to->end = fresh->bytes + fresh->capacity;
    return true;
}

bool kl_add_to_new_chunk(kl_bins *bins, unsigned writer, uint64_t bin, const void *head, keyless_bytes body) {
    kl_bins_writer *own = bins->writers + writer;
    if (body.size > UINT32_MAX) return kl_fail(bins->job, KEYLESS_ERROR_LIMIT, "a value takes 4 GiB or more");
    if (!own->bins && !(own->bins = kl_job_allocate_zeroed(bins->job, bins->count * sizeof *own->bins))) return false;
    kl_bin *to = own->bins + bin;
    const size_t size = sizeof(uint32_t) + bins->head_bytes + body.size;
    const size_t capacity = to->last ? to->last->capacity : 0;
    // The other half of the cap is for the chunks that have yet to reach their limit.
    const bool is_full = bins->held > bins->cap / 2 && !bins->job->options.no_spill && !has_spare(own, size);
    if (is_full && size > bins->chunk_bytes) return spill_large_record(bins, to, head, body);
    if (is_full && to->last && capacity >= bins->chunk_bytes) {
        if (!spill_chunk(bins, to, to->last)) return false;
        to->next = to->last->bytes;
    } else {
        const size_t wanted = kl_clamp(2 * kl_max(capacity, size), SMALLEST_CHUNK, bins->chunk_bytes);
        if (!start_chunk(bins, own, to, size, wanted)) return false;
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
    kl_bins *heir; // or NULL
} reading;

static bool read_chunk(const reading *self, unsigned worker, const uint8_t *next, size_t size) {
    enum { AHEAD = 1024 };
    const size_t before_body = sizeof(uint32_t) + self->bins->head_bytes;
    keyless_bytes bodies[KL_BIN_BLOCK];
    for (const uint8_t *end = next + size; next < end;) {
        size_t count = 0;
        for (; count < KL_BIN_BLOCK && next < end; count++) {
            __builtin_prefetch(next + AHEAD); // each record waits for the size of the one before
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
        for (chunk *next = from->last, *previous; next; next = previous) {
            previous = next->previous;
            if (!read_chunk(self, worker, next->bytes, used_in(from, next))) return false;
            if (!self->heir) continue;
            next->previous = self->heir->writers[worker].spare;
            self->heir->writers[worker].spare = next;
        }
        if (!read_spilled(self, worker, from->spilled)) return false;
    }
    return true;
}

bool kl_read_bin(const kl_bins *bins, uint64_t bin, unsigned worker, kl_bodies_fn *receive, void *context) {
    return read_bin(&(reading){bins, receive, context, NULL}, worker, bin);
}

static bool read_all(reading self) {
    enum { LEAST_SHARED_RECORDS = 1 << 12 };
    const unsigned workers =
        kl_size_of_bins(self.bins).records < LEAST_SHARED_RECORDS ? 1 : self.bins->job->options.threads;
    return kl_parallel_for(workers, self.bins->count, read_bin, &self);
}

bool kl_read_bins(const kl_bins *bins, kl_bodies_fn *receive, void *context) {
    return read_all((reading){bins, receive, context, NULL});
}

bool kl_drain_bins(kl_bins *bins, kl_bins *heir, kl_bodies_fn *receive, void *context) {
    return read_all((reading){bins, receive, context, heir});
}
