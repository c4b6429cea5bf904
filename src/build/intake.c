#include "build/intake.h"

#include "base/parallel.h"
#include "base/simd.h"
#include "base/spelling.h"
#include "build/spelled.h"

// A batch is cut into slices of this many records, and shared among threads if it has several.
enum {
    SLICE_RECORDS = 1 << 16,
    SHARED_RECORDS = 4 * SLICE_RECORDS,
    UNKNOWN_COUNT_BIN_BITS = 9,
    REREAD_RECORDS = 1 << 19
};

KL_INLINE kl_value_range range_of_values(const uint64_t *values, size_t count, size_t stride, keyless_value_type type) {
    kl_value_range range = KL_NO_VALUES;
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = values[i * stride] ^ kl_value_bias(type);
        range = kl_join_ranges(range, (kl_value_range){value, value});
    }
    return range;
}

kl_value_range kl_range_of(const uint64_t *records, size_t count, kl_shape shape, keyless_value_type type) {
    return shape.has_value ? range_of_values(records + kl_value_word(shape), count, shape.words, type) : KL_NO_VALUES;
}

bool kl_check_values_fit(keyless_builder *builder, kl_piece piece) {
    const keyless_options *options = &builder->job.options;
    if (!options->is_mutable) return true;
    const kl_cell_format cell = kl_mutable_cell(0, options->value_type, options->value_bits);
    for (size_t i = piece.first; i < piece.first + piece.count; i++) {
        if (piece.batch->values_u64[i] - cell.value_base <= cell.value_mask) continue;
        keyless_error error;
        kl_misfit_error(&error, piece.batch->values_u64[i], options->value_type, cell.value_bits);
        error.places[0] = kl_place_in(piece.batch, i);
        return kl_fail_with(&builder->job, &error);
    }
    return true;
}

bool kl_store_piece(void *context, kl_piece piece) {
    kl_store *store = context;
    return store->overflowed || kl_store_add(store, piece.lane, piece.records, piece.count);
}

static bool keep_records(void *context, kl_piece piece) {
    keyless_builder *builder = context;
    if (!kl_check_values_fit(builder, piece)) return false;
    if (piece.batch->is_excluded) builder->excluded += piece.count;
    kl_intake_lane *lane = &builder->lanes[piece.lane];
    lane->values = kl_join_ranges(
        lane->values, kl_range_of(piece.records, piece.count, builder->shape, builder->job.options.value_type));
    return builder->rereads || kl_store_piece(&builder->store, piece);
}

bool kl_start_intake(keyless_builder *builder) {
    kl_job *job = &builder->job;
    const uint64_t expected = builder->source.expected, memory = job->options.memory;
    // The rest of the budget is for solving, and for string values.
    uint64_t cap = kl_has_string_values(job->options.value_type) ? memory / 2 : memory / 8 * 7;
    const bool streams = job->options.method == KEYLESS_METHOD_BBHASH; // it keeps no more than a buffer of keys
    if (streams) cap = kl_min(cap / 4, (8 + 4 * (uint64_t)job->options.threads) * KL_MIB);
    unsigned bits = expected || builder->is_array ? kl_bin_bits(expected) : UNKNOWN_COUNT_BIN_BITS;
    while (bits && kl_lane_bytes((uint64_t)1 << bits, builder->shape.words) > cap / 8) bits--;
    const uint64_t bins = (uint64_t)1 << bits, lane_bytes = kl_lane_bytes(bins, builder->shape.words) + KL_MIB;
    const unsigned lane_count = (unsigned)kl_clamp(cap / 2 / lane_bytes, 1, job->options.threads);
    builder->lanes = kl_job_allocate(job, lane_count * sizeof *builder->lanes);
    if (!builder->lanes) return false;
    builder->lane_count = lane_count;
    for (unsigned i = 0; i < lane_count; i++)
        builder->lanes[i] = (kl_intake_lane){.lock = PTHREAD_MUTEX_INITIALIZER, .values = KL_NO_VALUES};
    builder->range = KL_ALL_HASHES;
    builder->pass = keep_records;
    builder->pass_context = builder;
    builder->store = (kl_store){.job = job,
                                .words = builder->shape.words,
                                .bits = bits,
                                .lane_count = lane_count,
                                .bins = bins,
                                .cap = cap - cap / 16,
                                .expected = expected};
    // Signing an integer again costs less than a fresh page for it does.
    builder->in_quarters = !streams && builder->is_array && job->options.key_type == KEYLESS_KEY_INT &&
                           expected >= REREAD_RECORDS &&
                           expected * builder->shape.words * sizeof(uint64_t) / KL_QUARTERS <= cap / 2;
    builder->rereads = builder->in_quarters || (streams && builder->source.repeatable);
    return (builder->rereads || kl_store_start(&builder->store)) && kl_begin_phase(job, "reading", expected);
}

