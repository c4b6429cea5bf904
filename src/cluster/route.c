// The steps that read a source: packing its records into parcels, and finding a repeated key in it.
#include "cluster/message.h"
#include "options/options.h"
#include "os/parallel.h"

enum { SMALLEST_PARCEL = 512, LARGEST_PARCEL = 256 << 10 };

typedef struct router {
    keyless_builder *builder;
    uint32_t shares;
    keyless_send *send;
    void *context;
    uint64_t seed;
    size_t capacity; // of a parcel, with its checksum
    // For each writer, once it is used: how full each share's parcel is, and then the parcels.
    uint8_t *writers[KL_MOST_THREADS];
} router;

static size_t parcels_at(const router *self) { return kl_round_up(self->shares * sizeof(size_t), KL_CACHE_LINE); }
static size_t writer_bytes(const router *self) { return parcels_at(self) + self->shares * self->capacity; }

static bool send_message(const router *self, uint64_t share, keyless_bytes message) {
    keyless_error error = kl_callback_error();
    error.status = self->send(self->context, (uint32_t)share, message, &error);
    return !error.status || kl_fail_with(&self->builder->job, &error);
}

static KL_NOINLINE bool send_parcel(const router *self, uint64_t share, uint8_t *parcel, size_t *size) {
    const size_t filled = *size;
    *size = 0;
    return !filled || send_message(self, share, kl_seal_message(&self->builder->job, self->seed, parcel, filled));
}

// Integer keys have a profile that says nothing, unless some were skipped.
static void send_profile(const router *self) {
    const kl_job *job = &self->builder->job;
    struct {
        kl_profile profile;
        uint8_t seal[KL_SEAL_BYTES];
    } message = {.profile = kl_gather_profile(self->builder)};
    if (memcmp(&message.profile, &(kl_profile){0}, sizeof message.profile) != 0)
        send_message(self, 0, kl_seal_message(job, kl_message_seed(job, KL_PROFILE), &message, sizeof message.profile));
}

KL_INLINE bool pack_numbers(const router *self, kl_block block, unsigned words) {
    const size_t record_bytes = words * sizeof(uint64_t), capacity = self->capacity;
    const uint64_t shares = self->shares;
    size_t *sizes = (size_t *)self->writers[block.writer];
    uint8_t *parcels = self->writers[block.writer] + parcels_at(self);
    for (const uint64_t *record = block.records; record < block.records + block.count * words; record += words) {
        const uint64_t share = kl_mulhi(*record, shares);
        uint8_t *parcel = parcels + share * capacity;
        const size_t size = sizes[share];
        sizes[share] = size + record_bytes;
        kl_copy_record((uint64_t *)(parcel + size), record, words);
        if (KL_UNLIKELY(size + 2 * record_bytes + KL_SEAL_BYTES > capacity) &&
            !send_parcel(self, share, parcel, sizes + share))
            return false;
    }
    return true;
}

static bool pack_strings(const router *self, kl_block block) {
    kl_job *job = &self->builder->job;
    const size_t words = self->builder->shape.words, record_bytes = words * sizeof(uint64_t);
    size_t *sizes = (size_t *)self->writers[block.writer];
    bool ok = true;
    for (size_t i = 0; ok && i < block.count; i++) {
        const uint64_t *record = block.records + i * words, share = kl_mulhi(*record, self->shares);
        const keyless_bytes string = block.batch->values_bytes[block.first + i];
        size_t size = record_bytes + string.size;
        const size_t needed = size + KL_SEAL_BYTES;
        uint8_t *parcel = self->writers[block.writer] + parcels_at(self) + share * self->capacity;
        if (sizes[share] + needed > self->capacity && !send_parcel(self, share, parcel, sizes + share)) return false;
        const bool fits = needed <= self->capacity;
        uint8_t *to = fits ? parcel + sizes[share] : kl_job_allocate(job, needed);
        if (!to) return false;
        memcpy(to, record, record_bytes);
        if (string.size) memcpy(to + record_bytes, string.data, string.size);
        if (fits) {
            sizes[share] += size;
        } else {
            ok = send_parcel(self, share, to, &size);
            kl_job_release(job, to, needed);
        }
    }
    return ok;
}

