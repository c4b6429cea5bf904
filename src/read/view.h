// From bytes to a checked table.
#ifndef KL_READ_VIEW_H
#define KL_READ_VIEW_H

#include "read/changes.h"
#include "read/methods.h"

#define KL_DECLARE_READER(METHOD, name, ...) kl_##name##_reader name;

struct keyless_table {
    unsigned u64_path; // `path` for a table of integers, and else 0
    unsigned path;     // KL_UPDATED_PATH if it has changes
    unsigned base_path;
    union {
        kl_reader reader;
        KL_EACH_METHOD(KL_DECLARE_READER)
    };
    keyless_info info;
    kl_header header;
    const uint8_t *bytes;
    const uint8_t *columns, *rows; // those sections, or NULL
    const char *metadata;
    kl_columns_head columns_head;
    kl_changes changes;
    bool is_allocated; // by the inline reader's keyless_view
};

#define KL_UPGRADE "; upgrade keyless"

static inline bool kl_is_consistent(const kl_header *header) {
    if (!kl_method_serves(header->method, header->kind, header->is_mutable, header->has_exclusions)) return false;
    if (header->key_type < KEYLESS_KEY_TEXT || header->key_type > KEYLESS_KEY_KMER) return false;
    if ((header->key_type == KEYLESS_KEY_KMER) != (header->kmer_length > 0) || header->kmer_length > KL_LONGEST_KMER)
        return false;
    if ((header->kind == KEYLESS_MAP) != (header->value_type > 0) || header->value_type > KEYLESS_VALUE_ROW)
        return false;
    if (header->check_bits > 64 || header->value_bits > (header->value_type ? 64 : 0)) return false;
    if (header->is_mutable && (!header->check_bits || kl_has_string_values((keyless_value_type)header->value_type)))
        return false;
    return header->version > 0 && header->keys <= KL_MOST_KEYS && header->strings <= header->keys &&
           header->string_bytes <= header->size && header->size >= sizeof *header + KL_TRAILER_BYTES &&
           header->size <= INT64_MAX;
}

// What errors call a table whose source only the caller knows.
static const char kl_unnamed_table[] = "the table";

// `size` may be that of a prefix. `name` is what errors call the table.
static inline keyless_status kl_read_header(const uint8_t *bytes, size_t size, const char *name, kl_header *header,
                                            keyless_error *error) {
    char digits[KL_DECIMAL_ROOM];
    memset(header, 0, sizeof *header);
    if (!kl_has_magic(bytes, size)) {
        kl_refuse(error, KEYLESS_ERROR_FORMAT, name == kl_unnamed_table ? "this" : name, " is not a keyless table",
                  size ? "" : ": it is empty", "");
        return KEYLESS_ERROR_FORMAT;
    }
    memcpy(header, bytes, kl_min(size, sizeof *header));
    if (header->version > KL_FORMAT_VERSION)
        return kl_refuse(error, KEYLESS_ERROR_FORMAT, name, " has format version ", kl_decimal(header->version, digits),
                         ", and this keyless reads up to 2" KL_UPGRADE);
    if (size < sizeof *header) return kl_damaged(error, name, "it is cut short");
    if (header->checksum != kl_header_checksum(header))
        return kl_damaged(error, name, "its header's checksum is wrong");
    if (!kl_is_consistent(header)) return kl_damaged(error, name, "its header is impossible");
    return KEYLESS_OK;
}

static inline void kl_describe_header(const kl_header *header, keyless_info *info) {
    info->kind = (keyless_kind)header->kind;
    info->method = (keyless_method)header->method;
    info->key_type = (keyless_key_type)header->key_type;
    info->value_type = (keyless_value_type)header->value_type;
    info->format_version = info->base_version = header->version;
    info->check_bits = header->check_bits;
    info->value_bits = header->value_bits;
    info->is_mutable = header->is_mutable;
    kl_put(&info->fp_rate, (uint64_t)(1023 - header->check_bits) << 52); // 2^-check_bits, by its exponent
    info->keys = header->keys;
    info->strings = header->strings;
    info->seed = header->seed;
    info->has_exclusions = header->has_exclusions;
    info->kmer_length = header->kmer_length;
    info->value_dtype = info->base_value_dtype = kl_implied_dtype(header);
    info->key_columns = 1;
    info->value_columns = header->kind == KEYLESS_MAP;
}

