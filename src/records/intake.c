#include "records/intake.h"

#include "records/streaming.h"

enum { UNKNOWN_COUNT_BIN_BITS = 9, REREAD_RECORDS = 1 << 19 };

// Such a build keeps no more than a buffer of keys.
static bool streams(const keyless_options *options) { return options->method == KEYLESS_METHOD_BBHASH; }

// For the lanes and the store. The rest of the budget is for solving, and for string values.
static uint64_t intake_budget(const keyless_options *options) {
    const uint64_t bytes = kl_has_string_values(options->value_type) ? options->memory / 2 : options->memory / 8 * 7;
    return streams(options) ? kl_min(bytes / 4, (8 + 4 * (uint64_t)options->threads) * KL_MIB) : bytes;
}

static unsigned choose_bin_bits(const keyless_builder *builder, uint64_t budget) {
    const uint64_t expected = builder->source.expected;
    unsigned bits = expected || builder->is_array ? kl_bin_bits(expected) : UNKNOWN_COUNT_BIN_BITS;
    while (bits && kl_writer_bytes((uint64_t)1 << bits, builder->shape.words) > budget / 8) bits--;
    return bits;
}

// Signing an integer again costs less than a fresh page for it does.
static void choose_rereading(keyless_builder *builder, uint64_t budget) {
    const keyless_options *options = &builder->job.options;
    const uint64_t expected = builder->source.expected;
    builder->in_quarters = !streams(options) && builder->is_array && options->key_type == KEYLESS_KEY_INT &&
                           expected >= REREAD_RECORDS &&
                           expected * builder->shape.words * sizeof(uint64_t) / KL_QUARTERS <= budget / 2;
    builder->rereads = builder->in_quarters || (streams(options) && builder->source.repeatable);
}

static bool start_lanes(keyless_builder *builder, uint64_t bins, uint64_t budget) {
    const uint64_t lane_bytes = kl_writer_bytes(bins, builder->shape.words) + KL_MIB;
    const unsigned count = (unsigned)kl_clamp(budget / 2 / lane_bytes, 1, builder->job.options.threads);
    builder->lanes = kl_job_allocate(&builder->job, count * sizeof *builder->lanes);
    if (!builder->lanes) return false;
    builder->lane_count = count;
    for (unsigned i = 0; i < count; i++)
        builder->lanes[i] = (kl_adder){.lock = PTHREAD_MUTEX_INITIALIZER, .values = KL_NO_VALUES};
    builder->rooms = kl_job_allocate(&builder->job, count * sizeof *builder->rooms);
    return builder->rooms != NULL;
}

bool kl_start_intake(keyless_builder *builder) {
    const uint64_t budget = intake_budget(&builder->job.options);
    const unsigned bits = choose_bin_bits(builder, budget);
    const uint64_t bins = (uint64_t)1 << bits;
    if (!start_lanes(builder, bins, budget)) return false;
    choose_rereading(builder, budget);
    builder->store = (kl_store){.job = &builder->job,
                                .words = builder->shape.words,
                                .bits = bits,
                                .lane_count = builder->lane_count,
                                .bins = bins,
                                .cap = budget - budget / 16,
                                .expected = builder->source.expected};
    return true;
}

void kl_free_intake(keyless_builder *builder) {
    kl_store_free(&builder->store);
    for (unsigned i = 0; i < builder->lane_count; i++) pthread_mutex_destroy(&builder->lanes[i].lock);
    kl_job_release(&builder->job, builder->rooms, builder->lane_count * sizeof *builder->rooms);
    kl_job_release(&builder->job, builder->lanes, builder->lane_count * sizeof *builder->lanes);
}

// The lane that this thread used last, whose buffers are in its cache; or else any that is free.
static unsigned find_lane(keyless_builder *builder) {
    for (int any = 0; any < 2; any++)
        for (unsigned i = 0; i < builder->lane_count; i++) {
            const pthread_t user = builder->lanes[i].last_user;
            if ((any || !user || pthread_equal(user, pthread_self())) &&
                pthread_mutex_trylock(&builder->lanes[i].lock) == 0)
                return i;
        }
    const unsigned lane = (unsigned)kl_mulhi(kl_secret_salt(), builder->lane_count);
    pthread_mutex_lock(&builder->lanes[lane].lock);
    return lane;
}

unsigned kl_take_adder(keyless_builder *builder) {
    const unsigned lane = find_lane(builder);
    if (!pthread_equal(builder->lanes[lane].last_user, pthread_self())) builder->lanes[lane].last_user = pthread_self();
    return lane;
}

void kl_leave_adder(keyless_builder *builder, unsigned lane) {
    kl_finish_streaming();
    pthread_mutex_unlock(&builder->lanes[lane].lock);
}