static bool pack_records(void *context, kl_block block) {
    router *self = context;
    uint8_t **writer = self->writers + block.writer;
    if (!*writer) {
        if (!(*writer = kl_job_allocate(&self->builder->job, writer_bytes(self)))) return false;
        memset(*writer, 0, parcels_at(self));
    }
    if (!kl_check_values_fit(self->builder, block)) return false;
    if (block.batch->values_bytes) return pack_strings(self, block);
    switch (self->builder->shape.words) { // constant widths unroll
    case 1: return pack_numbers(self, block, 1);
    case 2: return pack_numbers(self, block, 2);
    default: return pack_numbers(self, block, self->builder->shape.words);
    }
}

static void route(router *self) {
    keyless_builder *builder = self->builder;
    kl_job *job = &builder->job;
    const uint64_t fair = kl_parcel_budget(&job->options) / builder->writer_count / self->shares;
    self->capacity = kl_clamp(fair / KL_CACHE_LINE * KL_CACHE_LINE, SMALLEST_PARCEL, LARGEST_PARCEL - KL_CACHE_LINE);
    self->seed = kl_message_seed(job, KL_PARCEL);
    kl_read_source(builder, pack_records, self);
    for (uint8_t **writer = self->writers; writer < self->writers + builder->writer_count; writer++) {
        for (uint64_t share = 0; *writer && !kl_is_stopped(job) && share < self->shares; share++)
            send_parcel(self, share, *writer + parcels_at(self) + share * self->capacity, (size_t *)*writer + share);
        kl_job_release(job, *writer, writer_bytes(self));
    }
    if (!kl_is_stopped(job)) send_profile(self);
}

keyless_status keyless_route(const keyless_options *options, const keyless_source *source, uint32_t shares,
                             keyless_send *send, void *context, keyless_error *error) {
    router self = {.shares = shares, .send = send, .context = context};
    keyless_options fitted;
    keyless_status status = kl_resolve_options(options, UINT64_MAX, &fitted, error);
    if (status) return status;
    // Each thread fills a parcel for each share.
    const uint64_t least = kl_max(shares, 1) * (SMALLEST_PARCEL + sizeof(size_t));
    fitted.threads = (unsigned)kl_clamp(kl_parcel_budget(&fitted) / least, 1, fitted.threads);
    status = kl_new_node(&fitted, *source, &self.builder, error);
    if (!self.builder) return status;
    if (kl_check_shares(&self.builder->job, 0, shares)) route(&self);
    status = kl_job_status(&self.builder->job, error);
    keyless_builder_free(self.builder);
    return status;
}

_Static_assert(sizeof(kl_conflict) + KL_SEAL_BYTES <= KEYLESS_FINDING_BYTES, "a finding fits");

keyless_status keyless_locate(const keyless_options *options, const keyless_source *source, keyless_bytes plan,
                              char finding[KEYLESS_FINDING_BYTES], keyless_error *error) {
    keyless_builder *builder;
    keyless_status status = kl_new_node(options, *source, &builder, error);
    if (!builder) return status;
    kl_job *job = &builder->job;
    kl_signature culprit;
    if (kl_open_message(job, kl_message_seed(job, KL_WARRANT), &plan) &&
        kl_take_copy(job, &plan, &culprit, sizeof culprit)) {
        kl_conflict conflict = kl_start_conflict(builder, culprit);
        kl_locate_conflict(builder, &conflict);
        memcpy(memset(finding, 0, KEYLESS_FINDING_BYTES), &conflict, sizeof conflict);
        kl_seal_message(job, kl_message_seed(job, KL_FINDING), finding, KEYLESS_FINDING_BYTES - KL_SEAL_BYTES);
    }
    status = kl_job_status(job, error);
    keyless_builder_free(builder);
    return status;
}
