#include "update/merge.h"

#include "read/values.h"

// ---- The list ----

static kl_change read_old_change(const keyless_table *table, uint64_t index) {
    const kl_changes *changes = &table->changes;
    const uint8_t *entry = kl_change_at(changes, index);
    kl_change change = {kl_change_signature(changes, entry), kl_change_answer(changes, entry).value, NULL,
                        kl_change_flags(changes, entry)};
    if (!kl_has_value(&change) || !kl_has_string_values(table->info.value_type)) return change;
    const keyless_bytes bytes = kl_stored_string(table, change.value);
    change.bytes = bytes.data;
    change.value = bytes.size;
    return change;
}

// A removal of what the base calls absent changes nothing, and nor does a filter's addition of what it calls present.
static void add_new_change(kl_update *self, kl_change change) {
    const bool is_in_base = kl_table_of(self->table)->lookups.find_in_base(self->table, change.key).found;
    const bool is_present = change.flags & KL_CHANGE_PRESENT;
    change.flags |= is_in_base ? KL_CHANGE_IN_BASE : 0;
    if (is_in_base != is_present || (is_present && self->table->info.kind == KEYLESS_MAP))
        self->list.changes[self->list.count++] = change;
}

static bool give_same_answer(const kl_change *a, const kl_change *b) {
    if ((a->flags ^ b->flags) & (KL_CHANGE_PRESENT | KL_CHANGE_NULL)) return false;
    if (!kl_has_value(a)) return true;
    return a->value == b->value && (!a->bytes || !a->value || memcmp(a->bytes, b->bytes, a->value) == 0);
}

static bool has_integers(const keyless_table *table) {
    return table->info.value_type == KEYLESS_VALUE_UINT || table->info.value_type == KEYLESS_VALUE_INT;
}

// `signs` gets a bit for each of KEYLESS_VALUE_UINT and _INT that some integer needs.
static bool merge_lists(kl_update *self, const kl_change_list *fresh, unsigned *signs) {
    const keyless_table *table = self->table;
    const uint64_t old_count = table->changes.head.count;
    const keyless_value_type fresh_type = fresh->has_signed_values ? KEYLESS_VALUE_INT : KEYLESS_VALUE_UINT;
    if (!kl_allocate_changes(&self->builder->job, &self->list, old_count + fresh->count)) return false;
    self->head.revisions = table->changes.head.revisions;
    for (uint64_t old = 0, next = 0; old < old_count || next < fresh->count;) {
        if (!kl_poll(&self->builder->job, old + next)) return false;
        kl_change change = old < old_count ? read_old_change(table, old) : (kl_change){0};
        const int order = old == old_count       ? 1
                          : next == fresh->count ? -1
                                                 : kl_compare_signatures(change.key, fresh->changes[next].key);
        old += order <= 0;
        self->head.revisions += !order && !give_same_answer(&change, fresh->changes + next);
        if (order < 0)
            self->list.changes[self->list.count++] = change;
        else
            add_new_change(self, change = fresh->changes[next++]);
        if (has_integers(table) && kl_has_value(&change) && change.value >> 63)
            *signs |= 1u << (order < 0 ? table->info.value_type : fresh_type);
    }
    return self->list.count <= UINT32_MAX ||
           kl_fail(&self->builder->job, KEYLESS_ERROR_LIMIT, "a table holds fewer than 2^32 changes; build it again");
}

static uint64_t count_keys(const kl_update *self) {
    uint64_t added = self->table->header.keys, removed = 0;
    for (const kl_change *change = self->list.changes; change < self->list.changes + self->list.count; change++) {
        added += !(change->flags & KL_CHANGE_IN_BASE);
        removed += !(change->flags & KL_CHANGE_PRESENT);
    }
    return added - kl_min(added, removed);
}

// ---- A lone column of numbers, whose type widens as needed ----

static bool holds_all(const kl_update *self, keyless_dtype dtype, keyless_value_type type) {
    for (const kl_change *change = self->list.changes; change < self->list.changes + self->list.count; change++)
        if (kl_has_value(change) && !kl_dtype_holds(dtype, type, change->value)) return false;
    return true;
}

static bool choose_types(kl_update *self, unsigned signs) {
    const kl_header *header = &self->table->header;
    const keyless_dtype own = kl_base_column(self->table, 0).dtype;
    keyless_value_type type = (keyless_value_type)header->value_type;
    if (type == KEYLESS_VALUE_INT ||
        (type == KEYLESS_VALUE_UINT && own == KEYLESS_DTYPE_UINT64 && kl_implied_dtype(header) == own))
        signs |= 1u << type;
    if (signs == (1u << KEYLESS_VALUE_UINT | 1u << KEYLESS_VALUE_INT))
        return kl_fail(&self->builder->job, KEYLESS_ERROR_RANGE,
                       "a map cannot hold both negative integers and those from 2^63 up; build it again, with decimal "
                       "or text values");
    if (signs) type = (keyless_value_type)kl_lowest_one(signs);
    self->head.value_type = (uint8_t)type;
    self->head.dtype = (uint8_t)own;
    if (!type || kl_has_string_values(type) || holds_all(self, own, type)) return true;
    if (kl_is_time(own)) return kl_fail(&self->builder->job, KEYLESS_ERROR_RANGE, "a date is out of range");
    self->head.dtype = type == KEYLESS_VALUE_FLOAT                                            ? KEYLESS_DTYPE_FLOAT64
                       : type == KEYLESS_VALUE_UINT && (signs || own == KEYLESS_DTYPE_UINT64) ? KEYLESS_DTYPE_UINT64
                                                                                              : KEYLESS_DTYPE_INT64;
    return true;
}

