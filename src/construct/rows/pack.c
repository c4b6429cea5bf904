// Laying out the fields, and packing each bin of slots into cells and vectors.
#include "construct/rows/rows.h"
#include "read/sweep_layout.h"

// ---- The layout ----

static void lay_out_fields(kl_row_build *build) {
    build->row_bits = build->check_bits;
    for (kl_row_column *column = build->columns; column < build->columns + build->count; column++) {
        const uint64_t bias = (uint64_t)kl_is_signed(column->type.dtype) << 63;
        for (unsigned which = 0; which < kl_count_field_words(&column->type); which++) {
            const kl_value_range range = column->survey.words[which];
            if (range.least > range.greatest) continue;
            column->field.bits[which] = (uint8_t)kl_bit_width(range.greatest - range.least);
            column->field.base[which] = range.least ^ bias;
        }
        column->field.has_null_bit = column->survey.has_nulls;
        column->field.position = build->row_bits;
        build->row_bits += kl_field_bits(&column->field);
    }
}

// ---- Packing a bin ----

// One pass over the bins fills the cells, or else the vectors of one column.
typedef struct packing {
    const kl_row_build *build;
    const kl_row_column *vectors;
    uint64_t at, slot_bits; // in the image, and of each slot there
    uint8_t *areas[KL_MOST_THREADS];
} packing;

KL_INLINE uint64_t position_of(const packing *self, const kl_bins *bins, keyless_bytes body) {
    return (kl_head_word(bins, body, 0) & kl_low_mask(self->build->slot_bits)) * self->slot_bits;
}

static void pack_column(const kl_row_build *build, unsigned c, const keyless_bytes *rows, const uint64_t *positions,
                        size_t count, uint8_t *cells) {
    const kl_row_column *column = build->columns + c;
    const kl_row_field field = column->field;
    uint64_t words[KL_BIN_BLOCK], at = field.position;
    for (size_t i = 0; field.has_null_bit && i < count; i++)
        cells[(positions[i] + at) / 8] |= (uint8_t)(kl_is_raw_null(rows[i], c) << (positions[i] + at) % 8);
    at += field.has_null_bit;
    if (column->dictionary) kl_find_string_numbers(build, c, rows, count, words);
    for (size_t i = 0; column->dictionary && i < count; i++) kl_flip_bits(cells, positions[i] + at, words[i]);
    for (unsigned which = 0; which < kl_count_field_words(&column->type); at += field.bits[which++]) {
        if (!field.bits[which]) continue;
        kl_load_field_words(column, which, rows, count, words);
        for (size_t i = 0; field.has_null_bit && i < count; i++)
            words[i] = kl_is_raw_null(rows[i], c) ? field.base[which] : words[i];
        for (size_t i = 0; i < count; i++) kl_flip_bits(cells, positions[i] + at, words[i] - field.base[which]);
    }
}

static bool pack_rows(void *context, unsigned worker, const keyless_bytes *rows, size_t count) {
    const packing *self = context;
    const kl_row_build *build = self->build;
    const uint64_t check_mask = kl_low_mask(build->check_bits);
    uint8_t *area = self->areas[worker];
    uint64_t positions[KL_BIN_BLOCK];
    for (size_t i = 0; i < count; i++) positions[i] = position_of(self, &build->rows, rows[i]);
    if (self->vectors) {
        for (size_t i = 0; i < count; i++)
            memcpy(area + positions[i] / 8, (const uint8_t *)rows[i].data + self->vectors->raw_at, self->slot_bits / 8);
        return true;
    }
    for (size_t i = 0; i < count; i++)
        kl_flip_bits(area, positions[i], kl_head_word(&build->rows, rows[i], 1) & check_mask);
    for (unsigned c = 0; c < build->count; c++) pack_column(build, c, rows, positions, count, area);
    return true;
}

static bool pack_numbers(void *context, unsigned worker, const keyless_bytes *bodies, size_t count) {
    const packing *self = context;
    const kl_bins *numbers = &self->build->numbers;
    for (size_t i = 0; i < count; i++) {
        const kl_row_field *field = &self->build->columns[kl_head_word(numbers, bodies[i], 1)].field;
        kl_flip_bits(self->areas[worker], position_of(self, numbers, bodies[i]) + field->position + field->has_null_bit,
                     kl_head_word(numbers, bodies[i], 2));
    }
    return true;
}

