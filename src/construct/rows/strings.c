// A column of strings among the rows: as a dictionary, with numbers for the fields, or in the order of the slots.
#include "construct/list_writer.h"
#include "construct/rows/rows.h"
#include "records/numbering.h"

#include <stdlib.h>

// ---- In the order of the slots ----

typedef struct slot_writing {
    kl_row_build *build;
    unsigned column;
    uint64_t text_at, written;
    kl_sequencer sequencer;
    kl_list_writer offsets;
} slot_writing;

// A bin's strings are gathered as a word for each slot, which ends up as where its string ends, and then the text.
typedef struct bin_strings {
    const slot_writing *all;
    uint64_t first_slot, *ends;
    uint8_t *text; // NULL while the sizes are noted
} bin_strings;

static bool gather_strings(void *context, unsigned worker, const keyless_bytes *rows, size_t count) {
    (void)worker;
    const bin_strings *self = context;
    const kl_row_build *build = self->all->build;
    for (size_t i = 0; i < count; i++) {
        const keyless_bytes string = kl_string_in(build, rows[i], self->all->column);
        uint64_t *end = self->ends + (kl_head_word(&build->rows, rows[i], 0) - self->first_slot);
        if (self->text)
            memcpy(self->text + *end - string.size, string.data, string.size);
        else
            *end = string.size;
    }
    return true;
}

static bool append_strings(void *context, uint64_t bin, void *data, size_t size) {
    slot_writing *self = context;
    const uint64_t slots = kl_count_slots(self->build, bin), *ends = data, bytes = size - slots * sizeof *ends;
    for (uint64_t slot = 0; slot < slots; slot++)
        if (!kl_add_to_list(&self->offsets, self->written + ends[slot])) return false;
    self->written += bytes;
    return kl_blob_write(self->build->image, self->text_at + self->written - bytes, ends + slots, bytes);
}

static bool write_bin(void *context, unsigned worker, uint64_t bin) {
    slot_writing *self = context;
    kl_row_build *build = self->build;
    const uint64_t slots = kl_count_slots(build, bin);
    const size_t most = slots * sizeof(uint64_t) + kl_size_of_bin(&build->rows, bin).bytes;
    bin_strings strings = {self, kl_first_slot(build, bin), kl_job_allocate(build->job, most), NULL};
    bool ok = strings.ends && kl_read_bin(&build->rows, bin, worker, gather_strings, &strings);
    if (ok) {
        for (uint64_t slot = 1; slot < slots; slot++) strings.ends[slot] += strings.ends[slot - 1];
        strings.text = (uint8_t *)(strings.ends + slots);
        ok = kl_read_bin(&build->rows, bin, worker, gather_strings, &strings) &&
             kl_sequence(&self->sequencer, bin, strings.ends, slots * sizeof(uint64_t) + strings.ends[slots - 1]);
    }
    kl_job_release(build->job, strings.ends, most);
    if (!ok) kl_sequencer_wake(&self->sequencer);
    return ok && kl_advance(build->job, slots);
}

static bool write_in_slots(kl_row_build *build, unsigned column) {
    kl_row_field *field = &build->columns[column].field;
    field->in_slots = true;
    field->array = (kl_strings){.count = build->keys, .bytes = build->columns[column].survey.strings.bytes};
    const uint64_t index_bytes = kl_string_index_bytes(field->array, true);
    if (!kl_blob_extend(build->image, index_bytes + field->array.bytes, &field->array.at)) return false;
    if (!kl_begin_phase(build->job, "writing strings", build->keys)) return false;
    slot_writing *self = kl_job_allocate_frame(build->job, sizeof *self);
    if (!self) return false;
    self->build = build;
    self->column = column;
    self->text_at = field->array.at + index_bytes;
    self->written = 0;
    kl_sequencer_init(&self->sequencer, build->job, append_strings, self);
    kl_start_list(&self->offsets, build->image, field->array.at, kl_lay_out_offsets(field->array));
    const uint64_t bin_bytes = kl_size_of_bin(&build->rows, 0).bytes + (sizeof(uint64_t) << build->slot_bits);
    const bool ok = kl_add_to_list(&self->offsets, 0) &&
                    kl_parallel_for(kl_count_bin_workers(build->job, bin_bytes), build->rows.count, write_bin, self) &&
                    kl_finish_list(&self->offsets);
    kl_sequencer_free(&self->sequencer);
    free(self);
    return ok;
}

// Returns whether a dictionary is smaller, and if so gives the field room for its numbers.
static bool choose_dictionary(const kl_row_build *build, kl_row_column *column, kl_bin_size distinct) {
    const kl_strings in_slots = {.count = build->keys, .bytes = column->survey.strings.bytes};
    const kl_strings dictionary = {.count = distinct.records, .bytes = distinct.bytes};
    const unsigned bits = dictionary.count ? kl_bit_width(dictionary.count - 1) : 0;
    const uint64_t size =
        kl_string_index_bytes(dictionary, false) + dictionary.bytes + kl_packed_bytes(build->keys, bits);
    if (size > kl_string_index_bytes(in_slots, true) + in_slots.bytes) return false;
    column->field.bits[0] = (uint8_t)bits;
    return true;
}

// ---- As a dictionary of any size ----

typedef struct column_numbering {
    kl_row_build *build;
    unsigned column;
    kl_numbering numbering;
} column_numbering;

