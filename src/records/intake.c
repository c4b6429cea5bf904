#include "records/intake.h"

#include "records/streaming.h"
#include "records/value_log.h"

enum { UNKNOWN_COUNT_BIN_BITS = 9, REREAD_RECORDS = 1 << 19 };

static unsigned choose_bin_bits(const keyless_builder *builder, uint64_t budget) {
    const uint64_t expected = builder->source.expected;
    unsigned bits = expected || builder->arrays ? kl_bin_bits(expected) : UNKNOWN_COUNT_BIN_BITS;
    while (bits && kl_writer_bytes((uint64_t)1 << bits, builder->shape.words) > budget / 8) bits--;
    return bits;
}

static kl_retention choose_retention(const keyless_builder *builder, bool streams, uint64_t budget) {
    if (streams) return builder->source.repeatable ? KL_READS_AGAIN : KL_KEEPS_RECORDS;
    const uint64_t expected = builder->source.expected, bytes = expected * builder->shape.words * sizeof(uint64_t);
    const bool is_integer_array = builder->arrays && builder->job.options.key_type == KEYLESS_KEY_INT;
    return is_integer_array && expected >= REREAD_RECORDS && bytes / KL_QUARTERS <= budget / 2 ? KL_READS_QUARTERS
                                                                                               : KL_KEEPS_RECORDS;
}

static bool start_writers(keyless_builder *builder, uint64_t bins, uint64_t budget) {
    const uint64_t writer_bytes = kl_writer_bytes(bins, builder->shape.words) + KL_MIB;
    const unsigned count = (unsigned)kl_clamp(budget / 2 / writer_bytes, 1, builder->job.options.threads);
    builder->writers = kl_job_allocate(&builder->job, count * sizeof *builder->writers);
    if (!builder->writers) return false;
    builder->writer_count = count;
    for (unsigned i = 0; i < count; i++)
        builder->writers[i] = (kl_writer){.lock = PTHREAD_MUTEX_INITIALIZER, .values = KL_NO_VALUES};
    builder->rooms = kl_job_allocate(&builder->job, count * sizeof *builder->rooms);
    return builder->rooms != NULL;
}

bool kl_start_intake(keyless_builder *builder, bool streams) {
    const uint64_t budget = kl_intake_budget(&builder->job.options, streams);
    const unsigned bits = choose_bin_bits(builder, budget);
    const uint64_t bins = (uint64_t)1 << bits;
    if (!start_writers(builder, bins, budget)) return false;
    builder->retention = choose_retention(builder, streams, budget);
    builder->store = (kl_store){.job = &builder->job,
                                .words = builder->shape.words,
                                .bits = bits,
                                .writer_count = builder->writer_count,
                                .bins = bins,
                                .cap = budget - budget / 16,
                                .expected = builder->source.expected};
    return !kl_has_string_values(builder->job.options.value_type) || kl_start_value_log(builder);
}

void kl_free_intake(keyless_builder *builder) {
    kl_store_free(&builder->store);
    kl_free_bins(&builder->log);
    for (unsigned i = 0; i < builder->writer_count; i++) {
        pthread_mutex_destroy(&builder->writers[i].lock);
        kl_free_converter(&builder->job, builder->writers[i].converter);
    }
    kl_job_release(&builder->job, builder->rooms, builder->writer_count * sizeof *builder->rooms);
    kl_job_release(&builder->job, builder->writers, builder->writer_count * sizeof *builder->writers);
}

// The writer that this thread used last, whose buffers are in its cache; or else any that is free.
static unsigned find_writer(keyless_builder *builder) {
    for (int any = 0; any < 2; any++)
        for (unsigned i = 0; i < builder->writer_count; i++) {
            const pthread_t user = builder->writers[i].last_user;
            if ((any || !user || pthread_equal(user, pthread_self())) &&
                pthread_mutex_trylock(&builder->writers[i].lock) == 0)
                return i;
        }
    const unsigned writer = (unsigned)kl_mulhi(kl_secret_salt(), builder->writer_count);
    pthread_mutex_lock(&builder->writers[writer].lock);
    return writer;
}

unsigned kl_take_writer(keyless_builder *builder) {
    const unsigned writer = find_writer(builder);
    if (!pthread_equal(builder->writers[writer].last_user, pthread_self()))
        builder->writers[writer].last_user = pthread_self();
    return writer;
}

void kl_leave_writer(keyless_builder *builder, unsigned writer) {
    kl_finish_streaming();
    pthread_mutex_unlock(&builder->writers[writer].lock);
}
