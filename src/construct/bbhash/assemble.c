// The schedule of `bbhash`, which streams its keys level by level as the paper does.
//
// One pass marks a level, and another sifts out the keys that it left over, into scratch. With no scratch allowed, the
// levels stay in memory, and each pass reads the source and drops the keys that they place. Either way, the leftovers
// move into memory once they are few. A level too large for the budget is done in slices, with two passes each.
#include "construct/bbhash/levels.h"
#include "construct/bbhash/writer.h"
#include "construct/methods.h"
#include "records/each_record.h"

#include <math.h>

enum {
    FEW_LEFTOVERS_DIVISOR = 50, // 2% of the keys
    FEW_LEFTOVERS = 1 << 18,
    LEFTOVER_BIN_BITS = 4, // only so that threads can share the reading
    GAMMA_FRACTION_BITS = 20,
};

typedef struct bbhash_build {
    kl_job *job;
    kl_bbhash_writer writer;
    kl_set *input, leftovers; // `input` is the assembly's set, and then `leftovers`
    kl_store stores[2], *output;
    uint64_t remaining;
    // Settled levels whose keys are still in the input, and after them the slice in hand.
    kl_bbhash_slice slices[KL_BBHASH_MOST_LEVELS + 1];
    unsigned held;
    kl_bbhash_rest *rest;
    atomic_uint_fast64_t rest_count;
} bbhash_build;

// The records that the first `levels` slices leave over. Returns their number, and may point `*records` at `buffer`.
static size_t sift(const bbhash_build *build, unsigned levels, const uint64_t **records, size_t count,
                   uint64_t *buffer) {
    for (unsigned i = 0; i < levels; i++, *records = buffer)
        count = kl_sift_keys(&build->slices[i], *records, count, build->input->shape, buffer);
    return count;
}

static bool mark_block(void *context, unsigned worker, const uint64_t *records, size_t count) {
    (void)worker;
    const bbhash_build *build = context;
    uint64_t buffer[2 * KL_BBHASH_BLOCK];
    count = sift(build, build->held, &records, count, buffer);
    kl_mark_keys(&build->slices[build->held], records, count, build->input->shape, build->job->options.threads > 1);
    return true;
}

static bool keep_block(void *context, unsigned worker, const uint64_t *records, size_t count) {
    const bbhash_build *build = context;
    uint64_t buffer[2 * KL_BBHASH_BLOCK];
    count = sift(build, build->held + 1, &records, count, buffer);
    return kl_store_add(build->output, worker, records, count);
}

static bool read_input(bbhash_build *build, const char *phase, kl_block_fn *receive) {
    return kl_begin_phase(build->job, phase, build->input->keys) &&
           kl_for_each_record(build->input, KL_BBHASH_BLOCK, receive, build);
}

static void release_held(bbhash_build *build) {
    for (; build->held; build->held--) {
        const kl_bbhash_slice *slice = &build->slices[build->held - 1];
        kl_job_release(build->job, slice->words, slice->count / 8);
    }
}

// Keeps the settled slice, in half the memory that marking took.
static bool hold_level(bbhash_build *build) {
    kl_bbhash_slice *slice = &build->slices[build->held];
    uint64_t *words = kl_job_allocate(build->job, slice->count / 8);
    if (!words) return false;
    slice->words = memcpy(words, slice->words, slice->count / 8);
    build->held++;
    return true;
}

static bool are_few(const bbhash_build *build, uint64_t keys) {
    const uint64_t bytes = keys * build->input->shape.words * sizeof(uint64_t);
    return keys <= kl_max(build->writer.assembly->set->keys / FEW_LEFTOVERS_DIVISOR, FEW_LEFTOVERS) &&
           bytes <= kl_job_room(build->job) / (build->input->merging ? 16 : 4);
}