void kl_free_intake(keyless_builder *builder) {
    kl_store_free(&builder->store);
    for (unsigned i = 0; i < builder->lane_count; i++) pthread_mutex_destroy(&builder->lanes[i].lock);
    kl_job_release(&builder->job, builder->lanes, builder->lane_count * sizeof *builder->lanes);
}

static void sign_keys(const keyless_builder *builder, kl_piece piece, kl_selection *kept) {
    const kl_job *job = &builder->job;
    const kl_hash_range range = builder->range;
    const size_t left = piece.batch->count - piece.first, words = builder->shape.words;
    uint64_t signatures[2 * KL_SIGN_BLOCK];
    if (!builder->shape.wide) {
        kl_select_integers_fn *select = KL_PICK_KERNEL(job->isa, kl_select_integers);
        select(piece.batch->keys_u64 + piece.first, left, kl_salt(job->options.seed), range,
               words == 1 ? piece.records : signatures, kept);
        for (size_t i = 0; words > 1 && i < kept->count; i++) piece.records[i * words] = signatures[i];
        return;
    }
    kl_sign_strings_fn *sign = KL_PICK_KERNEL(job->isa, kl_sign_strings);
    sign(piece.batch->keys_bytes + piece.first, left, job->options.seed, signatures);
    size_t count = 0;
    uint64_t digest = 0;
    for (size_t i = 0; i < piece.count; i++) {
        memcpy(piece.records + count * words, signatures + 2 * i, 2 * sizeof *signatures);
        kept->indexes[count] = i;
        count += signatures[2 * i] - range.first <= range.span;
        digest += signatures[2 * i];
    }
    kept->count = count;
    kept->digest = digest;
}

