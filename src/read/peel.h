// Method `peel`: the XOR table of Chazelle, Kilian, Rubinfeld and Tal, "The Bloomier Filter" (2004).
//
// A key hashes to three cells and a mask, and their XOR is its check and value. To fill the table, find_match orders
// the keys so that each has a cell that no later key touches, and create sets those cells in reverse. The three cells
// lie in neighbouring segments, as in the binary fuse filters of Graf and Lemire (2022): 1.13 cells per key instead
// of 1.23.
//
// In the mutable form the XOR table holds which of the three cells is the key's own, and a second table holds the value
// at that cell.
#ifndef KL_READ_PEEL_H
#define KL_READ_PEEL_H

#include "read/batch.h"
#include "read/parts.h"

enum { KL_PEEL_CELLS = 3, KL_PEEL_CHOICE_BITS = 2, KL_PEEL_LEAST_SEGMENT_BITS = 3, KL_PEEL_MOST_SEGMENT_BITS = 13 };

// One per part. Its body is the packed XOR table and, if it is mutable, the packed values.
typedef struct kl_peel_entry {
    uint64_t body_at;
    uint32_t starts; // the cells where a key's first may lie: all but the last two segments
    uint32_t salt;   // differs from one attempt to the next
} kl_peel_entry;

typedef struct kl_peel_cells {
    uint64_t at[KL_PEEL_CELLS];
} kl_peel_cells;

// Its low bits, and those from bit 16, move the second and third cells within their segments.
KL_INLINE uint64_t kl_peel_scatter(kl_signature signature, uint32_t salt) {
    return kl_fold(signature.high ^ signature.low ^ salt, KL_MIX_2);
}

KL_INLINE kl_peel_cells kl_peel_cells_from(uint64_t first, uint64_t scatter, uint64_t segment) {
    return (kl_peel_cells){{first, (first + segment) ^ (scatter & (segment - 1)),
                            (first + 2 * segment) ^ (scatter >> 16 & (segment - 1))}};
}

// The format of the XOR table's cells.
KL_INLINE kl_cell_format kl_peel_format(kl_cell_format cell, bool is_mutable) {
    return is_mutable ? kl_make_cell_format(cell.check_bits, KL_PEEL_CHOICE_BITS, 0) : cell;
}

// The mask for the value. The check word is the mask for the check.
KL_INLINE uint64_t kl_peel_mask(const kl_cell_format *format, kl_signature signature) {
    return kl_rotate_right(kl_check_word(signature), format->check_bits);
}

typedef struct kl_peel_reader {
    kl_reader base;
    kl_cell_format format;
    const uint8_t *directory, *bodies;
    uint64_t parts, segment;
    bool is_mutable;
} kl_peel_reader;

// The last three are immutable, with cells of 8 check bits, of 32 value bits, or of any kind.
enum { KL_PEEL_ANY, KL_PEEL_CHECK_8, KL_PEEL_VALUE_32, KL_PEEL_IMMUTABLE };
#define KL_PEEL_VARIANTS(X, ...)                                                                                       \
    X(KL_PEEL_CHECK_8, KL_IN_CONTAINS, __VA_ARGS__)                                                                    \
    X(KL_PEEL_VALUE_32, KL_IN_GET, __VA_ARGS__) X(KL_PEEL_IMMUTABLE, 0, __VA_ARGS__) X(KL_PEEL_ANY, 0, __VA_ARGS__)