static bool start_output(bbhash_build *build, uint64_t expected) {
    kl_job *job = build->job;
    const bool in_memory = job->options.no_spill || are_few(build, expected);
    const unsigned bits = expected > FEW_LEFTOVERS / 16 ? LEFTOVER_BIN_BITS : 0;
    const uint64_t cap = kl_leftover_budget(&job->options);
    build->input->reserved = in_memory ? expected * build->input->shape.words * 10 : cap;
    build->output = &build->stores[build->input->store == &build->stores[0]];
    *build->output = (kl_store){.job = job,
                                .words = build->input->shape.words,
                                .bits = bits,
                                .writer_count = job->options.threads,
                                .bins = (uint64_t)1 << bits,
                                .expected = expected,
                                .cap = in_memory ? UINT64_MAX : cap};
    return kl_store_start(build->output);
}

// Marks and writes one slice, and then sifts the input or holds the slice.
static bool build_slice(bbhash_build *build, kl_bbhash_slice slice) {
    kl_job *job = build->job;
    build->slices[build->held] = slice;
    if (!read_input(build, "marking a level", mark_block)) return false;
    build->remaining -= kl_settle_slice(&slice);
    if (!kl_write_bbhash_bits(&build->writer, slice.words, slice.count / 64)) return false;
    if (job->options.no_spill && !are_few(build, build->remaining)) return hold_level(build);
    return (build->output || start_output(build, build->remaining)) &&
           (!build->remaining || read_input(build, "sifting a level", keep_block));
}

static bool build_level(bbhash_build *build, unsigned depth) {
    kl_job *job = build->job;
    const uint64_t gamma = (uint64_t)ldexp(job->options.gamma, GAMMA_FRACTION_BITS), keys = build->remaining;
    const uint64_t size = kl_round_up((uint64_t)((kl_u128)keys * gamma >> GAMMA_FRACTION_BITS), 64);
    const uint64_t room = kl_job_room(job) / 4 * (build->input->merging ? 1 : 3); // in bytes, of four positions each
    const uint64_t most = job->options.no_spill ? size : kl_max(room * 4 / 64, 1) * 64;
    for (uint64_t first = 0; first < size; first += most) {
        const uint64_t count = kl_min(most, size - first);
        uint64_t *words = kl_job_allocate_zeroed(job, count / 4);
        const bool ok = words && build_slice(build, (kl_bbhash_slice){kl_salt(depth), size, first, count, words});
        kl_job_release(job, words, count / 4);
        if (!ok) return false;
    }
    build->writer.file.sizes[build->writer.file.root.levels++] = size;
    if (build->output) {
        release_held(build);
        if (build->input == &build->leftovers) kl_store_free(build->input->store);
        build->leftovers =
            (kl_set){job, build->input->shape, build->remaining, build->remaining, .store = build->output};
        build->input = &build->leftovers;
        build->output = NULL;
    }
    // A level places over a third of distinct keys, and no repeated one.
    const bool is_stuck = keys >= 256 && keys - build->remaining < keys / 8;
    return !is_stuck || build->writer.assembly->design->is_distinct || kl_get_stuck(job);
}

static bool list_block(void *context, unsigned worker, const uint64_t *records, size_t count) {
    (void)worker;
    bbhash_build *build = context;
    const kl_shape shape = build->input->shape;
    uint64_t buffer[2 * KL_BBHASH_BLOCK];
    count = sift(build, build->held, &records, count, buffer);
    const uint64_t first = atomic_fetch_add(&build->rest_count, count);
    if (first + count > build->remaining) return kl_fail_changed(build->job);
    for (size_t i = 0; i < count; i++)
        build->rest[first + i].signature = kl_record_signature(records + i * shape.words, shape);
    return true;
}

static bool write_rest(bbhash_build *build) {
    const size_t size = 2 * build->remaining * sizeof *build->rest; // qsort takes as much again

    build->rest = kl_job_allocate(build->job, size);
    const bool ok = build->rest && (!build->remaining || read_input(build, "listing the last keys", list_block)) &&
                    (build->rest_count == build->remaining || kl_fail_changed(build->job)) &&
                    (kl_sort_bbhash_rest(build->rest, build->remaining) || kl_get_stuck(build->job)) &&
                    kl_finish_bbhash(&build->writer, build->rest, build->remaining, true);
    kl_job_release(build->job, build->rest, size);
    return ok;
}

