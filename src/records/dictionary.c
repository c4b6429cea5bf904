#include "records/dictionary.h"

#include "read/string_hash.h"

#include <stdlib.h>

void kl_dictionary_init(kl_dictionary *dictionary, kl_job *job) {
    *dictionary = (kl_dictionary){
        .job = job, .lock = PTHREAD_RWLOCK_INITIALIZER, .bytes = kl_side_blob(job), .salt = kl_secret_salt()};
    dictionary->bytes.share = kl_string_budget(&job->options);
}

static void release_tables(kl_dictionary *dictionary) {
    kl_job_release(dictionary->job, dictionary->entries, dictionary->capacity * sizeof *dictionary->entries);
    kl_job_release(dictionary->job, dictionary->slots, 2 * dictionary->capacity * sizeof *dictionary->slots);
}

static void release_numbers(kl_dictionary *dictionary) {
    kl_job_release(dictionary->job, dictionary->numbers, 2 * dictionary->count * sizeof *dictionary->numbers);
    dictionary->numbers = NULL;
}

void kl_dictionary_free(kl_dictionary *dictionary) {
    release_tables(dictionary);
    release_numbers(dictionary);
    kl_job_release(dictionary->job, dictionary->used, dictionary->count * sizeof *dictionary->used);
    kl_blob_free(&dictionary->bytes);
    pthread_rwlock_destroy(&dictionary->lock);
}

void kl_empty_dictionary(kl_dictionary *dictionary) {
    release_numbers(dictionary);
    if (dictionary->count) memset(dictionary->slots, 0, 2 * dictionary->capacity * sizeof *dictionary->slots);
    dictionary->count = dictionary->numbered = dictionary->bytes.size = 0;
}

static uint64_t home_of(const kl_dictionary *dictionary, kl_signature signature) {
    return kl_mulhi(kl_remix(signature, dictionary->salt), 2 * dictionary->capacity);
}

static uint64_t *find_slot(const kl_dictionary *dictionary, kl_signature signature) {
    uint64_t at = home_of(dictionary, signature);
    while (dictionary->slots[at] &&
           !kl_same_signature(dictionary->entries[dictionary->slots[at] - 1].signature, signature))
        at = (at + 1) & (2 * dictionary->capacity - 1);
    return dictionary->slots + at;
}

static bool grow(kl_dictionary *dictionary) {
    const uint64_t capacity = kl_max(2 * dictionary->capacity, 64);
    if (kl_job_room(dictionary->job) < kl_footprint(capacity * sizeof(kl_string_entry)))
        return kl_fail(
            dictionary->job, KEYLESS_ERROR_MEMORY,
            "the memory budget is too small for so many distinct string values; raise it to 300 bytes for each");
    kl_string_entry *entries = kl_job_allocate(dictionary->job, capacity * sizeof *entries);
    if (!entries) return false;
    if (dictionary->count) memcpy(entries, dictionary->entries, dictionary->count * sizeof *entries);
    release_tables(dictionary);
    dictionary->entries = entries;
    dictionary->capacity = capacity;
    dictionary->slots = kl_job_allocate_zeroed(dictionary->job, 2 * capacity * sizeof *dictionary->slots);
    for (uint64_t id = 0; dictionary->slots && id < dictionary->count; id++) {
        if (!kl_poll(dictionary->job, id)) return false;
        *find_slot(dictionary, entries[id].signature) = id + 1;
    }
    return dictionary->slots != NULL;
}

static bool grow_or_freeze(kl_dictionary *dictionary) {
    const bool has_no_repeats = dictionary->count >= KL_MANY_STRINGS && !dictionary->has_repeats;
    const bool is_full =
        2 * dictionary->capacity * KL_DICTIONARY_ENTRY_BYTES > kl_dictionary_budget(&dictionary->job->options);
    if (!dictionary->may_freeze || !(has_no_repeats || is_full)) return grow(dictionary);
    dictionary->is_frozen = true;
    return true;
}

static uint64_t find_id(const kl_dictionary *dictionary, kl_signature signature) {
    const uint64_t slot = dictionary->count ? *find_slot(dictionary, signature) : 0;
    return slot ? slot - 1 : kl_outside_id(signature);
}

