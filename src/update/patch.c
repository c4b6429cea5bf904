#include "update/patch.h"

#include <stdlib.h>

#define MAGIC "\x89KLP\r\n\x1a\n"
enum { VERSION = 1 };

// It is followed by the changes, and then by a checksum of all that. A change is its signature, a tag and its value.
typedef struct patch_head {
    uint8_t magic[KL_MAGIC_BYTES];
    uint32_t version;
    uint8_t number_bytes, has_signed_values, reserved[2];
    uint64_t table_size, table_checksum;
    uint64_t count, number_base;
} patch_head;

// A tag is one of the first three numbers, written in groups of seven bits. For a string or a row, it is PRESENT plus
// the value's size.
enum { REMOVED, NULL_VALUE, PRESENT, LONGEST_TAG = 10 };

bool kl_allocate_changes(kl_job *job, kl_change_list *list, uint64_t capacity) {
    *list = (kl_change_list){.changes = kl_job_allocate(job, capacity * sizeof *list->changes), .capacity = capacity};
    return list->changes != NULL;
}

void kl_free_changes(kl_job *job, kl_change_list *list) {
    kl_job_release(job, list->changes, list->capacity * sizeof *list->changes);
    *list = (kl_change_list){0};
}

// ---- Writing ----

// Numbers take as many bytes as their range needs. Returns the size of the strings or rows, if the values are those.
static uint64_t measure_values(const kl_change_list *list, bool are_strings, patch_head *head) {
    const uint64_t bias = (uint64_t)list->has_signed_values << 63;
    kl_value_range range = KL_NO_VALUES;
    uint64_t bytes = 0;
    for (const kl_change *change = list->changes; change < list->changes + list->count; change++) {
        if (!kl_has_value(change)) continue;
        range = kl_join_ranges(range, kl_range_between(change->value ^ bias, change->value ^ bias));
        bytes += change->value;
    }
    if (are_strings) return bytes;
    if (range.least > range.greatest) return 0;
    head->number_base = range.least ^ bias;
    head->number_bytes = (uint8_t)kl_divide_up(kl_bit_width(range.greatest - range.least), 8);
    head->has_signed_values = list->has_signed_values && head->number_base >> 63;
    return 0;
}

static uint8_t *put_tag(uint8_t *to, uint64_t tag) {
    for (; tag >= 128; tag >>= 7) *to++ = (uint8_t)(tag | 128);
    *to++ = (uint8_t)tag;
    return to;
}

static uint8_t *put_value(uint8_t *to, const kl_change *change, bool are_strings, const patch_head *head) {
    if (!kl_has_value(change)) return put_tag(to, change->flags & KL_CHANGE_PRESENT ? NULL_VALUE : REMOVED);
    to = put_tag(to, PRESENT + (are_strings ? change->value : 0));
    if (are_strings) return change->value ? (uint8_t *)memcpy(to, change->bytes, change->value) + change->value : to;
    kl_put(to, change->value - head->number_base);
    return to + head->number_bytes;
}

bool kl_encode_patch(kl_job *job, const keyless_table *table, const kl_change_list *list, keyless_bytes *patch) {
    const bool are_strings = kl_has_string_values(table->info.value_type);
    patch_head head = {.version = VERSION,
                       .table_size = table->header.size,
                       .table_checksum = kl_current_checksum(table),
                       .count = list->count};
    memcpy(head.magic, MAGIC, sizeof head.magic);
    const uint64_t string_bytes = measure_values(list, are_strings, &head);
    const size_t most =
        sizeof head + list->count * (sizeof(kl_signature) + LONGEST_TAG) + string_bytes + sizeof(uint64_t);
    uint8_t *bytes = kl_job_allocate_frame(job, most);
    if (!bytes) return false;
    uint8_t *to = (uint8_t *)memcpy(bytes, &head, sizeof head) + sizeof head;
    for (const kl_change *change = list->changes; change < list->changes + list->count; change++) {
        memcpy(to, &change->key, sizeof change->key);
        to = put_value(to + kl_signature_bytes(&table->info), change, are_strings, &head);
    }
    const size_t size = (size_t)(to - bytes);
    kl_put(to, KL_PICK_KERNEL(job->isa, kl_checksum)(bytes, size, 0));
    *patch = (keyless_bytes){bytes, size + sizeof(uint64_t)};
    return true;
}

