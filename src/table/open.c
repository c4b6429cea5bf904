// From a file or a buffer to a checked table.
#include "os/error.h"
#include "read/encoding.h"
#include "table/table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void release_storage(kl_storage storage) {
    if (storage.ownership == KL_ALLOCATED) kl_release((void *)storage.bytes, storage.capacity);
    if (storage.ownership == KL_MAPPED) munmap((void *)storage.bytes, storage.capacity);
}

keyless_status kl_damaged(keyless_error *error, const char *name, const char *reason) {
    kl_error(error, KEYLESS_ERROR_FORMAT, "%s is damaged (%s); copy or build it again", name, reason);
    return KEYLESS_ERROR_FORMAT;
}

static bool is_consistent(const kl_header *header) {
    const bool is_map = header->kind == KEYLESS_MAP;
    return kl_method_serves(header->method, header->kind, header->is_mutable, header->has_exclusions) &&
           keyless_key_type_name(header->key_type) &&
           (is_map ? keyless_value_type_name(header->value_type) != NULL
                   : !header->value_type && !header->value_bits) &&
           (header->key_type == KEYLESS_KEY_KMER) == (header->kmer_length > 0) &&
           header->kmer_length <= KL_LONGEST_KMER && header->version > 0 &&
           (!header->is_mutable || (header->check_bits && !kl_has_string_values(header->value_type))) &&
           header->check_bits <= 64 && header->value_bits <= 64 && header->keys <= KL_MOST_KEYS &&
           header->strings <= header->keys && header->string_bytes <= header->size &&
           header->size >= sizeof *header + KL_TRAILER_BYTES && header->size <= INT64_MAX;
}

// `size` may be that of a prefix.
static keyless_status read_header(const uint8_t *bytes, size_t size, const char *name, kl_header *header,
                                  keyless_error *error) {
    *header = (kl_header){0};
    if (!keyless_has_magic(bytes, size))
        return kl_error(error, KEYLESS_ERROR_FORMAT, "%s is not a keyless table%s", name, size ? "" : ": it is empty");
    memcpy(header, bytes, kl_min(size, sizeof *header));
    if (header->version > KL_FORMAT_VERSION)
        return kl_error(error, KEYLESS_ERROR_FORMAT,
                        "%s has format version %" PRIu32 ", and this keyless reads up to %d; upgrade keyless", name,
                        header->version, KL_FORMAT_VERSION);
    if (size < sizeof *header) return kl_damaged(error, name, "it is cut short");
    if (header->checksum != kl_header_checksum(header))
        return kl_damaged(error, name, "its header's checksum is wrong");
    if (!is_consistent(header)) return kl_damaged(error, name, "its header is impossible");
    return KEYLESS_OK;
}

static bool open_sections(keyless_table *table) {
    const kl_header *header = &table->header;
    const kl_image image = {table->storage.bytes, header->size,       header->root,
                            header->kind,         header->is_mutable, table->isa};
    kl_reader *reader = &table->reader;
    *reader = (kl_reader){kl_absent_lookups, kl_salt(header->seed), header->keys,
                          kl_make_cell_format(header->check_bits, header->value_bits, header->value_base),
                          .find_value = NULL};
    if (header->strings &&
        !kl_section(&image, header->strings_at, kl_string_index_bytes(header) + header->string_bytes))
        return false;
    if (header->keys && !kl_traits_of(header->method)->open(reader, &image)) return false;
    if (header->key_type != KEYLESS_KEY_INT) {
        reader->lookups.index = kl_absent_lookups.index;
        reader->lookups.contains = kl_absent_lookups.contains;
        reader->lookups.get = kl_absent_lookups.get;
    }
    return true;
}

