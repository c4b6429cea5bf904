#include "records/profile.h"

#include <inttypes.h>

// In hex digits: MD5, SHA-1, and the four of SHA-2.
static const unsigned digest_lengths[KL_DIGEST_LENGTHS] = {32, 40, 56, 64, 96, 128};

// Unmasked genomes keep well over this share of their windows, and proteins or prose far less.
enum { MOST_SKIPPED_PER_KEPT = 19 };

// Similar keys, such as URLs, have the delimiter in the same place, so that place is tried first.
static bool all_hold(const keyless_bytes *keys, size_t n, char delimiter) {
    size_t usual = 0;
    for (size_t i = 0; i < n; i++) {
        const char *key = keys[i].data;
        if (usual < keys[i].size && key[usual] == delimiter) continue;
        const char *found = keys[i].size ? memchr(key, delimiter, keys[i].size) : NULL;
        if (!found) return false;
        usual = (size_t)(found - key);
    }
    return true;
}

void kl_profile_delimiters(kl_profile *profile, const keyless_bytes *keys, size_t n) {
    for (unsigned i = 0; KL_DELIMITERS[i]; i++)
        if (!(profile->lacked_delimiters >> i & 1) && !all_hold(keys, n, KL_DELIMITERS[i]))
            profile->lacked_delimiters |= 1u << i;
}

static void add_tally(struct kl_length_tally *tally, struct kl_length_tally more) {
    if (more.keys && (!tally->keys || more.first_place < tally->first_place)) tally->first_place = more.first_place;
    tally->keys += more.keys;
}

void kl_profile_hex_lengths(kl_profile *profile, const keyless_batch *decoded) {
    for (size_t first = 0, end = 0; first < decoded->count; first = end) {
        const size_t size = decoded->keys_bytes[first].size;
        while (end < decoded->count && decoded->keys_bytes[end].size == size) end++;
        size_t length = 0;
        while (length < KL_DIGEST_LENGTHS && digest_lengths[length] != 2 * size) length++;
        const uint64_t place = decoded->places ? decoded->places[first] : decoded->first_place + first;
        add_tally(&profile->lengths[length], (struct kl_length_tally){end - first, place});
    }
}

void kl_join_profiles(kl_profile *profile, const kl_profile *other) {
    profile->skipped += other->skipped;
    profile->short_sequences += other->short_sequences;
    profile->has_nulls |= other->has_nulls;
    profile->null_lookalikes += other->null_lookalikes;
    profile->lacked_delimiters |= other->lacked_delimiters;
    for (size_t i = 0; i <= KL_DIGEST_LENGTHS; i++) add_tally(&profile->lengths[i], other->lengths[i]);
}

// Returns the length of the digest that at least half of the hex keys have, or 0. `strays` receives the other keys.
static unsigned find_usual_digits(const kl_profile *profile, struct kl_length_tally *strays) {
    size_t usual = 0;
    for (size_t i = 1; i < KL_DIGEST_LENGTHS; i++)
        if (profile->lengths[i].keys > profile->lengths[usual].keys) usual = i;
    *strays = (struct kl_length_tally){0};
    for (size_t i = 0; i <= KL_DIGEST_LENGTHS; i++)
        if (i != usual) add_tally(strays, profile->lengths[i]);
    return profile->lengths[usual].keys >= kl_max(strays->keys, 1) ? digest_lengths[usual] : 0;
}

static bool refuse_input(kl_job *job, const kl_profile *profile, uint64_t records) {
    if (!profile->skipped)
        return kl_fail(job, KEYLESS_ERROR_KEY,
                       "no sequence has as many as %u letters, so there is no k-mer; choose a smaller k",
                       job->options.kmer_length);
    if (job->options.key_type == KEYLESS_KEY_KMER)
        return kl_fail(job, KEYLESS_ERROR_KEY,
                       "%" PRIu64 " of %" PRIu64
                       " k-mers are not made of A, C, G and T (or U); give DNA or RNA, not protein or other text",
                       profile->skipped, profile->skipped + records);
    return kl_fail(job, KEYLESS_ERROR_KEY,
                   "%" PRIu64 " of %" PRIu64 " records have no valid key; check the key's column and type",
                   profile->skipped, profile->skipped + records);
}

bool kl_judge_input(kl_job *job, const kl_profile *profile, uint64_t records) {
    if (profile->skipped > records * MOST_SKIPPED_PER_KEPT || (!records && profile->short_sequences))
        return refuse_input(job, profile, records);
    if (profile->has_nulls && profile->null_lookalikes) return kl_fail_null_lookalike(job);
    keyless_report report = {.skipped = profile->skipped, .short_sequences = profile->short_sequences};
    struct kl_length_tally strays;
    const unsigned usual_digits = find_usual_digits(profile, &strays);
    if (usual_digits && strays.keys && !job->options.hex_digits) {
        report.usual_digits = usual_digits;
        report.stray_keys = strays.keys;
        report.first_stray_place = strays.first_place;
    }
    if (job->options.report) *job->options.report = report;
    return true;
}

kl_keys_section kl_describe_keys(const keyless_options *options, const kl_profile *profile, uint64_t records) {
    kl_keys_section keys = {0};
    if (records && (options->key_type == KEYLESS_KEY_TEXT || options->key_type == KEYLESS_KEY_BYTES))
        keys.delimiters = (uint32_t)(~profile->lacked_delimiters & kl_low_mask(sizeof KL_DELIMITERS - 1));
    struct kl_length_tally strays;
    const unsigned usual_digits = find_usual_digits(profile, &strays);
    if (options->hex_digits != KEYLESS_ANY_DIGITS) keys.hex_digits = options->hex_digits;
    if (!options->hex_digits && !strays.keys) keys.hex_digits = usual_digits;
    return keys;
}
