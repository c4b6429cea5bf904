// Sorting the logged rows by their keys' slots, and finding the ranges of their columns on the way.
#include "construct/rows/rows.h"
#include "read/sweep_layout.h"
#include "records/value_log.h"

#include <stdlib.h>

void kl_load_field_words(const kl_row_column *column, unsigned which, const keyless_bytes *rows, size_t count,
                         uint64_t *words) {
    const size_t at = column->raw_at;
    const unsigned spare = 64 - 8 * (unsigned)kl_min(kl_item_size(&column->type), sizeof(uint64_t));
    const uint64_t sign = kl_is_signed(column->type.dtype) ? (uint64_t)1 << (63 - spare) : 0;
    for (size_t i = 0; !which && i < count; i++)
        words[i] = ((kl_load((const uint8_t *)rows[i].data + at) & UINT64_MAX >> spare) ^ sign) - sign;
    for (size_t i = 0; which && i < count; i++) {
        const uint8_t *item = (const uint8_t *)rows[i].data + at;
        words[i] = kl_load(item + 8) + (kl_load(item) >> 63);
    }
}

static void survey_column(const kl_row_build *build, unsigned c, const keyless_bytes *rows, size_t count,
                          kl_column_survey *survey) {
    const kl_row_column *column = build->columns + c;
    keyless_bytes present[KL_BIN_BLOCK];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        present[kept] = rows[i];
        kept += !kl_is_null_in(build, rows[i], c);
    }
    survey->has_nulls |= kept < count;
    survey->strings.records += kept;
    for (size_t i = 0; kl_is_string(column->type.dtype) && i < kept; i++)
        survey->strings.bytes += kl_string_in(build, present[i], c).size;
    const keyless_value_type order = kl_is_signed(column->type.dtype) ? KEYLESS_VALUE_INT : KEYLESS_VALUE_UINT;
    for (unsigned which = 0; which < kl_count_field_words(&column->type); which++) {
        uint64_t words[KL_BIN_BLOCK];
        kl_load_field_words(column, which, present, kept, words);
        survey->words[which] = kl_join_ranges(survey->words[which], kl_range_of_words(words, kept, 1, order));
    }
}

typedef struct sorting {
    kl_row_build *build;
    kl_sweep_reader slots;
    kl_column_survey *surveys; // for each worker, of each column
    size_t stride;             // between workers, who must not share a cache line
} sorting;

static bool sort_block(void *context, unsigned worker, const keyless_bytes *rows, size_t count) {
    sorting *self = context;
    kl_row_build *build = self->build;
    for (size_t i = 0; i < count; i++) {
        const kl_signature key = kl_logged_signature(&build->builder->log, rows[i]);
        const uint64_t head[] = {kl_find_slot(&self->slots, key), kl_check_word(key)};
        if (!kl_add_to_bin(&build->rows, worker, head[0] >> build->slot_bits, head, sizeof head, rows[i])) return false;
    }
    for (unsigned c = 0; c < build->count; c++)
        survey_column(build, c, rows, count, self->surveys + worker * self->stride + c);
    return kl_advance(build->job, count);
}

static void join_surveys(kl_column_survey *all, const kl_column_survey *more) {
    for (size_t which = 0; which < 2; which++)
        all->words[which] = kl_join_ranges(all->words[which], more->words[which]);
    all->strings.records += more->strings.records;
    all->strings.bytes += more->strings.bytes;
    all->has_nulls |= more->has_nulls;
}

static bool sort_and_survey(sorting *self) {
    kl_row_build *build = self->build;
    const size_t count = build->job->options.threads * self->stride, size = count * sizeof *self->surveys;
    self->surveys = kl_job_allocate(build->job, size);
    if (!self->surveys) return false;
    for (size_t i = 0; i < count; i++) self->surveys[i] = (kl_column_survey){.words = {KL_NO_VALUES, KL_NO_VALUES}};
    const bool ok = kl_drain_bins(&build->builder->log, &build->rows, sort_block, self);
    for (size_t i = 0; i < count; i++)
        if (i % self->stride < build->count) join_surveys(&build->columns[i % self->stride].survey, self->surveys + i);
    kl_job_release(build->job, self->surveys, size);
    return ok;
}

// A bin starts on a byte of the cells, so it has a multiple of eight slots.
static bool start_bins(kl_row_build *build) {
    enum { BYTES_PER_SLOT = 16, LEAST_SLOT_BITS = 3 };
    kl_job *job = build->job;
    const uint64_t work = kl_size_of_bins(&build->builder->log).bytes + build->keys * BYTES_PER_SLOT;
    build->slot_bits =
        (unsigned)kl_max(kl_bit_width((build->keys >> kl_choose_bin_bits(job, work)) / 2), LEAST_SLOT_BITS);
    const uint64_t bins = ((build->keys - 1) >> build->slot_bits) + 1;
    return kl_start_bins(&build->rows, job, bins, 2 * sizeof(uint64_t), kl_job_room(job) / 3) &&
           kl_start_bins(&build->numbers, job, bins, 3 * sizeof(uint64_t), kl_job_room(job) / 8);
}

bool kl_sort_rows(kl_row_build *build, const kl_header *header) {
    if (!start_bins(build) || !kl_begin_phase(build->job, "sorting values", build->keys)) return false;
    sorting *self = kl_job_allocate_frame(build->job, sizeof *self);
    if (!self) return false;
    *self = (sorting){build, .slots.base.keys = build->keys, .stride = build->count + 1};
    const kl_image image = {kl_map_blob(build->image), build->image->size, .root = header->root};
    const bool ok = image.bytes && kl_open_levels(&self->slots.base, &image) && sort_and_survey(self);
    kl_unmap_blob(build->image, image.bytes);
    free(self);
    // A file that is cut short under its mapping is the one way for the levels not to open.
    return ok || kl_fail_changed(build->job);
}