// ---- Check bits, which need the finished function ----

typedef struct cell_filler {
    kl_bbhash_reader reader; // with no cells, so that it gives every key's number
    kl_cell_format format;
    kl_shape shape;
    uint64_t *cells;
} cell_filler;

static bool fill_block(void *context, unsigned worker, const uint64_t *records, size_t count) {
    (void)worker;
    const cell_filler *filler = context;
    uint64_t signatures[2 * KL_BBHASH_BLOCK], indexes[KL_BBHASH_BLOCK];
    for (size_t i = 0; i < count; i++) {
        const kl_signature signature = kl_record_signature(records + i * filler->shape.words, filler->shape);
        memcpy(signatures + 2 * i, &signature, sizeof signature);
    }
    kl_bbhash_find_many(&filler->reader.base, (kl_query){signatures, true, count, indexes, NULL}, KL_BBHASH_OWN);
    for (size_t i = 0; i < count; i++) __builtin_prefetch(filler->cells + indexes[i] * filler->format.bits / 64, 1);
    for (size_t i = 0; i < count; i++) {
        const uint64_t position = indexes[i] * filler->format.bits;
        const kl_signature signature = kl_record_signature(records + i * filler->shape.words, filler->shape);
        const kl_u128 bits = (kl_u128)kl_make_cell(&filler->format, signature, 0).check << position % 64;
        __atomic_fetch_or(filler->cells + position / 64, (uint64_t)bits, __ATOMIC_RELAXED);
        if (bits >> 64) __atomic_fetch_or(filler->cells + position / 64 + 1, (uint64_t)(bits >> 64), __ATOMIC_RELAXED);
    }
    return true;
}

// A table that goes to a file is read back for this, so it must fit in the budget.
static bool fill_cells(const kl_assembly *assembly, uint64_t cells_at) {
    kl_blob *image = assembly->image;
    kl_job *job = image->job;
    uint8_t *copy = image->bytes ? NULL : kl_job_allocate(job, image->size), *bytes = copy ? copy : image->bytes;
    if (!bytes) return false;
    cell_filler filler = {.reader.base.keys = assembly->set->keys,
                          .format = assembly->design->cell,
                          .shape = assembly->set->shape,
                          .cells = (uint64_t *)(bytes + cells_at)};
    const kl_image view = {bytes, image->size, assembly->header->root, false, false};
    const bool ok = (!copy || kl_blob_read(image, 0, copy, image->size)) &&
                    kl_open_bbhash(&filler.reader.base, &view) != KL_UNSOUND &&
                    kl_begin_phase(job, "adding check bits", assembly->set->keys) &&
                    kl_for_each_record(assembly->set, KL_BBHASH_BLOCK, fill_block, &filler) &&
                    (!copy || kl_blob_write(image, 0, copy, image->size));
    kl_job_release(job, copy, image->size);
    return ok;
}

static bool assemble_bbhash(const kl_assembly *assembly) {
    kl_set *set = assembly->set;
    const keyless_options *options = &set->job->options;
    bbhash_build build = {.job = set->job, .input = set, .remaining = set->keys};
    const double likely_bits =
        options->gamma * exp(1 / options->gamma) * (1.01 + 64.0 / options->rank_interval) + assembly->design->cell.bits;
    bool ok = kl_start_bbhash(&build.writer, assembly, options->rank_interval) &&
              kl_blob_expect(assembly->image, (uint64_t)((double)set->keys * likely_bits / 8) + 1024);
    for (unsigned depth = 0; ok && build.remaining && depth < options->levels; depth++) ok = build_level(&build, depth);
    ok = ok && write_rest(&build);
    release_held(&build);
    kl_store_free(&build.stores[0]);
    kl_store_free(&build.stores[1]);
    kl_free_bbhash_writer(&build.writer);
    return ok && (!assembly->design->cell.bits || fill_cells(assembly, build.writer.file.root.cells_at));
}

const kl_method kl_bbhash_method = {assemble_bbhash, NULL, KL_SOLVER_NOTICES, true};
