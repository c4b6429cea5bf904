#include "screen.h"

#include <ctype.h>

#include "support/scan.h"

bool screen_rule_init(screen_rule *rule, const keyless_table *table, unsigned min_hits, unsigned min_match,
                      problem *why) {
    const unsigned length = keyless_describe(table)->kmer_length;
    if (min_match && (min_match < length || min_match > KEYLESS_LONGEST_MATCH))
        return fail(why, "--min-match takes from %u bases, the length of the table's k-mers, to %d, not %u", length,
                    KEYLESS_LONGEST_MATCH, min_match);
    if (!min_match) min_match = keyless_default_min_match(table);
    *rule = (screen_rule){table, length, min_hits, min_match, min_hits ? (uint64_t)length + min_hits - 1 : min_match};
    return true;
}

static uint64_t count_hits(const screen_rule *rule, keyless_bytes read, buffer *storage) {
    bool *found = buffer_reserve(storage, read.size * sizeof(bool));
    const size_t windows = keyless_get_kmers(rule->table, read.data, read.size, NULL, found, NULL);
    return count_byte((const char *)found, windows, true);
}

static bool match_reads(const screen_rule *rule, const keyless_bytes *reads, size_t count, bool *matches,
                        problem *why) {
    return keyless_match_reads(rule->table, reads, count, rule->min_match, matches, &why->library) == KEYLESS_OK ||
           fail_in_library(why);
}

bool score_reads(const screen_rule *rule, const keyless_bytes *reads, size_t count, uint64_t *scores, buffer *storage,
                 problem *why) {
    if (rule->min_hits) {
        for (size_t i = 0; i < count; i++) scores[i] = count_hits(rule, reads[i], storage);
        return true;
    }
    bool *matches = buffer_reserve(storage, count * sizeof(bool));
    if (!match_reads(rule, reads, count, matches, why)) return false;
    for (size_t i = 0; i < count; i++) scores[i] = matches[i];
    return true;
}

static bool is_present(const screen_rule *rule, const char *window) {
    bool found;
    keyless_get_kmers(rule->table, window, rule->kmer_length, NULL, &found, NULL);
    return found;
}

/* Adds a window that follows the run's last. A repeat may go on for any length without a match, so when the run comes
 * back to a k-mer and has met no new one on the way, that loop is cut out. */
static void extend_run(running_score *total, const char *window, size_t length) {
    buffer *run = &total->run;
    for (size_t i = run->size ? length - 1 : 0; i < length; i++)
        buffer_push(run, (char)toupper((unsigned char)window[i]));
    const char *latest = run->data + run->size - length;
    for (size_t end = run->size - 1; end >= length; end--) {
        if (memcmp(run->data + end - length, latest, length) != 0) continue;
        if (end >= total->settled) run->size = end;
        return;
    }
    total->settled = run->size;
}

/* Follows the run of present windows into a fragment that has no stretch of its own, and on to its end. */
static bool follow_run(running_score *total, const screen_rule *rule, keyless_bytes letters, problem *why) {
    const size_t length = rule->kmer_length;
    if (letters.size < length) return true;
    const char *first = letters.data, *end = first + letters.size - length + 1, *window = first;
    for (; window < end && is_present(rule, window); window++) extend_run(total, window, length);
    if (window > first) {
        const keyless_bytes run = bytes_in(&total->run);
        bool matches;
        if (!match_reads(rule, &run, 1, &matches, why)) return false;
        total->score = matches;
    }
    if (window == end) return true;

    total->run.size = 0;
    for (window = end; is_present(rule, window - 1);) window--;
    for (; window < end; window++) extend_run(total, window, length);
    return true;
}

bool running_score_add(running_score *total, const screen_rule *rule, const fragment *next, uint64_t score,
                       problem *why) {
    total->score += score;
    if (rule->min_hits || total->score > 0 || (next->is_last && total->run.size == 0)) return true;
    return follow_run(total, rule, next->letters, why);
}