// Turns a block of the batch into the records that the pass wants, and adds to its lane's digest.
static bool make_records(keyless_builder *builder, kl_piece *piece) {
    const kl_shape shape = builder->shape;
    const keyless_batch *batch = piece->batch;
    uint64_t *restrict records = piece->records,
                       made[KL_SIGN_BLOCK]; // values: strings' ids, or whether keys are members
    kl_selection kept;
    kept.wants_indexes = shape.has_value;
    sign_keys(builder, *piece, &kept);
    const keyless_bytes *strings = batch->values_bytes ? batch->values_bytes + piece->first : NULL;
    for (size_t i = 0; strings && builder->passes_strings && i < piece->count; i++) made[i] = strings[i].size;
    if (strings && !builder->passes_strings && !kl_intern(&builder->dictionary, strings, piece->count, made))
        return false;
    if (shape.has_value) {
        for (size_t i = 0; builder->job.options.has_exclusions && i < piece->count; i++) made[i] = !batch->is_excluded;
        // NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): check_batch has seen to it that there are values
        const uint64_t *values = batch->values_u64 ? batch->values_u64 + piece->first : made;
        for (size_t i = 0; i < piece->count; i++) kept.digest += values[i];
        for (size_t i = 0; i < kept.count; i++)
            records[i * shape.words + kl_value_word(shape)] = values[kept.indexes[i]];
        // NOLINTEND(clang-analyzer-core.uninitialized.Assign)
    }
    for (size_t i = 0; shape.has_place && i < kept.count; i++)
        records[i * shape.words + kl_place_word(shape)] = kl_place_in(batch, piece->first + kept.indexes[i]);
    builder->lanes[piece->lane].digest += kept.digest;
    piece->count = kept.count;
    return true;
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

unsigned kl_take_lane(keyless_builder *builder) {
    const unsigned lane = find_lane(builder);
    if (!pthread_equal(builder->lanes[lane].last_user, pthread_self())) builder->lanes[lane].last_user = pthread_self();
    return lane;
}

void kl_leave_lane(keyless_builder *builder, unsigned lane) {
    kl_finish_streaming();
    pthread_mutex_unlock(&builder->lanes[lane].lock);
}

typedef struct addition {
    keyless_builder *builder;
    keyless_batch batch;
} addition;

typedef struct lane_user {
    keyless_builder *builder;
    unsigned lane;
} lane_user;

static bool add_records(lane_user user, const keyless_batch *batch, size_t begin, size_t end) {
    keyless_builder *builder = user.builder;
    uint64_t records[KL_SIGN_BLOCK * KL_MOST_RECORD_WORDS];
    builder->lanes[user.lane].records += end - begin;
    for (size_t first = begin; first < end; first += KL_SIGN_BLOCK) {
        kl_piece piece = {records, kl_min(end - first, KL_SIGN_BLOCK), user.lane, batch, first};
        if (!make_records(builder, &piece) || !builder->pass(builder->pass_context, piece)) return false;
    }
    return true;
}

static bool add_spelled(void *user, const keyless_batch *batch) {
    return add_records(*(lane_user *)user, batch, 0, batch->count);
}

static bool add_slice(void *context, unsigned worker, uint64_t slice) {
    (void)worker;
    const addition *adding = context;
    keyless_builder *builder = adding->builder;
    const size_t begin = slice * SLICE_RECORDS, end = kl_min(begin + SLICE_RECORDS, adding->batch.count);
    lane_user user = {builder, kl_take_lane(builder)};
    kl_intake_lane *lane = &builder->lanes[user.lane];
    const uint64_t before = lane->records;
    const bool ok = kl_is_spelled(builder->job.options.key_type)
                        ? kl_read_spelled(&builder->job, &adding->batch, begin, end, add_spelled, &user)
                        : add_records(user, &adding->batch, begin, end);
    const uint64_t added = lane->records - before;
    kl_leave_lane(builder, user.lane);
    return ok && kl_advance(&builder->job, builder->count ? 0 : added); // later passes count what they keep
}

static bool check_batch(keyless_builder *builder, const keyless_batch *batch) {
    kl_job *job = &builder->job;
    const bool wide = job->options.key_type != KEYLESS_KEY_INT, is_map = job->options.kind == KEYLESS_MAP;
    const bool strings = kl_has_string_values(job->options.value_type);
    if (!builder->pass) return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "the builder has finished");
    if (!batch->count) return true;
    if ((batch->keys_bytes != NULL) != wide || (batch->keys_u64 != NULL) == wide)
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "key type %s takes its keys as %s",
                       keyless_key_type_name(job->options.key_type), wide ? "byte strings" : "64-bit integers");
    if (batch->are_sequences && job->options.key_type != KEYLESS_KEY_KMER)
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "sequences need key type kmer");
    if (batch->is_excluded && !job->options.has_exclusions)
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "excluded keys need options.has_exclusions");
    if (!is_map && (batch->values_u64 || batch->values_bytes))
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "only a map takes values");
    if (is_map && ((batch->values_bytes != NULL) != strings || (batch->values_u64 != NULL) == strings))
        return kl_fail(job, KEYLESS_ERROR_ARGUMENT, "a map of value type %s needs its values, as %s",
                       keyless_value_type_name(job->options.value_type), strings ? "byte strings" : "64-bit words");
    return true;
}

