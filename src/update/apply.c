// Writing an updated table: a copy of the base, and then its changes.
#include "construct/assemble.h"
#include "update/merge.h"

// ---- The section ----

static void fill_arrays(const kl_update *update, const kl_changes *shape, kl_changes_layout layout, uint8_t *section) {
    uint8_t *filter = section + sizeof shape->head, *entry = section + layout.entries_at;
    uint64_t next_word = 0;
    for (uint64_t i = 0; i <= update->list.count; i++, entry += shape->entry_bytes) {
        const kl_change *change = update->list.changes + i;
        const uint64_t word = i < update->list.count ? kl_change_word(shape, change->key.high) : shape->words;
        for (; next_word <= word; next_word++)
            memcpy(section + layout.starts_at + next_word * sizeof(uint32_t), &i, sizeof(uint32_t));
        if (i == update->list.count) break;
        kl_put(filter + word * sizeof(uint64_t),
               kl_load_word(filter, word) | KL_CHANGE_BITS((uint64_t)1, change->key.high));
        memcpy(entry, &change->key, shape->signature_bytes);
        if (update->table->info.kind == KEYLESS_MAP && change->flags & KL_CHANGE_PRESENT)
            kl_put(entry + shape->signature_bytes, change->value);
        entry[shape->entry_bytes - 1] = (uint8_t)change->flags;
    }
    memcpy(section, &shape->head, sizeof shape->head);
    memcpy(section + layout.null_columns_at, update->null_columns, layout.size - layout.null_columns_at);
}

static bool append_changes(kl_update *update, kl_blob *image, kl_directory_entry *entry) {
    kl_strings *strings = &update->head.strings;
    if (strings->count &&
        !(kl_blob_extend(image, kl_string_index_bytes(*strings, false) + strings->bytes, &strings->at) &&
          kl_write_some_strings(&update->builder->dictionary, image, *strings, 0, 0)))
        return false;
    kl_changes shape = {.head = update->head};
    const kl_changes_layout layout = kl_lay_out_changes(&shape, &update->table->info);
    uint8_t *section = kl_job_allocate_zeroed(image->job, layout.size);
    if (!section) return false;
    fill_arrays(update, &shape, layout, section);
    memcpy(entry->name, kl_section_names[KL_CHANGES_SECTION], sizeof entry->name);
    entry->size = layout.size;
    const bool ok =
        kl_blob_extend(image, layout.size, &entry->at) && kl_blob_write(image, entry->at, section, layout.size);
    kl_job_release(image->job, section, layout.size);
    return ok;
}

// ---- The file ----

static bool copy_base(const kl_update *update, kl_blob *image) {
    enum { STEP = 16 << 20, MOST_BYTES_PER_CHANGE = 32 };
    const uint64_t size = update->head.base_end;
    const kl_strings strings = update->head.strings;
    if (!kl_blob_expect(image, size + (update->head.count + strings.count) * MOST_BYTES_PER_CHANGE + strings.bytes +
                                   8 * KL_KIB))
        return false;
    for (uint64_t at = 0; at < size; at += STEP)
        if (!kl_blob_append(image, update->table->bytes + at, kl_min(size - at, STEP)) || !kl_advance(image->job, 0))
            return false;
    return true;
}

// If neither the table nor the patch has any change, the new file is an exact copy of the old one.
static bool write_file(kl_update *update, kl_blob *image) {
    const keyless_table *table = update->table;
    const bool had_changes = table->changes.filter != NULL, has_changes = had_changes || update->head.count > 0;
    kl_header header = table->header;
    const size_t sections = header.version > 1 ? header.named_sections : 0;
    const uint8_t *directory = table->bytes + header.size - KL_TRAILER_BYTES - sections * sizeof(kl_directory_entry);
    update->head.base_end = had_changes ? table->changes.head.base_end : (uint64_t)(directory - table->bytes);
    update->head.base_version = (uint8_t)table->info.base_version;
    kl_directory_entry entry;
    if (!copy_base(update, image) || (has_changes && !append_changes(update, image, &entry))) return false;
    size_t kept = 0;
    for (size_t i = 0; i < sections; i++, directory += sizeof entry) {
        if (memcmp(directory, kl_section_names[KL_CHANGES_SECTION], sizeof entry.name) == 0) continue;
        if (!kl_blob_append(image, directory, sizeof entry)) return false;
        kept++;
    }
    if (kept == UINT8_MAX) return kl_fail(image->job, KEYLESS_ERROR_LIMIT, "the table has no room for another section");
    if (has_changes && !kl_blob_append(image, &entry, sizeof entry)) return false;
    if (has_changes) header.version = KL_FORMAT_VERSION;
    header.named_sections = (uint8_t)(kept + has_changes);
    return kl_seal_image(image, &header);
}

static bool write_updated(void *patch, keyless_builder *builder, kl_blob *image) {
    kl_update update = {builder, .table = builder->updated};
    keyless_error error;
    if (kl_verify(update.table, &error)) return kl_fail_with(&builder->job, &error);
    const bool ok = kl_begin_phase(&builder->job, "updating", 0) &&
                    kl_merge_patch(&update, *(const keyless_bytes *)patch) && write_file(&update, image);
    builder->count = update.patch_changes;
    kl_free_changes(&builder->job, &update.list);
    return ok;
}

keyless_status keyless_apply_patch(const keyless_table *table, const keyless_options *options, keyless_bytes patch,
                                   keyless_output *output, keyless_error *error) {
    keyless_builder *builder;
    if (output->table) *output->table = NULL;
    keyless_status status = kl_new_updater(table, options, (keyless_source){0}, &builder, error);
    if (!builder) return status;
    status = kl_finish_builder(builder, write_updated, &patch, output, error);
    keyless_builder_free(builder);
    return status;
}

keyless_status keyless_update(const keyless_table *table, const keyless_options *options, const keyless_source *changes,
                              keyless_output *output, keyless_error *error) {
    keyless_bytes patch;
    if (output->table) *output->table = NULL;
    keyless_status status = keyless_make_patch(table, options, changes, &patch, error);
    if (!status) status = keyless_apply_patch(table, options, patch, output, error);
    keyless_free_patch(patch);
    return status;
}
