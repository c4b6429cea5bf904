// A section is left out if it would say no more than the header does.
#include "construct/sections.h"

void kl_begin_section(kl_directory *directory, size_t section, const kl_blob *image) {
    kl_directory_entry *entry = directory->entries + directory->count;
    memcpy(entry->name, kl_section_names[section], sizeof entry->name);
    entry->at = image->size;
}

void kl_end_section(kl_directory *directory, const kl_blob *image) {
    kl_directory_entry *entry = directory->entries + directory->count++;
    entry->size = image->size - entry->at;
}

static bool append_string(kl_blob *image, const char *text) { return kl_blob_append(image, text, strlen(text) + 1); }

// ---- "Columns" ----

typedef struct column_list {
    kl_columns_head head;
    const keyless_column *keys, *values;
} column_list;

static const keyless_column *column_at(const column_list *list, size_t index) {
    return index < list->head.key_columns ? list->keys + index : list->values + (index - list->head.key_columns);
}

static bool write_column_list(const column_list *list, kl_blob *image) {
    const size_t count = list->head.key_columns + list->head.value_columns;
    size_t at = sizeof list->head + count * sizeof(kl_column_entry);
    bool ok = kl_blob_append(image, &list->head, sizeof list->head);
    for (size_t i = 0; ok && i < count; i++) {
        const keyless_column *column = column_at(list, i);
        const size_t zone_at = at + strlen(column->name) + 1;
        const kl_column_entry entry = {(uint8_t)column->dtype, (uint8_t)column->scale, (uint8_t)column->precision,
                                       column->has_nulls,      column->length,         (uint32_t)at,
                                       (uint32_t)zone_at};
        at = zone_at + strlen(column->time_zone) + 1;
        ok = kl_blob_append(image, &entry, sizeof entry);
    }
    for (size_t i = 0; ok && i < count; i++)
        ok = append_string(image, column_at(list, i)->name) && append_string(image, column_at(list, i)->time_zone);
    return ok;
}

static bool is_implied(const keyless_column *column, keyless_dtype implied) {
    return !*column->name && !column->has_nulls && column->dtype == implied;
}

static bool write_columns(const keyless_options *options, const kl_design *design, kl_blob *image,
                          const kl_header *header, kl_directory *directory) {
    const bool has_rows = header->value_type == KEYLESS_VALUE_ROW, is_map = header->kind == KEYLESS_MAP;
    keyless_column lone =
        options->value_column_count ? *options->value_columns : kl_plain_column(KEYLESS_DTYPE_DEFAULT);
    lone.dtype = design->dtype ? design->dtype : kl_implied_dtype(header);
    lone.has_nulls = design->has_nulls;
    column_list list = {
        {options->key_column_count, has_rows ? options->value_column_count : is_map, design->null_value},
        options->key_columns,
        has_rows ? options->value_columns : &lone};
    if (list.head.key_columns == 1 && is_implied(list.keys, kl_implied_key_dtype(header->key_type)))
        list.head.key_columns = 0;
    if (!list.head.key_columns && !has_rows && is_implied(&lone, kl_implied_dtype(header))) return true;
    kl_begin_section(directory, KL_COLUMNS_SECTION, image);
    const bool ok = write_column_list(&list, image);
    kl_end_section(directory, image);
    return ok;
}

// ---- The others ----

static bool write_keys(const kl_keys_section *keys, kl_blob *image, kl_directory *directory) {
    if (!keys->hex_digits && !keys->delimiters) return true;
    kl_begin_section(directory, KL_KEYS_SECTION, image);
    const bool ok = kl_blob_append(image, keys, sizeof *keys);
    kl_end_section(directory, image);
    return ok;
}

static bool write_metadata(const keyless_options *options, kl_blob *image, kl_directory *directory) {
    if (!options->metadata_count) return true;
    kl_begin_section(directory, KL_META_SECTION, image);
    bool ok = true;
    for (unsigned i = 0; ok && i < options->metadata_count; i++)
        ok = append_string(image, options->metadata[i].name) && append_string(image, options->metadata[i].text);
    kl_end_section(directory, image);
    return ok;
}

bool kl_write_descriptions(const keyless_builder *builder, const kl_design *design, kl_blob *image, kl_header *header,
                           kl_directory *directory) {
    const keyless_options *options = &builder->job.options;
    if (!write_keys(&design->keys, image, directory) || !write_columns(options, design, image, header, directory))
        return false;
    if (!write_metadata(options, image, directory)) return false;
    header->named_sections = directory->count;
    return !directory->count ||
           kl_blob_append(image, directory->entries, directory->count * sizeof *directory->entries);
}