static inline int kl_open_peel(kl_reader *reader, const kl_image *image) {
    kl_peel_reader *peel = (kl_peel_reader *)reader;
    kl_parts_view view;
    if (!kl_open_bodies(&view, image) || !kl_open_directory(&view, image, sizeof(kl_peel_entry)) ||
        view.root.parameter < KL_PEEL_LEAST_SEGMENT_BITS || view.root.parameter > KL_PEEL_MOST_SEGMENT_BITS)
        return KL_UNSOUND;
    peel->format = kl_peel_format(reader->cell, image->is_mutable);
    peel->is_mutable = image->is_mutable;
    peel->directory = view.directory;
    peel->bodies = view.bodies;
    peel->parts = (uint64_t)1 << view.root.part_bits;
    peel->segment = (uint64_t)1 << view.root.parameter;
    const unsigned bits = peel->format.bits + (image->is_mutable ? reader->cell.value_bits : 0);
    for (uint64_t part = 0; part < peel->parts; part++) {
        kl_peel_entry entry;
        memcpy(&entry, view.directory + part * sizeof entry, sizeof entry);
        if (!entry.starts || entry.starts % peel->segment || entry.body_at > view.root.body_bytes ||
            kl_packed_bytes(entry.starts + 2 * peel->segment, bits) > view.root.body_bytes - entry.body_at)
            return KL_UNSOUND;
    }
    if (image->is_mutable) return KL_PEEL_ANY;
    if (bits == 8 && !reader->cell.value_bits) return KL_PEEL_CHECK_8;
    return bits == 32 && !reader->cell.check_bits ? KL_PEEL_VALUE_32 : KL_PEEL_IMMUTABLE;
}

// ---- One key ----

KL_INLINE const kl_peel_reader *kl_as_peel(const kl_reader *reader) { return (const kl_peel_reader *)reader; }

// A look-up that knows where its cells are.
typedef struct kl_peel_probe {
    kl_signature signature;
    const uint8_t *body;
    uint64_t at[KL_PEEL_CELLS];
    uint64_t part_cells, padding; // up to a power of two, for indexing
} kl_peel_probe;

KL_INLINE void kl_start_peel_probe(const kl_reader *reader, kl_signature signature, kl_peel_probe *probe) {
    const kl_peel_reader *peel = kl_as_peel(reader);
    uint64_t within;
    kl_peel_entry entry;
    memcpy(&entry, peel->directory + kl_multiply(signature.high, peel->parts, &within) * sizeof entry, sizeof entry);
    const kl_peel_cells cells =
        kl_peel_cells_from(kl_mulhi(within, entry.starts), kl_peel_scatter(signature, entry.salt), peel->segment);
    probe->signature.high = signature.high; // one at a time, or the compiler passes them through the stack
    probe->signature.low = signature.low;
    probe->body = peel->bodies + entry.body_at;
    for (int i = 0; i < KL_PEEL_CELLS; i++) probe->at[i] = cells.at[i];
    probe->part_cells = entry.starts + 2 * peel->segment;
}

// What the XOR table holds for the key. In the paper's terms, this is lookup.
KL_INLINE kl_answer kl_finish_peel_probe(const kl_reader *reader, const kl_peel_probe *probe, unsigned variant) {
    const kl_cell_format *format = &kl_as_peel(reader)->format;
    const uint8_t *body = probe->body;
    const uint64_t *at = probe->at, check_word = kl_check_word(probe->signature);
    if (variant == KL_PEEL_CHECK_8)
        return kl_answer_if((uint8_t)(body[at[0]] ^ body[at[1]] ^ body[at[2]]) == (uint8_t)check_word,
                            format->value_base);
    if (variant == KL_PEEL_VALUE_32) {
        const uint32_t cell =
            kl_load_32(body + 4 * at[0]) ^ kl_load_32(body + 4 * at[1]) ^ kl_load_32(body + 4 * at[2]);
        return (kl_answer){(cell ^ (uint32_t)check_word) + format->value_base, true};
    }
    kl_cell cell = kl_xor_cells(format, body, at[0], at[1], at[2]);
    cell.value ^= kl_peel_mask(format, probe->signature);
    return kl_answer_from_cell(format, check_word, cell);
}

// Where a mutable map's second table holds the key's value, if the first says that it has one.
KL_INLINE kl_field kl_peel_field_of(const kl_reader *reader, const kl_peel_probe *probe) {
    const kl_answer choice = kl_finish_peel_probe(reader, probe, KL_PEEL_ANY);
    if (choice.value >= KL_PEEL_CELLS) return (kl_field){NULL, 0};
    return (kl_field){probe->body + probe->part_cells * kl_as_peel(reader)->format.bits / 8,
                      probe->at[choice.value] * reader->cell.value_bits};
}