static inline bool kl_open_method(keyless_table *table) {
    const kl_header *header = &table->header;
    const kl_image image = {table->bytes, header->size, header->root, header->is_mutable != 0, table->rows != NULL};
    kl_reader *reader = &table->reader;
    reader->salt = kl_salt(header->seed);
    reader->keys = header->keys;
    reader->cell = kl_make_cell_format(header->check_bits, header->value_bits, header->value_base);
    if (table->rows) reader->cell.bits = (unsigned)kl_load(table->rows);
    if (!kl_check_strings(&image, kl_strings_of(header), false)) return false;
    if (!header->keys) return true;
    int variant = KL_UNSOUND;
#define KL_OPEN_IF_CHOSEN(METHOD, name, ...)                                                                           \
    if (KL_READS(METHOD) && header->method == KEYLESS_METHOD_##METHOD) variant = kl_open_##name(reader, &image);
    KL_EACH_METHOD(KL_OPEN_IF_CHOSEN)
    if (variant == KL_UNSOUND) return false;
    table->path = table->base_path = header->method * KL_MOST_VARIANTS + (KL_SMALL ? 0 : (unsigned)variant);
    if (header->key_type == KEYLESS_KEY_INT) table->u64_path = table->path;
    return true;
}

static inline bool kl_read_keys_section(keyless_info *info, const kl_image *section) {
    kl_keys_section keys;
    if (!kl_read_section(section, 0, &keys, sizeof keys)) return false;
    for (size_t i = 0, count = 0; KL_DELIMITERS[i]; i++)
        if (keys.delimiters >> i & 1) info->key_delimiters[count++] = KL_DELIMITERS[i];
    info->hex_digits = keys.hex_digits;
    return !keys.hex_digits ||
           (info->key_type == KEYLESS_KEY_HEX && keys.hex_digits % 2 == 0 && keys.hex_digits <= KL_LONGEST_HEX_KEY);
}

// The named sections that this reader knows.
enum { KL_KEYS_SECTION, KL_COLUMNS_SECTION, KL_ROWS_SECTION, KL_META_SECTION, KL_CHANGES_SECTION, KL_KNOWN_SECTIONS };
static const char kl_section_names[KL_KNOWN_SECTIONS][8] = {"keys", "Columns", "Rows", "meta", "Changes"};

static inline keyless_status kl_find_sections(const keyless_table *table, const char *name, kl_image *sections,
                                              keyless_error *error) {
    const kl_image image = {table->bytes, table->header.size - KL_TRAILER_BYTES, 0, false, false};
    for (size_t left = table->header.version > 1 ? table->header.named_sections : 0; left; left--) {
        kl_directory_entry entry;
        if (!kl_read_section(&image, image.size - left * sizeof entry, &entry, sizeof entry) ||
            !kl_section(&image, entry.at, entry.size))
            return kl_damaged(error, name, "its layout is impossible");
        size_t known = 0;
        while (known < KL_KNOWN_SECTIONS && memcmp(entry.name, kl_section_names[known], sizeof entry.name) != 0)
            known++;
        if (known < KL_KNOWN_SECTIONS)
            sections[known] = (kl_image){table->bytes + entry.at, entry.size, 0, false, false};
        else if (entry.name[0] >= 'A' && entry.name[0] <= 'Z')
            return kl_refuse(error, KEYLESS_ERROR_FORMAT, name, " has a section that this keyless cannot read",
                             KL_UPGRADE, "");
    }
    return KEYLESS_OK;
}

static inline bool kl_open_columns(keyless_table *table, const kl_image *section) {
    keyless_info *info = &table->info;
    kl_columns_head *head = &table->columns_head;
    if (!section->bytes) {
        head->value_columns = info->value_columns;
        return info->value_type != KEYLESS_VALUE_ROW;
    }
    if (!kl_check_columns(section, &table->header, head)) return false;
    table->columns = section->bytes;
    info->records_key_columns = head->key_columns > 0;
    info->key_columns = (unsigned)kl_max(head->key_columns, 1);
    info->value_columns = head->value_columns;
    if (info->value_dtype) info->value_dtype = kl_recorded_column(table->columns, head->key_columns).dtype;
    info->base_value_dtype = info->value_dtype;
    return true;
}

static inline bool kl_open_rows(keyless_table *table, const kl_image *section) {
    const kl_header *header = &table->header;
    const kl_image image = {table->bytes, header->size, 0, false, false};
    if (!section->bytes) return header->value_type != KEYLESS_VALUE_ROW;
    if (!kl_check_rows(section, &image, header, table->columns, table->columns_head)) return false;
    table->rows = section->bytes;
    table->info.value_bits = (unsigned)kl_load(table->rows) - header->check_bits;
    if (header->value_type != KEYLESS_VALUE_ROW) table->info.strings = header->keys;
    return true;
}

static inline bool kl_open_sections(keyless_table *table, const kl_image *sections) {
    const kl_image *keys = sections + KL_KEYS_SECTION, *meta = sections + KL_META_SECTION;
    if (keys->bytes && !kl_read_keys_section(&table->info, keys)) return false;
    if (meta->bytes && !kl_check_metadata(meta, &table->info.metadata)) return false;
    table->metadata = (const char *)meta->bytes;
    return kl_open_columns(table, sections + KL_COLUMNS_SECTION) && kl_open_rows(table, sections + KL_ROWS_SECTION);
}

static inline uint64_t kl_count_base_strings(const keyless_table *table) {
    return table->rows ? table->header.keys : table->header.strings;
}

// An update may turn unsigned integers into signed ones, and widen a lone column.
static inline bool kl_keeps_types(const keyless_info *info, const kl_changes_head *head) {
    const keyless_dtype dtype = (keyless_dtype)head->dtype;
    if (head->value_type == info->value_type &&
        (!info->value_type || dtype == info->value_dtype || info->value_type == KEYLESS_VALUE_ROW))
        return true;
    const bool is_now_signed = info->value_type == KEYLESS_VALUE_UINT && head->value_type == KEYLESS_VALUE_INT;
    if (head->value_type != info->value_type && !is_now_signed) return false;
    return kl_is_float(info->value_dtype) ? kl_is_float(dtype)
                                          : kl_is_integer(info->value_dtype) && kl_is_integer(dtype);
}

static inline bool kl_open_changes(keyless_table *table, const kl_image *section) {
    keyless_info *info = &table->info;
    kl_changes *changes = &table->changes;
    const kl_changes_head *head = &changes->head;
    const kl_image image = {table->bytes, table->header.size, 0, false, false};
    if (!kl_read_section(section, 0, &changes->head, sizeof *head) || head->count > UINT32_MAX) return false;
    const kl_changes_layout layout = kl_lay_out_changes(changes, info);
    if (layout.size != section->size || info->kind == KEYLESS_MPHF || !kl_keeps_types(info, head)) return false;
    if (head->base_end < sizeof(kl_header) || head->base_end > (uint64_t)(section->bytes - table->bytes)) return false;
    if (head->base_version - 1u >= KL_FORMAT_VERSION || !kl_check_strings(&image, head->strings, false)) return false;
    changes->filter = section->bytes + sizeof *head;
    changes->starts = section->bytes + layout.starts_at;
    changes->entries = section->bytes + layout.entries_at;
    changes->null_columns = section->bytes + layout.null_columns_at;
    changes->moves_null = !kl_has_string_values(info->value_type) && info->value_columns && table->columns &&
                          kl_recorded_column(table->columns, table->columns_head.key_columns).has_nulls &&
                          head->null_value != table->columns_head.null_value;
    info->keys = head->keys;
    info->changes = head->count;
    info->change_bytes = (uint64_t)(section->bytes - table->bytes) + section->size - head->base_end;
    info->base_version = head->base_version;
    info->value_type = (keyless_value_type)head->value_type;
    if (info->value_dtype) info->value_dtype = (keyless_dtype)head->dtype;
    if (info->value_type != KEYLESS_VALUE_ROW) info->strings += head->strings.count;
    if (head->count) table->path = KL_UPDATED_PATH;
    if (info->key_type == KEYLESS_KEY_INT) table->u64_path = table->path;
    return true;
}

// Fills in a zeroed table. The checksum of its body is skipped if `sum` is NULL.
static inline keyless_status kl_open_view(keyless_table *table, const void *buffer, size_t size, const char *name,
                                          kl_sum_fn *sum, keyless_error *error) {
    const kl_header *header = &table->header;
    table->bytes = (const uint8_t *)buffer;
    const keyless_status status = kl_read_header(table->bytes, size, name, &table->header, error);
    if (status) return status;
    if (size != header->size)
        return kl_damaged(error, name, size < header->size ? "it is cut short" : "it is too long");
    if (sum && !kl_image_is_whole(table->bytes, size, sum)) return kl_damaged(error, name, "its checksum is wrong");
    if (!((KEYLESS_METHODS) >> header->method & 1))
        return kl_refuse(error, KEYLESS_ERROR_FORMAT, name, " has a method that KEYLESS_METHODS leaves out", "", "");
    kl_image sections[KL_KNOWN_SECTIONS];
    memset(sections, 0, sizeof sections);
    if (kl_find_sections(table, name, sections, error)) return KEYLESS_ERROR_FORMAT;
    kl_describe_header(header, &table->info);
    const kl_image *changes = sections + KL_CHANGES_SECTION;
    const bool is_sound = kl_open_sections(table, sections) && kl_open_method(table) &&
                          (!changes->bytes || kl_open_changes(table, changes));
    return is_sound ? KEYLESS_OK : kl_damaged(error, name, "its layout is impossible");
}

#endif