keyless_status keyless_builder_add(keyless_builder *builder, const keyless_batch *batch, keyless_error *error) {
    if (!builder->job.failed && check_batch(builder, batch)) {
        addition adding = {builder, *batch};
        const uint64_t before = atomic_fetch_add(&builder->added, batch->count);
        if (!batch->has_first_place) adding.batch.first_place = before;
        kl_parallel_for(batch->count < SHARED_RECORDS ? 1 : builder->lane_count,
                        kl_divide_up(batch->count, SLICE_RECORDS), add_slice, &adding);
    }
    return kl_job_status(&builder->job, error);
}

static bool run_pass(keyless_builder *builder, kl_hash_range range, kl_pass_fn *pass, void *context, uint64_t *count,
                     uint64_t *digest) {
    builder->range = range;
    builder->pass = pass;
    builder->pass_context = context;
    builder->added = 0;
    keyless_error error = {.message = "the source failed", .places = {KEYLESS_UNKNOWN_PLACE, KEYLESS_UNKNOWN_PLACE}};
    if (builder->source.read) error.status = builder->source.read(builder->source.context, builder, &error);
    builder->pass = NULL;
    *count = *digest = 0;
    for (unsigned i = 0; i < builder->lane_count; i++) {
        *digest += builder->lanes[i].digest;
        *count += builder->lanes[i].records;
        builder->lanes[i].digest = builder->lanes[i].records = 0;
    }
    return error.status ? kl_fail_with(&builder->job, &error) : !builder->job.failed;
}

// The caller's arrays will be read again, and their values are all that there is to learn from them now.
static bool read_values(keyless_builder *builder, const keyless_batch *arrays) {
    if (!check_batch(builder, arrays)) return false;
    builder->count = arrays->count;
    if (!arrays->values_u64) return true;
    builder->lanes[0].values = range_of_values(arrays->values_u64, arrays->count, 1, builder->job.options.value_type);
    return kl_check_values_fit(builder, (kl_piece){.count = arrays->count, .batch = arrays});
}

bool kl_end_first_pass(keyless_builder *builder) {
    const keyless_batch *arrays = builder->is_array ? builder->source.context : NULL;
    const bool needs_keys = !arrays || !builder->rereads || (builder->shape.has_value && !arrays->values_u64);
    if (needs_keys ? !run_pass(builder, KL_ALL_HASHES, keep_records, builder, &builder->count, &builder->digest)
                   : !read_values(builder, arrays))
        return false;
    builder->values = KL_NO_VALUES;
    for (unsigned i = 0; i < builder->lane_count; i++)
        builder->values = kl_join_ranges(builder->values, builder->lanes[i].values);
    if (builder->store.overflowed) kl_store_free(&builder->store);
    return true;
}

bool kl_store_source(keyless_builder *builder) {
    if (!builder->rereads || builder->in_quarters || builder->job.options.no_spill) return true;
    return kl_store_start(&builder->store) && kl_begin_phase(&builder->job, "reading again", 0) &&
           kl_read_again(builder, KL_ALL_HASHES, kl_store_piece, &builder->store);
}

bool kl_read_source(keyless_builder *builder, kl_pass_fn *pass, void *context) {
    uint64_t count, digest;
    return run_pass(builder, KL_ALL_HASHES, pass, context, &count, &digest);
}

bool kl_read_again(keyless_builder *builder, kl_hash_range range, kl_pass_fn *pass, void *context) {
    uint64_t count, digest;
    if (!run_pass(builder, range, pass, context, &count, &digest)) return false;
    return builder->is_array || (count == builder->count && digest == builder->digest) ||
           kl_fail_changed(&builder->job);
}