static inline kl_field kl_peel_find_field(const kl_reader *reader, kl_signature signature) {
    kl_peel_probe probe;
    kl_start_peel_probe(reader, signature, &probe);
    return kl_peel_field_of(reader, &probe);
}

KL_INLINE kl_answer kl_read_field(const kl_cell_format *format, kl_field field) {
    if (!field.bytes) return kl_answer_if(false, 0);
    return (kl_answer){(kl_load_bits(field.bytes, field.position) & format->value_mask) + format->value_base, true};
}

KL_INLINE kl_answer kl_peel_find(const kl_reader *reader, kl_signature signature, unsigned variant) {
    kl_peel_probe probe;
    kl_start_peel_probe(reader, signature, &probe);
    if (variant == KL_PEEL_ANY && kl_as_peel(reader)->is_mutable)
        return kl_read_field(&reader->cell, kl_peel_field_of(reader, &probe));
    return kl_finish_peel_probe(reader, &probe, variant);
}

// ---- Batches: each look-up is started some keys before it is finished ----

KL_INLINE void kl_fetch_peel_probe(const kl_reader *reader, kl_query query, size_t i, unsigned variant,
                                   kl_peel_probe *probe) {
    const unsigned bits = variant == KL_PEEL_CHECK_8    ? 8
                          : variant == KL_PEEL_VALUE_32 ? 32
                                                        : kl_as_peel(reader)->format.bits;
    kl_start_peel_probe(reader, kl_query_signature(reader, query, i), probe);
    for (int cell = 0; cell < KL_PEEL_CELLS; cell++) {
        __builtin_prefetch(probe->body + (bits == 8 ? probe->at[cell] : probe->at[cell] * bits / 8));
        if (bits > KL_ONE_LOAD_BITS) __builtin_prefetch(probe->body + (probe->at[cell] + 1) * bits / 8);
    }
}

KL_INLINE void kl_run_peel_pipeline(const kl_reader *reader, kl_query query, unsigned variant) {
    kl_peel_probe probes[KL_PIPELINE_DEPTH];
    for (size_t i = 0; i < kl_min(query.count, KL_PIPELINE_DEPTH); i++)
        kl_fetch_peel_probe(reader, query, i, variant, &probes[i]);
    for (size_t i = 0; i < query.count; i++) {
        kl_peel_probe *probe = &probes[i % KL_PIPELINE_DEPTH];
        kl_deliver(query, i, kl_finish_peel_probe(reader, probe, variant));
        if (KL_LIKELY(i + KL_PIPELINE_DEPTH < query.count))
            kl_fetch_peel_probe(reader, query, i + KL_PIPELINE_DEPTH, variant, probe);
    }
}

// Three rounds over each block: find the cells, find the values, read them.
static inline void kl_find_many_mutable(const kl_reader *reader, kl_query query) {
    for (size_t first = 0; first < query.count; first += KL_AHEAD) {
        const kl_query block = kl_query_slice(query, first, KL_AHEAD);
        kl_peel_probe probes[KL_AHEAD];
        kl_field fields[KL_AHEAD];
        for (size_t i = 0; i < block.count; i++) kl_fetch_peel_probe(reader, block, i, KL_PEEL_ANY, &probes[i]);
        for (size_t i = 0; i < block.count; i++) {
            fields[i] = kl_peel_field_of(reader, &probes[i]);
            if (fields[i].bytes) __builtin_prefetch(fields[i].bytes + fields[i].position / 8);
        }
        for (size_t i = 0; i < block.count; i++) kl_deliver(block, i, kl_read_field(&reader->cell, fields[i]));
    }
}

// It works on a copy of the reader, which the answers cannot overwrite, and has a loop of its own for testing integers.
KL_INLINE void kl_peel_find_many(const kl_reader *reader, kl_query query, unsigned variant) {
    const kl_peel_reader copy = *kl_as_peel(reader);
    if (variant == KL_PEEL_ANY) // only a mutable map gets here
        kl_find_many_mutable(reader, query);
    else if (!query.is_signed && !query.values && query.found)
        kl_run_peel_pipeline(&copy.base, (kl_query){query.keys, false, query.count, NULL, query.found}, variant);
    else
        kl_run_peel_pipeline(&copy.base, query, variant);
}

#endif
