#include "records/numbering.h"

#include "records/each_part.h"

bool kl_start_numbering(kl_numbering *numbering, kl_job *job, kl_bin_size strings) {
    const uint64_t work = strings.records * 2 * KL_DICTIONARY_ENTRY_BYTES + strings.bytes * 2;
    const unsigned bits = kl_choose_bin_bits(job, work);
    *numbering = (kl_numbering){job, .bits = bits};
    numbering->before = kl_job_allocate(job, sizeof *numbering->before << bits);
    if (!numbering->before) return false;
    const unsigned workers = (unsigned)kl_min(kl_count_bin_workers(job, 2 * (work >> bits)), (uint64_t)1 << bits);
    numbering->dictionaries = kl_job_allocate(job, workers * sizeof *numbering->dictionaries);
    if (!numbering->dictionaries) return false;
    for (; numbering->workers < workers; numbering->workers++) {
        kl_dictionary_init(numbering->dictionaries + numbering->workers, job);
        numbering->dictionaries[numbering->workers].shared_bits = bits;
    }
    return kl_start_bins(&numbering->bins, job, (uint64_t)1 << bits, sizeof(kl_signature), kl_job_room(job) / 3);
}

void kl_free_numbering(kl_numbering *numbering) {
    kl_free_bins(&numbering->bins);
    for (unsigned worker = 0; worker < numbering->workers; worker++)
        kl_dictionary_free(numbering->dictionaries + worker);
    kl_job_release(numbering->job, numbering->dictionaries, numbering->workers * sizeof *numbering->dictionaries);
    kl_job_release(numbering->job, numbering->before, sizeof *numbering->before << numbering->bits);
}

bool kl_add_to_numbering(kl_numbering *numbering, unsigned worker, const keyless_bytes *strings,
                         const kl_signature *owners, size_t count) {
    const kl_job *job = numbering->job;
    uint64_t words[2 * KL_BIN_BLOCK];
    KL_PICK_KERNEL(job->isa, kl_sign_strings)(strings, count, job->options.seed, (kl_spread){0}, words);
    for (size_t i = 0; i < count; i++)
        if (!kl_add_to_bin(&numbering->bins, worker, kl_bin_of(words[2 * i], numbering->bits), owners + i,
                           sizeof *owners, strings[i]))
            return false;
    return true;
}

static bool intern_strings(void *context, unsigned worker, const keyless_bytes *strings, size_t count) {
    const kl_numbering *numbering = context;
    uint64_t ids[KL_BIN_BLOCK];
    return kl_intern(numbering->dictionaries + worker, strings, count, ids);
}

static bool fill_dictionary(kl_numbering *numbering, unsigned worker, uint64_t bin) {
    kl_empty_dictionary(numbering->dictionaries + worker);
    return kl_read_bin(&numbering->bins, bin, worker, intern_strings, numbering);
}

static bool count_bin(void *context, unsigned worker, uint64_t bin) {
    kl_numbering *numbering = context;
    const kl_dictionary *dictionary = numbering->dictionaries + worker;
    if (!fill_dictionary(numbering, worker, bin)) return false;
    numbering->before[bin] = (kl_bin_size){dictionary->count, dictionary->bytes.size};
    return kl_advance(numbering->job, kl_size_of_bin(&numbering->bins, bin).records);
}

bool kl_count_strings(kl_numbering *numbering) {
    if (!kl_begin_phase(numbering->job, "counting strings", kl_size_of_bins(&numbering->bins).records)) return false;
    if (!kl_parallel_for(numbering->workers, numbering->bins.count, count_bin, numbering)) return false;
    for (uint64_t bin = 0; bin < numbering->bins.count; bin++) {
        const kl_bin_size own = numbering->before[bin];
        numbering->before[bin] = numbering->distinct;
        numbering->distinct.records += own.records;
        numbering->distinct.bytes += own.bytes;
    }
    return true;
}

typedef struct writing {
    kl_numbering *numbering;
    kl_blob *blob;
    kl_strings strings;
    kl_numbers_fn *receive;
    void *context;
    pthread_mutex_t lock; // neighbouring bins' offsets share a byte
} writing;

typedef struct bin_writing {
    const writing *all;
    uint64_t first_number;
} bin_writing;

static bool tell_owners(void *context, unsigned worker, const keyless_bytes *strings, size_t count) {
    const bin_writing *self = context;
    const kl_numbering *numbering = self->all->numbering;
    kl_dictionary *dictionary = numbering->dictionaries + worker;
    uint64_t numbers[KL_BIN_BLOCK];
    kl_signature owners[KL_BIN_BLOCK];
    if (!kl_intern(dictionary, strings, count, numbers)) return false;
    for (size_t i = 0; i < count; i++) {
        numbers[i] = self->first_number + dictionary->numbers[numbers[i]];
        memcpy(owners + i, (const uint8_t *)strings[i].data - sizeof *owners, sizeof *owners);
    }
    return self->all->receive(self->all->context, worker, owners, numbers, count) && kl_advance(numbering->job, count);
}

static bool write_bin(void *context, unsigned worker, uint64_t bin) {
    writing *self = context;
    kl_numbering *numbering = self->numbering;
    kl_dictionary *dictionary = numbering->dictionaries + worker;
    const kl_bin_size before = numbering->before[bin];
    if (!kl_size_of_bin(&numbering->bins, bin).records) return true;
    if (!fill_dictionary(numbering, worker, bin) || !kl_number_strings(dictionary)) return false;
    pthread_mutex_lock(&self->lock);
    const bool ok = kl_write_some_strings(dictionary, self->blob, self->strings, before.records, before.bytes);
    pthread_mutex_unlock(&self->lock);
    return ok && kl_read_bin(&numbering->bins, bin, worker, tell_owners, &(bin_writing){self, before.records});
}

bool kl_write_numbered(kl_numbering *numbering, kl_blob *blob, kl_strings *written, kl_numbers_fn *receive,
                       void *context) {
    *written = (kl_strings){.count = numbering->distinct.records, .bytes = numbering->distinct.bytes};
    if (!written->count) return true;
    if (!kl_blob_extend(blob, kl_string_index_bytes(*written, false) + written->bytes, &written->at)) return false;
    if (!kl_begin_phase(numbering->job, "numbering strings", kl_size_of_bins(&numbering->bins).records)) return false;
    writing self = {numbering, blob, *written, receive, context, PTHREAD_MUTEX_INITIALIZER};
    return kl_parallel_for(numbering->workers, numbering->bins.count, write_bin, &self);
}
