// Screening reads: the search for a run of consecutive windows that are all present.
//
// As in Boyer and Moore's string search, a candidate run is tested from its right end. One absent window rules out
// every run that holds it, so a foreign read costs about one look-up for each run's length. Many reads take their steps
// together, so that their cache misses overlap.
#ifndef KL_READ_SCREEN_H
#define KL_READ_SCREEN_H

#include "read/lookup.h"

enum { KL_SCREENED_READS = 256, KL_SEEN_SLOTS = 2048 };

// The distinct k-mers of a stretch. Beyond 32 bases, each stands for 64 bits of its signature.
typedef struct kl_seen_kmers {
    unsigned count, slot_bits;
    uint16_t slots[KL_SEEN_SLOTS]; // a k-mer's index + 1, or 0
    uint64_t kmers[KEYLESS_LONGEST_MATCH];
} kl_seen_kmers;

KL_INLINE void kl_see_kmer(kl_seen_kmers *seen, uint64_t kmer) {
    uint64_t slot = kmer * KL_GOLDEN >> (64 - seen->slot_bits);
    for (; seen->slots[slot]; slot = (slot + 1) & kl_low_mask(seen->slot_bits))
        if (seen->kmers[seen->slots[slot] - 1] == kmer) return;
    seen->kmers[seen->count++] = kmer;
    seen->slots[slot] = (uint16_t)seen->count;
}

// The `run` windows from `first` on are present, and the one before is not. Returns whether this stretch has `run`
// distinct k-mers; and if not, moves `first` past the absent window that ends it.
KL_OUTLINE bool kl_follow_stretch(const keyless_table *table, keyless_bytes read, size_t *first, unsigned run) {
    enum { STEP = 64 };
    const unsigned k = table->info.kmer_length, words = k <= KL_LONGEST_INTEGER_KMER ? 1 : 2;
    const size_t windows = kl_count_windows(read.size, k), known = *first + run;
    kl_seen_kmers seen;
    seen.count = 0;
    seen.slot_bits = (unsigned)kl_min(kl_bit_width(run) + 4, kl_bit_width(KL_SEEN_SLOTS - 1));
    memset(seen.slots, 0, sizeof *seen.slots << seen.slot_bits);
    kl_signed_block block;
    bool found[STEP];
    for (size_t at = *first; at < windows; at += block.count) {
        const bool is_known = at < known;
        kl_decode_block(table, KL_FROM_WINDOWS, (const uint8_t *)read.data + at,
                        is_known ? known - at : kl_min(windows - at, STEP), &block);
        if (!is_known) kl_find_block(table, &block, 0, NULL, found);
        for (size_t i = 0; i < block.count; i++) {
            *first = at + i + 1;
            if (!is_known && !found[i]) return false;
            kl_see_kmer(&seen, block.words[i * words]);
            if (seen.count == run) return true;
        }
    }
    return false;
}

// The search in one read, about its probe: the window that is looked up next.
typedef struct kl_search {
    size_t read;
    ptrdiff_t room;           // the read's windows after the probe; negative if the probe lies past them
    unsigned tested, pending; // the candidate run's windows after the probe, and the unknown ones before it
} kl_search;

// Starts with the run from window `first` on, and returns whether the read has room for that.
KL_INLINE bool kl_start_search(keyless_bytes read, size_t first, unsigned run, kl_search *search,
                               keyless_bytes *probe) {
    search->room = (ptrdiff_t)(read.size - probe->size - (first + run - 1));
    search->tested = 0;
    search->pending = run - 1;
    if (search->room >= 0) probe->data = (const uint8_t *)read.data + first + run - 1;
    return search->room >= 0;
}

static inline void kl_match_reads(const keyless_table *table, const keyless_bytes *reads, size_t n, unsigned run,
                                  bool *matches) {
    kl_search searches[KL_SCREENED_READS];
    keyless_bytes probes[KL_SCREENED_READS];
    bool found[KL_SCREENED_READS];
    for (size_t next = 0, live = 0; next < n || live;) {
        for (; next < n && live < KL_SCREENED_READS; next++) {
            matches[next] = false;
            searches[live].read = next;
            probes[live].size = table->info.kmer_length;
            live += kl_start_search(reads[next], 0, run, searches + live, probes + live);
        }
        const size_t count = live;
        if (count) kl_get_many_bytes(table, probes, count, NULL, found);
        live = 0;
        for (size_t i = 0; i < count; i++) {
            const kl_search search = searches[i];
            const uint8_t *probe = (const uint8_t *)probes[i].data;
            searches[live].read = search.read;
            if (KL_UNLIKELY(search.pending < found[i])) { // the last unknown window is present
                const keyless_bytes read = reads[search.read];
                size_t first = (size_t)(probe - (const uint8_t *)read.data) + search.tested + 1 - run;
                matches[search.read] = run == 1 || kl_follow_stretch(table, read, &first, run);
                live += !matches[search.read] && kl_start_search(read, first, run, searches + live, probes + live);
                continue;
            }
            // A hit moves the probe back by one, and a miss moves it on by a run. A branch could not be predicted.
            const unsigned missed = found[i] - 1u;
            const ptrdiff_t step = (ptrdiff_t)((run + 1) & missed) - 1;
            const bool goes_on = step <= search.room;
            searches[live].room = search.room - step;
            searches[live].tested = (search.tested + 1) & ~missed;
            searches[live].pending = ((search.pending & ~missed) | ((run - search.tested) & missed)) - 1;
            probes[live].data = probe + step * goes_on;
            live += goes_on;
        }
    }
}

#endif