static bool read_keys_section(keyless_info *info, const kl_image *section) {
    kl_keys_section keys;
    if (!kl_read_section(section, 0, &keys, sizeof keys)) return false;
    for (size_t i = 0, count = 0; KL_DELIMITERS[i]; i++)
        if (keys.delimiters >> i & 1) info->key_delimiters[count++] = KL_DELIMITERS[i];
    info->hex_digits = keys.hex_digits;
    return !keys.hex_digits ||
           (info->key_type == KEYLESS_KEY_HEX && keys.hex_digits % 2 == 0 && keys.hex_digits <= KL_LONGEST_HEX_KEY);
}

static bool read_columns_section(keyless_info *info, const kl_image *section) {
    kl_columns_head head;
    kl_column_entry value;
    if (!kl_read_section(section, 0, &head, sizeof head) || head.value_columns != 1) return false;
    if (!kl_read_section(section, sizeof head + head.key_columns * sizeof value, &value, sizeof value)) return false;
    info->value_dtype = value.dtype;
    return kl_dtype_suits(info->value_dtype, info->value_type);
}

static keyless_status read_named_sections(keyless_table *table, const char *name, keyless_error *error) {
    const kl_image image = {table->storage.bytes, .size = table->header.size - KL_TRAILER_BYTES};
    for (size_t left = table->header.version > 1 ? table->header.named_sections : 0; left; left--) {
        kl_directory_entry entry;
        if (!kl_read_section(&image, image.size - left * sizeof entry, &entry, sizeof entry))
            return kl_damaged(error, name, "its layout is impossible");
        const kl_image section = {kl_section(&image, entry.at, entry.size), .size = entry.size};
        bool is_sound = section.bytes != NULL;
        if (is_sound && memcmp(entry.name, "keys\0\0\0", sizeof entry.name) == 0)
            is_sound = read_keys_section(&table->info, &section);
        else if (is_sound && memcmp(entry.name, "columns", sizeof entry.name) == 0)
            is_sound = read_columns_section(&table->info, &section);
        else if (is_sound && entry.name[0] >= 'A' && entry.name[0] <= 'Z')
            return kl_error(error, KEYLESS_ERROR_FORMAT,
                            "%s has a section that this keyless cannot read; upgrade keyless", name);
        if (!is_sound) return kl_damaged(error, name, "its layout is impossible");
    }
    return KEYLESS_OK;
}

static keyless_status check_table(keyless_table *table, const char *name, unsigned flags, keyless_error *error) {
    const uint8_t *bytes = table->storage.bytes ? table->storage.bytes : (const uint8_t *)"";
    const size_t size = table->storage.size;
    const kl_header *header = &table->header;
    const keyless_status status = read_header(bytes, size, name, &table->header, error);
    if (status) return status;
    if (size != header->size)
        return kl_damaged(error, name, size < header->size ? "it is cut short" : "it is too long");
    table->is_verified = !(flags & KEYLESS_NO_VERIFY);
    if (table->is_verified && !kl_image_is_whole(bytes, size)) return kl_damaged(error, name, "its checksum is wrong");
    if (!open_sections(table)) return kl_damaged(error, name, "its layout is impossible");
    table->info = (keyless_info){
        .kind = header->kind,
        .method = header->method,
        .key_type = header->key_type,
        .value_type = header->value_type,
        .format_version = header->version,
        .check_bits = header->check_bits,
        .value_bits = header->value_bits,
        .is_mutable = header->is_mutable,
        .fp_rate = ldexp(1, -header->check_bits),
        .keys = header->keys,
        .strings = header->strings,
        .seed = header->seed,
        .has_exclusions = header->has_exclusions,
        .kmer_length = header->kmer_length,
        .value_dtype = kl_implied_dtype(header),
    };
    return read_named_sections(table, name, error);
}

keyless_status kl_open_storage(kl_storage storage, const char *name, unsigned flags, keyless_table **table,
                               keyless_error *error) {
    *table = calloc(1, sizeof **table);
    if (!*table) {
        release_storage(storage);
        return kl_out_of_memory(error);
    }
    (*table)->storage = storage;
    (*table)->isa = kl_best_isa();
    const keyless_status status = check_table(*table, name, flags, error);
    if (status) {
        keyless_free(*table);
        *table = NULL;
    }
    return status;
}