static bool intern_one(kl_dictionary *dictionary, keyless_bytes string, kl_signature signature, uint64_t *id) {
    uint64_t *slot = find_slot(dictionary, signature);
    if (*slot) {
        dictionary->has_repeats = true;
    } else {
        if (dictionary->numbers) return kl_fail_changed(dictionary->job);
        dictionary->entries[dictionary->count] = (kl_string_entry){signature, dictionary->bytes.size, string.size};
        if (!kl_blob_append(&dictionary->bytes, string.data, string.size)) return false;
        *slot = ++dictionary->count;
    }
    *id = *slot - 1;
    return dictionary->count < dictionary->capacity || grow_or_freeze(dictionary);
}

// Returns how many of the strings are outside the dictionary.
static size_t find_ids(const kl_dictionary *dictionary, const kl_signature *signatures, size_t n, uint64_t *ids) {
    size_t outside = 0;
    for (size_t i = 0; dictionary->count && i < n; i++)
        __builtin_prefetch(dictionary->slots + home_of(dictionary, signatures[i]));
    for (size_t i = 0; i < n; i++) {
        ids[i] = find_id(dictionary, signatures[i]);
        outside += kl_is_outside(ids[i]);
    }
    return outside;
}

static bool intern_outsiders(kl_dictionary *dictionary, const keyless_bytes *strings, const kl_signature *signatures,
                             size_t n, uint64_t *ids) {
    if (kl_is_stopped(dictionary->job) || !(dictionary->capacity || grow(dictionary))) return false;
    for (size_t i = 0; i < n; i++) {
        if (!kl_is_outside(ids[i])) continue;
        if (dictionary->is_frozen)
            ids[i] = find_id(dictionary, signatures[i]);
        else if (!intern_one(dictionary, strings[i], signatures[i], ids + i))
            return false;
    }
    return true;
}

// Threads share the lock while they meet no new string, and a frozen dictionary needs none.
bool kl_intern(kl_dictionary *dictionary, const keyless_bytes *strings, size_t n, uint64_t *ids) {
    kl_job *job = dictionary->job;
    union {
        uint64_t words[2 * KL_SIGN_BLOCK];
        kl_signature of[KL_SIGN_BLOCK];
    } signatures;
    KL_PICK_KERNEL(job->isa, kl_sign_strings)(strings, n, job->options.seed, (kl_spread){0}, signatures.words);
    if (dictionary->is_frozen) {
        find_ids(dictionary, signatures.of, n, ids);
        return true;
    }
    pthread_rwlock_rdlock(&dictionary->lock); // A failed attempt to grow stops the job, and may leave no slots.
    const size_t outside = kl_is_stopped(job) ? n : find_ids(dictionary, signatures.of, n, ids);
    pthread_rwlock_unlock(&dictionary->lock);
    if (outside < n && !dictionary->has_repeats) dictionary->has_repeats = true;
    if (!outside) return true;
    pthread_rwlock_wrlock(&dictionary->lock);
    const bool ok = intern_outsiders(dictionary, strings, signatures.of, n, ids);
    pthread_rwlock_unlock(&dictionary->lock);
    return ok;
}

bool kl_track_used_strings(kl_dictionary *dictionary) {
    dictionary->used = kl_job_allocate_zeroed(dictionary->job, dictionary->count * sizeof *dictionary->used);
    return dictionary->used != NULL;
}

static int compare_entries(const void *left, const void *right) {
    return kl_compare_signatures((*(const kl_string_entry *const *)left)->signature,
                                 (*(const kl_string_entry *const *)right)->signature);
}

// qsort passes no context, so the ids are pointers to their entries meanwhile.
static void sort_ids(const kl_string_entry *entries, uint64_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++) kl_put(ids + i, (uintptr_t)(entries + ids[i]));
    qsort(ids, count, sizeof *ids, compare_entries);
    for (size_t i = 0; i < count; i++) ids[i] = (ids[i] - (uintptr_t)entries) / sizeof *entries;
}

