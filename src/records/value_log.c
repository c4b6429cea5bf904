#include "records/value_log.h"

#include "records/each_record.h"

// The log's bins are ranges of the keys' signatures.
static bool start_log(keyless_builder *builder, kl_bins *log, uint64_t bins, uint64_t cap) {
    return kl_start_bins(log, &builder->job, bins, sizeof(uint64_t) << builder->shape.wide, cap);
}

bool kl_start_value_log(keyless_builder *builder) {
    enum { LEAST_BITS = 6 };
    const uint64_t bins = (uint64_t)1 << kl_max(builder->store.bits, LEAST_BITS);
    return start_log(builder, &builder->log, bins, kl_log_budget(&builder->job.options));
}

KL_INLINE bool add_to_log(kl_bins *log, unsigned writer, const void *signature, keyless_bytes value) {
    const uint64_t bin = kl_mulhi(kl_load(signature), log->count);
    return log->head_bytes == sizeof(uint64_t)
               ? kl_add_to_bin(log, writer, bin, signature, sizeof(uint64_t), value)
               : kl_add_to_bin(log, writer, bin, signature, sizeof(kl_signature), value);
}

bool kl_log_values(keyless_builder *builder, kl_block block, const uint64_t *ids) {
    const keyless_bytes *values = block.batch->values_bytes + block.first;
    for (size_t i = 0; i < block.count; i++)
        if (kl_is_outside(ids[i]) &&
            !add_to_log(&builder->log, block.writer, block.records + i * builder->shape.words, values[i]))
            return false;
    return true;
}

// ---- Completing it ----

// A key of the merged set, and the hash of the value that it has kept.
typedef struct claim {
    kl_signature key;
    uint64_t id;
} claim;

typedef struct completion {
    keyless_builder *builder;
    kl_shape shape;
    kl_bins *kept;  // the log itself, unless it has values to lose
    kl_bins claims; // for those
} completion;

static bool claim_values(void *context, unsigned worker, const uint64_t *records, size_t count) {
    completion *self = context;
    kl_dictionary *dictionary = &self->builder->dictionary;
    kl_buffer buffer = {0};
    bool ok = true;
    for (const uint64_t *record = records; ok && record < records + count * self->shape.words;
         record += self->shape.words) {
        const claim made = {kl_record_signature(record, self->shape), kl_record_value(record, self->shape)};
        keyless_bytes string;
        if (!kl_is_outside(made.id))
            ok =
                kl_read_string(dictionary, made.id, &buffer, &string) && add_to_log(self->kept, worker, record, string);
        else if (self->claims.writers)
            ok = kl_add_to_bin(&self->claims, worker, kl_mulhi(*record, self->claims.count), &made, sizeof made,
                               (keyless_bytes){0});
    }
    kl_free_buffer(dictionary->job, &buffer);
    return ok;
}

// One bin's claims, in a hash table. An id of 0 marks a free slot, and 1 a claim that has been met.
typedef struct claim_table {
    completion *completion;
    claim *slots;
    uint64_t size, salt;
} claim_table;

static claim *find_claim(const claim_table *table, kl_signature key) {
    claim *slot = table->slots + kl_mulhi(kl_remix(key, table->salt), table->size);
    while (slot->id && !kl_same_signature(slot->key, key))
        slot = slot + 1 < table->slots + table->size ? slot + 1 : table->slots;
    return slot;
}

static bool enter_claims(void *context, unsigned worker, const keyless_bytes *bodies, size_t count) {
    (void)worker;
    for (size_t i = 0; i < count; i++) {
        claim made;
        memcpy(&made, (const uint8_t *)bodies[i].data - sizeof made, sizeof made);
        *find_claim(context, made.key) = made;
    }
    return true;
}

static bool keep_claimed(void *context, unsigned worker, const keyless_bytes *values, size_t count) {
    const claim_table *table = context;
    keyless_builder *builder = table->completion->builder;
    uint64_t words[2 * KL_BIN_BLOCK];
    KL_PICK_KERNEL(builder->job.isa, kl_sign_strings)(values, count, builder->job.options.seed, (kl_spread){0}, words);
    for (size_t i = 0; i < count; i++) {
        const kl_signature key = kl_logged_signature(&builder->log, values[i]);
        claim *slot = find_claim(table, key);
        if (slot->id != kl_outside_id((kl_signature){words[2 * i], words[2 * i + 1]})) continue;
        slot->id = 1;
        if (!add_to_log(table->completion->kept, worker, &key, values[i])) return false;
    }
    return true;
}

static uint64_t count_claim_slots(uint64_t claims) { return claims + claims / 2 + 1; }

static bool sift_bin(void *context, unsigned worker, uint64_t bin) {
    completion *self = context;
    kl_job *job = &self->builder->job;
    claim_table table = {self, NULL, count_claim_slots(kl_size_of_bin(&self->claims, bin).records), kl_secret_salt()};
    table.slots = kl_job_allocate_zeroed(job, table.size * sizeof *table.slots);
    const bool ok = table.slots && kl_read_bin(&self->claims, bin, worker, enter_claims, &table) &&
                    kl_read_bin(&self->builder->log, bin, worker, keep_claimed, &table);
    kl_job_release(job, table.slots, table.size * sizeof *table.slots);
    return ok;
}

static bool drop_repeats(completion *self, kl_set *set) {
    keyless_builder *builder = self->builder;
    kl_job *job = &builder->job;
    const uint64_t bins = builder->log.count, cap = kl_job_room(job) / 8;
    kl_bins kept = {0};
    self->kept = &kept;
    set->reserved = 2 * cap;
    bool ok = start_log(builder, &kept, bins, cap) && kl_start_bins(&self->claims, job, bins, sizeof(claim), cap);
    ok = ok && kl_for_each_record(set, KL_SIGN_BLOCK, claim_values, self);
    set->reserved = 0;
    const unsigned workers = kl_count_bin_workers(job, count_claim_slots(set->keys / bins) * sizeof(claim));
    ok = ok && kl_parallel_for(workers, bins, sift_bin, self);
    kl_free_bins(&self->claims);
    kl_free_bins(&builder->log);
    builder->log = kept;
    self->kept = NULL;
    return ok;
}

bool kl_complete_value_log(keyless_builder *builder, kl_set *set) {
    completion self = {builder, set->shape, .kept = &builder->log};
    const bool has_losers = set->keys < builder->count && kl_size_of_bins(&builder->log).records > 0;
    if (builder->is_log_complete || (!has_losers && !builder->dictionary.count)) return true;
    builder->is_log_complete = true;
    set->numbers = NULL;
    if (!kl_begin_phase(&builder->job, "gathering values", set->keys)) return false;
    const bool ok = has_losers ? drop_repeats(&self, set) : kl_for_each_record(set, KL_SIGN_BLOCK, claim_values, &self);
    kl_dictionary_free(&builder->dictionary);
    kl_dictionary_init(&builder->dictionary, &builder->job);
    return ok;
}
