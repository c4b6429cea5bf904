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

// The search in one read. Its candidate run starts at window `first`. The windows from there up to `known` are present,
// and so are the run's windows after `probe`, which is the next to be looked up.
typedef struct kl_search {
    size_t read, first, known, probe;
} kl_search;

KL_INLINE kl_search kl_search_from(size_t read, size_t first, unsigned run) {
    return (kl_search){read, first, first, first + run - 1};
}

static inline void kl_match_reads(const keyless_table *table, const keyless_bytes *reads, size_t n, unsigned run,
                                  bool *matches) {
    const unsigned k = table->info.kmer_length;
    kl_search searches[KL_SCREENED_READS];
    keyless_bytes probes[KL_SCREENED_READS];
    bool found[KL_SCREENED_READS];
    for (size_t next = 0, live = 0; next < n || live;) {
        for (; next < n && live < KL_SCREENED_READS; next++) {
            matches[next] = false;
            if (reads[next].size < k + run - 1) continue;
            probes[live] = (keyless_bytes){(const uint8_t *)reads[next].data + run - 1, k};
            searches[live++] = kl_search_from(next, 0, run);
        }
        const size_t count = live;
        if (count) kl_get_many_bytes(table, probes, count, NULL, found);
        live = 0;
        for (size_t i = 0; i < count; i++) {
            kl_search search = searches[i];
            const keyless_bytes read = reads[search.read];
            if (KL_UNLIKELY(found[i] & (search.probe == search.known))) {
                size_t first = search.first;
                matches[search.read] = run == 1 || kl_follow_stretch(table, read, &first, run);
                if (matches[search.read]) continue;
                search = kl_search_from(search.read, first, run);
            } else { // without a branch, which could not be predicted
                const size_t missed = (size_t)found[i] - 1;
                search.known += (search.first + run - search.known) & missed;
                search.first += (search.probe + 1 - search.first) & missed;
                search.probe += ((run + 1) & missed) - 1;
            }
            searches[live] = search;
            probes[live].data = (const uint8_t *)read.data + kl_min(search.probe, read.size);
            live += search.probe + k <= read.size;
        }
    }
}

#endif