static bool pack_bin(void *context, unsigned worker, uint64_t bin) {
    packing *self = context;
    const kl_row_build *build = self->build;
    const uint64_t slots = kl_count_slots(build, bin), size = kl_divide_up(slots * self->slot_bits, 8);
    if (!self->vectors) memset(self->areas[worker], 0, size + KL_CELL_PADDING);
    if (!kl_read_bin(&build->rows, bin, worker, pack_rows, self)) return false;
    if (!self->vectors && !kl_read_bin(&build->numbers, bin, worker, pack_numbers, self)) return false;
    const uint64_t at = self->at + kl_first_slot(build, bin) / 8 * self->slot_bits;
    return kl_blob_write(build->image, at, self->areas[worker], size) && kl_advance(build->job, slots);
}

// Appends the cells, or a column's vectors, and says where.
static bool pack(const kl_row_build *build, const kl_row_column *vectors, uint64_t *at) {
    kl_job *job = build->job;
    packing self = {build, vectors, .slot_bits = vectors ? 8 * kl_item_size(&vectors->type) : build->row_bits};
    if (!kl_blob_extend(build->image, kl_divide_up(build->keys * self.slot_bits, 8) + KL_CELL_PADDING, &self.at))
        return false;
    *at = self.at;
    if (!self.slot_bits) return true;
    const size_t area_bytes = kl_divide_up(kl_count_slots(build, 0) * self.slot_bits, 8) + KL_CELL_PADDING;
    const unsigned workers = (unsigned)kl_min(kl_count_bin_workers(job, area_bytes), build->rows.count);
    bool ok = kl_begin_phase(job, "packing values", build->keys);
    for (unsigned i = 0; ok && i < workers; i++) ok = (self.areas[i] = kl_job_allocate(job, area_bytes)) != NULL;
    ok = ok && kl_parallel_for(workers, build->rows.count, pack_bin, &self);
    for (unsigned i = 0; i < workers; i++) kl_job_release(job, self.areas[i], area_bytes);
    return ok;
}

// ---- The whole ----

static bool write_arrays(kl_row_build *build, const kl_header *header) {
    enum { MOST_BYTES_BEYOND_RAW = 12 }; // for each key's check, and its strings' offsets
    const uint64_t raw_bytes = kl_size_of_bins(&build->builder->log).bytes;
    if (!kl_sort_rows(build, header)) return false;
    if (!kl_blob_expect(build->image, raw_bytes + build->keys * MOST_BYTES_BEYOND_RAW + 4 * KL_KIB)) return false;
    for (unsigned c = 0; c < build->count; c++) {
        kl_row_column *column = build->columns + c;
        if (kl_is_string(column->type.dtype) && !kl_write_string_column(build, c)) return false;
        if (kl_is_vector(&column->type) && !pack(build, column, &column->field.array.at)) return false;
    }
    lay_out_fields(build);
    uint64_t cells_at;
    return pack(build, NULL, &cells_at) &&
           kl_blob_write(build->image, header->root + offsetof(kl_sweep_root, cells_at), &cells_at, sizeof cells_at);
}

static bool write_section(const kl_row_build *build, kl_directory *directory) {
    const uint64_t row_bits = build->row_bits;
    kl_begin_section(directory, KL_ROWS_SECTION, build->image);
    bool ok = kl_blob_append(build->image, &row_bits, sizeof row_bits);
    for (unsigned c = 0; ok && c < build->count; c++)
        ok = kl_blob_append(build->image, &build->columns[c].field, sizeof(kl_row_field));
    kl_end_section(directory, build->image);
    return ok;
}

bool kl_write_rows(keyless_builder *builder, kl_blob *image, kl_header *header, kl_directory *directory) {
    kl_job *job = &builder->job;
    const keyless_options *options = &job->options;
    const bool is_lone = options->value_type != KEYLESS_VALUE_ROW;
    kl_row_build build = {builder,
                          job,
                          image,
                          header->keys,
                          header->check_bits,
                          header->check_bits,
                          is_lone ? 1 : options->value_column_count,
                          .is_lone = is_lone};
    build.columns = kl_job_allocate(job, build.count * sizeof *build.columns);
    if (!build.columns) return false;
    for (unsigned c = 0; c < build.count; c++)
        build.columns[c] =
            (kl_row_column){is_lone ? kl_plain_column(KEYLESS_DTYPE_BYTES) : options->value_columns[c],
                            is_lone ? 0 : kl_raw_item_at(options, c), .survey.words = {KL_NO_VALUES, KL_NO_VALUES}};
    const bool ok = (!build.keys || write_arrays(&build, header)) && write_section(&build, directory);
    for (unsigned c = 0; !is_lone && c < build.count; c++)
        kl_own_value_columns(builder)[c].has_nulls = build.columns[c].survey.has_nulls;
    kl_free_bins(&build.rows);
    kl_free_bins(&build.numbers);
    kl_free_bins(&builder->log);
    for (unsigned c = 0; c < build.count; c++) kl_drop_dictionary(build.columns + c);
    kl_job_release(job, build.columns, build.count * sizeof *build.columns);
    return ok;
}
