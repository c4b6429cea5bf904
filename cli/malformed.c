#include "malformed.h"

#include "support/bytes.h"

static bool is_well_formed(const keyless_table *table, keyless_bytes key) {
    return key.size > 0 && keyless_check_keys(table, &key, 1, NULL) == 1;
}

static bool has_encoded_keys(const keyless_table *table) {
    const keyless_key_type type = keyless_describe(table)->key_type;
    return type == KEYLESS_KEY_HEX || type == KEYLESS_KEY_KMER;
}

bool check_key(const keyless_table *table, const records *queries, size_t index, keyless_error *reason) {
    if (!queries->key_arrays)
        return !has_encoded_keys(table) || keyless_check_keys(table, &queries->keys[index], 1, reason) == 1;
    keyless_array key[MOST_KEY_COLUMNS];
    for (size_t i = 0; i < queries->key_count; i++) key[i] = key_item(queries, i, index);
    uint64_t value;
    bool is_found;
    return keyless_get_many_columns(table, key, queries->key_count, 1, &value, &is_found, reason) != KEYLESS_ERROR_KEY;
}

static size_t find_malformed_columns(const keyless_table *table, const records *queries, answers given,
                                     uint64_t *skipped) {
    for (size_t i = 0; given.has_malformed && i < queries->count; i++) {
        if (given.found[i] || queries->lacks_key[i] || check_key(table, queries, i, NULL)) continue;
        if (!skipped) return i;
        ++*skipped;
    }
    return queries->count;
}

/* A key that was found is well formed, so only the absent ones are checked, a block at a time. */
size_t find_malformed(const keyless_table *table, const records *queries, answers given, uint64_t *skipped) {
    if (queries->key_arrays) return find_malformed_columns(table, queries, given, skipped);
    enum { BLOCK = 256 };
    keyless_bytes absent[BLOCK];
    size_t positions[BLOCK];
    for (size_t next = 0; has_encoded_keys(table) && next < queries->count;) {
        size_t count = 0;
        for (; next < queries->count && count < BLOCK; next++) {
            absent[count] = queries->keys[next];
            positions[count] = next;
            count += !given.found[next] & (queries->keys[next].size > 0);
        }
        const size_t first = keyless_check_keys(table, absent, count, NULL);
        if (first == count) continue;
        if (!skipped) return positions[first];
        for (size_t i = first; i < count; i++) *skipped += !is_well_formed(table, absent[i]);
    }
    return queries->count;
}

/* Returns the number, from 1, of the only column of the text that could be a key, or 0. */
static size_t find_key_column(const keyless_table *table, keyless_bytes text, char delimiter) {
    const char *start = text.data, *end = start + text.size;
    size_t found = 0;
    for (size_t number = 1; start <= end; number++) {
        const char *next = memchr(start, delimiter, (size_t)(end - start));
        if (!next) next = end;
        if (is_well_formed(table, bytes_between(start, next))) {
            if (found) return 0;
            found = number;
        }
        start = next + 1;
    }
    return found;
}

/* Finds a key among other text, as in the lines that sha1sum prints, and gives the options that pick it out. */
static bool advise_on_columns(const keyless_table *table, keyless_bytes line, phrase *remedy) {
    for (const char *delimiter = "\t ,;:|"; *delimiter; delimiter++) {
        const size_t number = find_key_column(table, line, *delimiter);
        if (!number) continue;
        const char *typed = *delimiter == '\t' ? "\\t" : (char[]){*delimiter, '\0'};
        *remedy = phrase_of("the line holds more than the key; add --delimiter '%s' --key %zu", typed, number);
        return true;
    }
    return false;
}

/* Returns the advice for text that has the right letters and the wrong length, or NULL. */
static const char *advise_on_length(const keyless_table *table, keyless_bytes text) {
    const keyless_info *info = keyless_describe(table);
    if (info->hex_digits && is_all_hex(text))
        return "give the whole digest, from the same hash function as the table's keys";
    const size_t length = info->kmer_length;
    if (length > 0 && text.size > length && is_well_formed(table, (keyless_bytes){text.data, length}))
        return "to look up each k-mer of a longer sequence, give get or select a FASTA or FASTQ file";
    return NULL;
}

/* A key that was unquoted, or joined from several columns, lies outside the chunk's text. */
static bool is_whole_line(const input_chunk *chunk, keyless_bytes key) {
    const char *start = key.data, *end = start + key.size;
    if ((uintptr_t)start < (uintptr_t)chunk->start || (uintptr_t)end >= (uintptr_t)chunk->end) return false;
    return (start == chunk->start || start[-1] == '\n') && (*end == '\n' || *end == '\r');
}

/* --skip-invalid is offered only when nothing better is known, since it may call a member absent. */
static phrase advise_on_record(const input_chunk *chunk, size_t index) {
    const input_options *options = &chunk->set->options;
    const keyless_bytes key = chunk->records.keys[index];
    const bool is_alone = is_whole_line(chunk, key);
    const bool may_be_header = place_line(chunk->records.places[index]) == 1 && !options->no_header;
    phrase remedy;
    if (chunk->records.key_arrays)
        return phrase_of("fix the line, or count such records as absent with --skip-invalid");
    if (is_alone && advise_on_columns(options->table, key, &remedy)) return remedy;
    const char *on_length = advise_on_length(options->table, key);
    if (on_length) return phrase_of("%s", on_length);
    return phrase_of("fix the line%s%s, or count such records as absent with --skip-invalid",
                     may_be_header ? ", skip it with --header" : "",
                     is_alone ? "" : ", choose another column with --key");
}

bool refuse_malformed_record(const input_chunk *chunk, size_t index, problem *why) {
    keyless_error reason;
    (void)check_key(chunk->set->options.table, &chunk->records, index, &reason);
    return fail_at(why, chunk->set, chunk->records.places[index], "%s; %s", reason.message,
                   advise_on_record(chunk, index).text);
}

bool refuse_malformed_argument(const keyless_table *table, const records *key, problem *why) {
    keyless_error reason;
    (void)check_key(table, key, 0, &reason);
    const char *remedy = advise_on_length(table, key->keys[0]);
    return fail(why, "%s; %s", reason.message,
                remedy ? remedy : "give the key alone, in the form that the table was built from");
}