keyless_status keyless_view(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                            keyless_error *error) {
    return kl_open_storage((kl_storage){buffer, size, size, KL_BORROWED}, "the buffer", flags, table, error);
}

keyless_status keyless_copy(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                            keyless_error *error) {
    *table = NULL;
    uint8_t *copy = kl_allocate(size);
    if (!copy) return kl_out_of_memory(error);
    if (size) memcpy(copy, buffer, size);
    return kl_open_storage((kl_storage){copy, size, size, KL_ALLOCATED}, "the buffer", flags, table, error);
}

// Returns how many bytes there were, or -1.
static ssize_t read_up_to(int file, uint8_t *bytes, size_t size) {
    size_t done = 0;
    for (ssize_t got = 1; got && done < size; done += (size_t)got)
        if ((got = TEMP_FAILURE_RETRY(read(file, bytes + done, size - done))) < 0) return -1;
    return (ssize_t)done;
}

static keyless_status load_file(int file, const char *path, kl_storage *storage, keyless_error *error) {
    uint8_t start[sizeof(kl_header)];
    kl_header header;
    ssize_t got = read_up_to(file, start, sizeof start);
    if (got < 0) return kl_system_error(error, "cannot read %s", path);
    const keyless_status status = read_header(start, (size_t)got, path, &header, error);
    if (status) return status;
    const size_t capacity = header.size + 1; // to notice a file that is too long
    uint8_t *bytes = kl_allocate(capacity);
    if (!bytes) return kl_out_of_memory(error);
    *storage = (kl_storage){bytes, 0, capacity, KL_ALLOCATED};
    memcpy(bytes, start, sizeof start);
    if ((got = read_up_to(file, bytes + sizeof start, capacity - sizeof start)) < 0)
        return kl_system_error(error, "cannot read %s", path);
    storage->size = sizeof start + (size_t)got;
    return KEYLESS_OK;
}

static keyless_status map_file(int file, const char *path, kl_storage *storage, keyless_error *error) {
    struct stat about;
    if (fstat(file, &about) != 0) return kl_system_error(error, "cannot read %s", path);
    if (!S_ISREG(about.st_mode) || about.st_size == 0) return load_file(file, path, storage, error);
    const size_t size = (size_t)about.st_size;
    const uint8_t *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED) return kl_system_error(error, "cannot map %s", path);
    *storage = (kl_storage){bytes, size, size, KL_MAPPED};
    return KEYLESS_OK;
}

keyless_status kl_map_written(int file, const char *path, keyless_table **table, keyless_error *error) {
    kl_storage storage = {0};
    const keyless_status status = map_file(file, path, &storage, error);
    return status ? status : kl_open_storage(storage, path, KEYLESS_NO_VERIFY, table, error);
}

static keyless_status open_file(const char *path, bool mapped, unsigned flags, keyless_table **table,
                                keyless_error *error) {
    *table = NULL;
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return kl_system_error(error, "cannot open %s", path);
    kl_storage storage = {0};
    const keyless_status status = (mapped ? map_file : load_file)(file, path, &storage, error);
    close(file);
    if (status == KEYLESS_OK) return kl_open_storage(storage, path, flags, table, error);
    release_storage(storage);
    return status;
}

keyless_status keyless_open(const char *path, unsigned flags, keyless_table **table, keyless_error *error) {
    return open_file(path, true, flags, table, error);
}

keyless_status keyless_load(const char *path, unsigned flags, keyless_table **table, keyless_error *error) {
    return open_file(path, false, flags, table, error);
}

const keyless_info *keyless_describe(const keyless_table *table) { return &table->info; }

void keyless_free(keyless_table *table) {
    if (table) release_storage(table->storage);
    free(table);
}