// ---- Nulls ----

// Whether some change has a real value that would be taken for the null.
static bool has_null_lookalike(const kl_update *self, uint64_t null_value) {
    const bool are_strings = kl_has_string_values(self->table->info.value_type);
    for (const kl_change *change = self->list.changes; change < self->list.changes + self->list.count; change++)
        if (kl_has_value(change) &&
            (are_strings ? kl_is_null_string(kl_bytes_of(change)) : change->value == null_value))
            return true;
    return false;
}

// The base stores a null as a number just outside the range of its values. If a change has that number as its value,
// the null moves to KL_NULL_WORD.
static bool settle_lone_nulls(kl_update *self) {
    const keyless_table *table = self->table;
    const bool base_has_nulls = kl_base_column(table, 0).has_nulls,
               are_strings = kl_has_string_values(table->info.value_type);
    for (uint64_t i = 0; i < self->list.count; i++)
        self->null_columns[0] |= (self->list.changes[i].flags & KL_CHANGE_NULL) != 0;
    if (!base_has_nulls && !self->null_columns[0]) return true;
    if (table->info.is_mutable)
        return kl_fail(&self->builder->job, KEYLESS_ERROR_RANGE,
                       "a mutable map cannot hold nulls; remove those keys instead");
    const uint64_t own = table->columns_head.null_value;
    if (!are_strings) self->head.null_value = base_has_nulls && !has_null_lookalike(self, own) ? own : KL_NULL_WORD;
    if (has_null_lookalike(self, self->head.null_value)) return kl_fail_null_lookalike(&self->builder->job);
    for (kl_change *change = self->list.changes; change < self->list.changes + self->list.count; change++) {
        if (!(change->flags & KL_CHANGE_NULL)) continue;
        change->value = are_strings ? sizeof KL_NULL_STRING : self->head.null_value;
        change->bytes = KL_NULL_STRING;
    }
    return true;
}

static bool settle_row_nulls(kl_update *self) {
    const keyless_options *options = &self->builder->job.options;
    const size_t fixed_bytes = kl_raw_item_at(options, options->value_column_count),
                 null_bytes = kl_raw_item_at(options, 0);
    for (const kl_change *change = self->list.changes; change < self->list.changes + self->list.count; change++) {
        if (!(change->flags & KL_CHANGE_PRESENT)) continue;
        if (!kl_has_value(change) || change->value < fixed_bytes)
            return kl_fail(&self->builder->job, KEYLESS_ERROR_FORMAT,
                           "the patch or the table is damaged; copy or write it again");
        for (size_t i = 0; i < null_bytes; i++) self->null_columns[i] |= ((const uint8_t *)change->bytes)[i];
    }
    return true;
}

// ---- Strings and rows ----

// The base's dictionary is in the order of its strings' signatures.
static uint64_t find_base_string(const keyless_table *table, kl_signature wanted) {
    const kl_string_reader strings = kl_open_strings(table->bytes, kl_strings_of(&table->header), false);
    for (uint64_t first = 0, end = strings.count; first < end;) {
        const uint64_t middle = first + (end - first) / 2;
        const keyless_bytes string = kl_string_at(&strings, middle);
        const int order = kl_compare_signatures(kl_sign_bytes(string.data, string.size, table->info.seed), wanted);
        if (!order) return middle;
        if (order < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return KEYLESS_ABSENT;
}

// Replaces each string by its number. One that the base's dictionary has keeps the number that it has there.
static bool number_strings(kl_update *self) {
    kl_dictionary *dictionary = &self->builder->dictionary;
    kl_job *job = dictionary->job;
    dictionary->is_frozen = dictionary->may_freeze = false;
    kl_change *const changes = self->list.changes, *const end = changes + self->list.count;
    for (kl_change *change = changes; change < end; change++) {
        const keyless_bytes string = kl_bytes_of(change);
        if (change->flags & KL_CHANGE_PRESENT && !kl_intern(dictionary, &string, 1, &change->value)) return false;
    }
    if (!dictionary->count) return true;
    uint64_t *known =
        kl_track_used_strings(dictionary) ? kl_job_allocate(job, dictionary->count * sizeof *known) : NULL;
    if (!known) return false;
    for (uint64_t id = 0; id < dictionary->count; id++) {
        known[id] = find_base_string(self->table, dictionary->entries[id].signature);
        dictionary->used[id] = known[id] == KEYLESS_ABSENT;
    }
    const bool ok = kl_number_strings(dictionary);
    for (kl_change *change = changes; ok && change < end; change++) {
        if (!(change->flags & KL_CHANGE_PRESENT)) continue;
        const uint64_t id = change->value;
        change->value = dictionary->used[id] ? kl_count_base_strings(self->table) + dictionary->numbers[id] : known[id];
    }
    kl_job_release(job, known, dictionary->count * sizeof *known);
    self->head.strings = kl_measure_strings(dictionary);
    return ok;
}

bool kl_merge_patch(kl_update *update, keyless_bytes patch) {
    kl_job *job = &update->builder->job;
    const keyless_value_type type = update->table->info.value_type;
    kl_change_list fresh = {0};
    unsigned signs = 0;
    const bool is_merged = kl_decode_patch(job, update->table, patch, &fresh) && merge_lists(update, &fresh, &signs);
    update->patch_changes = fresh.count;
    kl_free_changes(job, &fresh);
    if (!is_merged || !choose_types(update, signs)) return false;
    update->head.count = update->list.count;
    update->head.keys = count_keys(update);
    if (type && !(type == KEYLESS_VALUE_ROW ? settle_row_nulls : settle_lone_nulls)(update)) return false;
    return !kl_has_string_values(type) || number_strings(update);
}