bool kl_number_strings(kl_dictionary *dictionary) {
    const uint64_t count = dictionary->count;
    const kl_string_entry *entries = dictionary->entries;
    release_numbers(dictionary);
    uint64_t *numbers = dictionary->numbers = kl_job_allocate_zeroed(dictionary->job, 2 * count * sizeof *numbers);
    if (!numbers) return false;
    // A counting sort into as many groups as there are strings leaves little for qsort to do.
    uint64_t *ids = numbers + count, *ends = numbers, total = 0;
    kl_job *job = dictionary->job;
    for (uint64_t id = 0; id < count && kl_poll(job, id); id++)
        ends[kl_mulhi(entries[id].signature.high << dictionary->shared_bits, count)] +=
            !dictionary->used || dictionary->used[id];
    for (uint64_t group = 0; group < count; group++) {
        total += ends[group];
        ends[group] = total - ends[group];
    }
    for (uint64_t id = 0; id < count && kl_poll(job, id); id++)
        if (!dictionary->used || dictionary->used[id])
            ids[ends[kl_mulhi(entries[id].signature.high << dictionary->shared_bits, count)]++] = id;
    if (kl_is_stopped(job)) return false;
    for (uint64_t group = 0, start = 0; group < count && kl_poll(job, group); start = ends[group++])
        if (ends[group] - start > 1) sort_ids(entries, ids + start, ends[group] - start);
    for (uint64_t number = 0; number < total && kl_poll(job, number); number++) numbers[ids[number]] = number;
    dictionary->numbered = total;
    return !kl_is_stopped(job);
}

bool kl_read_string(const kl_dictionary *dictionary, uint64_t id, kl_buffer *buffer, keyless_bytes *string) {
    const kl_string_entry *entry = dictionary->entries + id;
    const bool is_in_memory = dictionary->bytes.file < 0;
    if (!is_in_memory && !kl_reserve(dictionary->job, buffer, entry->size)) return false;
    *string = (keyless_bytes){is_in_memory ? dictionary->bytes.bytes + entry->at : buffer->bytes, entry->size};
    return is_in_memory || kl_blob_read(&dictionary->bytes, entry->at, buffer->bytes, entry->size);
}

kl_strings kl_measure_strings(const kl_dictionary *dictionary) {
    kl_strings strings = {.count = dictionary->numbered};
    for (uint64_t i = 0; i < strings.count && kl_poll(dictionary->job, i); i++)
        strings.bytes += dictionary->entries[dictionary->numbers[dictionary->count + i]].size;
    return strings;
}

static bool copy_string(kl_dictionary *dictionary, const kl_string_entry *entry, kl_window *to, uint64_t at) {
    for (uint64_t done = 0, size; done < entry->size; done += size) {
        size = kl_min(entry->size - done, sizeof to->buffer);
        uint8_t *bytes = kl_window_at(to, at + done, size);
        if (!bytes || !kl_blob_read(&dictionary->bytes, entry->at + done, bytes, size)) return false;
    }
    return true;
}

KL_NOINLINE bool kl_write_some_strings(kl_dictionary *dictionary, kl_blob *image, kl_strings list,
                                       uint64_t first_number, uint64_t first_byte) {
    const uint64_t *ids = dictionary->numbers + dictionary->count;
    const uint64_t index_bytes = kl_string_index_bytes(list, false), bits = kl_bit_width(list.bytes);
    if (kl_is_stopped(image->job)) return false;
    kl_window index, text;
    kl_open_window(&index, image, list.at, index_bytes, true);
    kl_open_window(&text, image, list.at + index_bytes, list.bytes, true);
    for (uint64_t i = 0, end = first_byte; i < dictionary->numbered; i++) {
        const kl_string_entry *entry = &dictionary->entries[ids[i]];
        const uint64_t position = (first_number + i + 1) * bits;
        uint8_t *field = kl_window_at(&index, position / 8, KL_CELL_PADDING);
        if (!field || !copy_string(dictionary, entry, &text, end) || !kl_poll(image->job, i)) return false;
        kl_flip_bits(field, position % 8, end += entry->size);
    }
    return kl_close_window(&index) && kl_close_window(&text);
}