static bool add_strings(void *context, unsigned worker, const keyless_bytes *rows, size_t count) {
    column_numbering *self = context;
    const kl_row_build *build = self->build;
    keyless_bytes strings[KL_BIN_BLOCK];
    kl_signature owners[KL_BIN_BLOCK];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        strings[kept] = kl_string_in(build, rows[i], self->column);
        owners[kept] = (kl_signature){kl_head_word(&build->rows, rows[i], 0), self->column};
        kept += !kl_is_null_in(build, rows[i], self->column);
    }
    return kl_add_to_numbering(&self->numbering, worker, strings, owners, kept);
}

static bool keep_numbers(void *context, unsigned worker, const kl_signature *owners, const uint64_t *numbers,
                         size_t count) {
    kl_row_build *build = context;
    for (size_t i = 0; i < count; i++) {
        const uint64_t head[] = {owners[i].high, owners[i].low, numbers[i]};
        if (!kl_add_to_bin(&build->numbers, worker, head[0] >> build->slot_bits, head, sizeof head, (keyless_bytes){0}))
            return false;
    }
    return true;
}

static bool write_many_strings(kl_row_build *build, unsigned column) {
    kl_row_column *own = build->columns + column;
    column_numbering self = {build, .column = column};
    bool ok = kl_start_numbering(&self.numbering, build->job, own->survey.strings);
    ok = ok && kl_read_bins(&build->rows, add_strings, &self) && kl_count_strings(&self.numbering);
    const bool has_dictionary = ok && choose_dictionary(build, own, self.numbering.distinct);
    if (has_dictionary) ok = kl_write_numbered(&self.numbering, build->image, &own->field.array, keep_numbers, build);
    kl_free_numbering(&self.numbering);
    return ok && (has_dictionary || write_in_slots(build, column));
}

// ---- As a dictionary that stays in the cache, which gives the same bytes ----

typedef struct few_strings {
    const kl_row_build *build;
    unsigned column;
    uint64_t most;
    atomic_bool are_many;
} few_strings;

static bool intern_strings(void *context, unsigned worker, const keyless_bytes *rows, size_t count) {
    (void)worker;
    few_strings *self = context;
    keyless_bytes strings[KL_BIN_BLOCK];
    uint64_t ids[KL_BIN_BLOCK];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        strings[kept] = kl_string_in(self->build, rows[i], self->column);
        kept += !kl_is_null_in(self->build, rows[i], self->column);
    }
    if (self->are_many || !kl_intern(self->build->columns[self->column].dictionary, strings, kept, ids)) return false;
    bool are_many = false;
    for (size_t i = 0; i < kept; i++) are_many |= ids[i] >= self->most;
    if (are_many) self->are_many = true;
    return !are_many;
}

void kl_find_string_numbers(const kl_row_build *build, unsigned column, const keyless_bytes *rows, size_t count,
                            uint64_t *numbers) {
    kl_dictionary *dictionary = build->columns[column].dictionary;
    keyless_bytes strings[KL_BIN_BLOCK];
    if (!count) return;
    for (size_t i = 0; i < count; i++) strings[i] = kl_string_in(build, rows[i], column);
    (void)kl_intern(dictionary, strings, count, numbers); // It is frozen, and so cannot fail.
    for (size_t i = 0; i < count; i++)
        numbers[i] = kl_is_null_in(build, rows[i], column) ? 0 : dictionary->numbers[numbers[i]];
}

void kl_drop_dictionary(kl_row_column *column) {
    if (column->dictionary) kl_dictionary_free(column->dictionary);
    free(column->dictionary);
    column->dictionary = NULL;
}

static bool write_dictionary(const kl_row_build *build, kl_row_column *column) {
    kl_strings *strings = &column->field.array;
    column->dictionary->is_frozen = true;
    if (!column->dictionary->count) return true;
    if (!kl_number_strings(column->dictionary)) return false;
    *strings = kl_measure_strings(column->dictionary);
    return kl_blob_extend(build->image, kl_string_index_bytes(*strings, false) + strings->bytes, &strings->at) &&
           kl_write_some_strings(column->dictionary, build->image, *strings, 0, 0);
}

bool kl_write_string_column(kl_row_build *build, unsigned column) {
    if (build->is_lone) return write_in_slots(build, column);
    kl_row_column *own = build->columns + column;
    own->dictionary = kl_job_allocate_frame(build->job, sizeof *own->dictionary);
    if (!own->dictionary) return false;
    kl_dictionary_init(own->dictionary, build->job);
    // The dictionaries of all the columns stay until the cells are packed.
    const uint64_t share = kl_job_room(build->job) / 8 / build->count;
    const uint64_t string_bytes =
        2 * (KL_DICTIONARY_ENTRY_BYTES + own->survey.strings.bytes / (own->survey.strings.records + 1));
    few_strings few = {build, column, kl_min(share / string_bytes, KL_MANY_STRINGS), false};
    const bool are_few = kl_read_bins(&build->rows, intern_strings, &few);
    if (are_few && choose_dictionary(build, own, (kl_bin_size){own->dictionary->count, own->dictionary->bytes.size}))
        return write_dictionary(build, own);
    kl_drop_dictionary(own);
    return !kl_is_stopped(build->job) && (are_few ? write_in_slots : write_many_strings)(build, column);
}
