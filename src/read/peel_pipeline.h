// Batches of look-ups in a `peel`, for its kernel: each is started some keys before it is finished.
#ifndef KL_READ_PEEL_PIPELINE_H
#define KL_READ_PEEL_PIPELINE_H

#include "read/batch.h"

// A look-up whose memory is on its way.
typedef struct kl_probe {
    kl_signature signature;
    const uint8_t *at;
    uint64_t words[5]; // up to a power of two, for indexing
} kl_probe;

// Fills in the probe, whose signature is set.
typedef void kl_start_fn(const kl_reader *reader, kl_probe *probe);
typedef kl_answer kl_finish_fn(const kl_reader *reader, const kl_probe *probe);

KL_INLINE void kl_start_probe(const kl_reader *reader, kl_query query, size_t i, kl_start_fn *start, kl_probe *probe) {
    const kl_signature signature = kl_query_signature(reader, query, i);
    probe->signature.high = signature.high; // one at a time, or the compiler passes them through the stack
    probe->signature.low = signature.low;
    start(reader, probe);
}

KL_INLINE void kl_run_pipeline(const kl_reader *reader, kl_query query, kl_start_fn *start, kl_finish_fn *finish) {
    kl_probe probes[KL_PIPELINE_DEPTH];
    for (size_t i = 0; i < kl_min(query.count, KL_PIPELINE_DEPTH); i++)
        kl_start_probe(reader, query, i, start, &probes[i]);
    for (size_t i = 0; i < query.count; i++) {
        kl_probe *probe = &probes[i % KL_PIPELINE_DEPTH];
        kl_deliver(query, i, finish(reader, probe));
        if (KL_LIKELY(i + KL_PIPELINE_DEPTH < query.count))
            kl_start_probe(reader, query, i + KL_PIPELINE_DEPTH, start, probe);
    }
}

// Defines a batch call. It works on a copy of the method's view, which the answers cannot overwrite, and has a loop of
// its own for testing integers.
#define KL_DEFINE_PIPELINE(name, reader_type, start, finish)                                                           \
    static void name(const kl_reader *reader, kl_query query) {                                                        \
        const reader_type copy = *(const reader_type *)reader;                                                         \
        if (!query.is_signed && !query.values && query.found)                                                          \
            kl_run_pipeline(&copy.base, (kl_query){query.keys, false, query.count, NULL, query.found}, start, finish); \
        else                                                                                                           \
            kl_run_pipeline(&copy.base, query, start, finish);                                                         \
    }

#endif
