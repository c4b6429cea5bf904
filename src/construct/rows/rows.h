// Writing a map's rows, once its keys have slots; read/rows.h has the layout.
//
// The logged rows are sorted into bins of consecutive slots, and each bin is then packed in memory. So the table is
// written in order, and may be of any size.
#ifndef KL_CONSTRUCT_ROWS_ROWS_H
#define KL_CONSTRUCT_ROWS_ROWS_H

#include "construct/sections.h"

// The image must hold a `slots` with no cells. This gives it its rows, and frees the log.
bool kl_write_rows(keyless_builder *builder, kl_blob *image, kl_header *header, kl_directory *directory);

// ---- What its steps share ----

// What the rows hold in one column.
typedef struct kl_column_survey {
    kl_value_range words[2];
    kl_bin_size strings; // that are not null
    bool has_nulls;
} kl_column_survey;

typedef struct kl_row_column {
    keyless_column type;
    size_t raw_at;
    kl_column_survey survey;
    kl_row_field field;
    kl_dictionary *dictionary; // of a column of few strings; those of any other get their numbers through bins
} kl_row_column;

typedef struct kl_row_build {
    keyless_builder *builder;
    kl_job *job;
    kl_blob *image;
    uint64_t keys;
    unsigned check_bits, row_bits, count;
    bool is_lone; // a logged value is one string, and no raw row
    kl_row_column *columns;
    unsigned slot_bits; // a bin has 2^slot_bits slots
    kl_bins rows;       // a row's head is its slot and its check word
    kl_bins numbers;    // heads alone: a slot, a column, and the number of the string there
} kl_row_build;

KL_INLINE bool kl_is_null_in(const kl_row_build *build, keyless_bytes row, unsigned column) {
    return !build->is_lone && kl_is_raw_null(row, column);
}

KL_INLINE keyless_bytes kl_string_in(const kl_row_build *build, keyless_bytes row, unsigned column) {
    return build->is_lone ? row : kl_raw_string(row, build->columns[column].raw_at);
}

// The numbers that a column of numbers puts in its field: 1 or 2. Other columns have none of their own.
static inline unsigned kl_count_field_words(const keyless_column *type) {
    return kl_is_string(type->dtype) || kl_is_vector(type) ? 0 : 1u + kl_is_wide(type->dtype);
}

// One of those numbers for each row, before its base is taken off.
void kl_load_field_words(const kl_row_column *column, unsigned which, const keyless_bytes *rows, size_t count,
                         uint64_t *words);

static inline uint64_t kl_first_slot(const kl_row_build *build, uint64_t bin) { return bin << build->slot_bits; }

static inline uint64_t kl_count_slots(const kl_row_build *build, uint64_t bin) {
    return kl_min(build->keys - kl_first_slot(build, bin), (uint64_t)1 << build->slot_bits);
}

// Moves the log to `rows`, and surveys the columns.
bool kl_sort_rows(kl_row_build *build, const kl_header *header);

// The numbers of the rows' strings, from the column's dictionary. A null gets 0.
void kl_find_string_numbers(const kl_row_build *build, unsigned column, const keyless_bytes *rows, size_t count,
                            uint64_t *numbers);
void kl_drop_dictionary(kl_row_column *column);

// Appends a column's strings, in whichever layout is smaller, and describes that in its field.
bool kl_write_string_column(kl_row_build *build, unsigned column);

#endif
