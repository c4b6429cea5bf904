#include "tally.h"

#include <stdlib.h>

#include "support/bytes.h"

static int compare_entries(const void *left, const void *right) {
    const uint64_t first = ((const value_hits *)left)->value, second = ((const value_hits *)right)->value;
    return (first > second) - (first < second);
}

/* Leaves one entry for each value, and returns their number. */
static size_t merge_entries(tally *counts) {
    value_hits *entries = (void *)counts->entries.data;
    const size_t count = counts->entries.size / sizeof *entries;
    if (count < 2) return count;
    qsort(entries, count, sizeof *entries, compare_entries);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (entries[i].value == entries[kept - 1].value)
            entries[kept - 1].hits += entries[i].hits;
        else
            entries[kept++] = entries[i];
    }
    counts->merged_size = counts->entries.size = kept * sizeof *entries;
    return kept;
}

void tally_add_part(tally *counts, const tally *part) {
    buffer_append(&counts->entries, part->entries.data, part->entries.size);
    counts->hits += part->hits;
    counts->kmers += part->kmers;
    if (counts->entries.size > 2 * counts->merged_size) merge_entries(counts);
}

/* Gives a number that sorts as the value does. A float's bits sort as its magnitude does. */
static uint64_t sort_key(uint64_t value, keyless_value_type type) {
    const uint64_t sign = (uint64_t)1 << 63;
    if (type == KEYLESS_VALUE_FLOAT) return value & sign ? ~value : value | sign;
    return type == KEYLESS_VALUE_INT ? value ^ sign : value;
}

static int compare_strings(keyless_bytes first, keyless_bytes second) {
    const size_t shared = first.size < second.size ? first.size : second.size;
    const int order = shared ? memcmp(first.data, second.data, shared) : 0;
    return order ? order : (first.size > second.size) - (first.size < second.size);
}

static bool is_less(const keyless_table *table, uint64_t left, uint64_t right) {
    const keyless_value_type type = keyless_describe(table)->value_type;
    if (!is_string_type(type)) return sort_key(left, type) < sort_key(right, type);
    return compare_strings(keyless_value_bytes(table, left), keyless_value_bytes(table, right)) < 0;
}

typedef struct string_entry {
    keyless_bytes string;
    value_hits *entry;
} string_entry;

static int compare_string_entries(const void *left, const void *right) {
    return compare_strings(((const string_entry *)left)->string, ((const string_entry *)right)->string);
}

/* An update may give a second number to a string that the base has. This moves all of a string's hits to one entry. */
static void merge_equal_strings(const keyless_table *table, value_hits *entries, size_t count) {
    string_entry *sorted = allocate(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (string_entry){keyless_value_bytes(table, entries[i].value), &entries[i]};
    qsort(sorted, count, sizeof *sorted, compare_string_entries);
    for (size_t i = 1; i < count; i++) {
        if (!same_bytes(sorted[i - 1].string, sorted[i].string)) continue;
        sorted[i].entry->hits += sorted[i - 1].entry->hits;
        sorted[i - 1].entry->hits = 0;
    }
    free(sorted);
}

read_summary tally_finish(tally *counts, const keyless_table *table) {
    const size_t count = merge_entries(counts);
    value_hits *entries = (void *)counts->entries.data;
    const keyless_info *info = keyless_describe(table);
    if (count > 1 && info->changes && is_string_type(info->value_type)) merge_equal_strings(table, entries, count);
    value_hits best = {0};
    for (size_t i = 0; i < count; i++) {
        const bool wins_tie = entries[i].hits == best.hits && is_less(table, entries[i].value, best.value);
        if (entries[i].hits > best.hits || wins_tie) best = entries[i];
    }
    const read_summary summary = {best, counts->hits, counts->kmers};
    counts->entries.size = 0;
    *counts = (tally){.entries = counts->entries};
    return summary;
}