void keyless_free_patch(keyless_bytes patch) { free((void *)patch.data); }

// ---- Reading ----

static bool fail_damaged(kl_job *job) {
    return kl_fail(job, KEYLESS_ERROR_FORMAT, "the patch is damaged; copy or write it again");
}

static bool check_frame(kl_job *job, const keyless_table *table, keyless_bytes patch, patch_head *head) {
    if (patch.size < KL_MAGIC_BYTES || memcmp(patch.data, MAGIC, KL_MAGIC_BYTES) != 0)
        return kl_fail(job, KEYLESS_ERROR_FORMAT, "this is not a keyless patch%s",
                       kl_has_magic(patch.data, patch.size) ? ", but a table" : "");
    if (patch.size < sizeof *head + sizeof(uint64_t)) return fail_damaged(job);
    memcpy(head, patch.data, sizeof *head);
    if (head->version > VERSION)
        return kl_fail(job, KEYLESS_ERROR_FORMAT, "the patch has a later version than this keyless reads" KL_UPGRADE);
    const size_t size = patch.size - sizeof(uint64_t);
    if (kl_load((const uint8_t *)patch.data + size) != KL_PICK_KERNEL(job->isa, kl_checksum)(patch.data, size, 0))
        return fail_damaged(job);
    if (head->table_size != table->header.size || head->table_checksum != kl_current_checksum(table))
        return kl_fail(job, KEYLESS_ERROR_PATCH,
                       "the patch is for another table, or another state of this one; apply patches once each, in the "
                       "order in which they were written");
    return (head->number_bytes <= sizeof(uint64_t) && head->count <= size / (sizeof(uint64_t) + 1)) ||
           fail_damaged(job);
}

static const uint8_t *take(keyless_bytes *rest, uint64_t size) {
    if (size > rest->size) return NULL;
    const uint8_t *first = rest->data;
    *rest = (keyless_bytes){first + size, rest->size - size};
    return first;
}

static bool take_number(keyless_bytes *rest, size_t size, void *to) {
    const uint8_t *bytes = take(rest, size);
    if (bytes) memcpy(to, bytes, size);
    return bytes != NULL;
}

static bool take_tag(keyless_bytes *rest, uint64_t *tag) {
    *tag = 0;
    uint8_t byte = 128;
    for (unsigned shift = 0; byte >= 128; shift += 7) {
        if (shift > 56 || !take_number(rest, 1, &byte)) return false;
        *tag |= (uint64_t)(byte & 127) << shift;
    }
    return true;
}

static bool take_change(keyless_bytes *rest, const keyless_table *table, const patch_head *head, kl_change *change) {
    const keyless_info *info = &table->info;
    uint64_t tag;
    *change = (kl_change){0};
    if (!take_number(rest, kl_signature_bytes(&table->info), &change->key) || !take_tag(rest, &tag)) return false;
    change->flags = tag == REMOVED ? 0 : tag == NULL_VALUE ? KL_CHANGE_PRESENT | KL_CHANGE_NULL : KL_CHANGE_PRESENT;
    if (tag < PRESENT) return tag == REMOVED || (info->kind == KEYLESS_MAP && info->value_type != KEYLESS_VALUE_ROW);
    if (kl_has_string_values(info->value_type)) {
        change->value = tag - PRESENT;
        return (change->bytes = take(rest, change->value)) != NULL;
    }
    if (tag != PRESENT || !take_number(rest, head->number_bytes, &change->value)) return false;
    change->value += head->number_base;
    return true;
}

bool kl_decode_patch(kl_job *job, const keyless_table *table, keyless_bytes patch, kl_change_list *list) {
    patch_head head = {0};
    if (!check_frame(job, table, patch, &head) || !kl_allocate_changes(job, list, head.count)) return false;
    list->has_signed_values = head.has_signed_values;
    keyless_bytes rest = {(const uint8_t *)patch.data + sizeof head, patch.size - sizeof head - sizeof(uint64_t)};
    for (kl_change *change = list->changes; list->count < head.count; change++, list->count++) {
        if (!take_change(&rest, table, &head, change)) return fail_damaged(job);
        if (list->count && kl_compare_signatures(change[-1].key, change->key) >= 0) return fail_damaged(job);
    }
    return !rest.size || fail_damaged(job);
}
