// Look-ups in a `peel`; see peel.h.
#include "read/peel.h"
#include "read/peel_pipeline.h"

KL_INLINE const kl_peel_reader *as_peel(const kl_reader *reader) { return (const kl_peel_reader *)reader; }

// The probe's words are the three cells, and the number of cells in the part.
KL_INLINE void locate(const kl_reader *reader, kl_probe *probe) {
    const kl_peel_reader *peel = as_peel(reader);
    const kl_u128 place = (kl_u128)probe->signature.high * peel->parts;
    kl_peel_entry entry;
    memcpy(&entry, peel->directory + (uint64_t)(place >> 64) * sizeof entry, sizeof entry);
    const kl_peel_cells cells = kl_peel_cells_from(kl_mulhi((uint64_t)place, entry.starts),
                                                   kl_peel_scatter(probe->signature, entry.salt), peel->segment);
    probe->at = peel->bodies + entry.body_at;
    for (int i = 0; i < KL_PEEL_CELLS; i++) probe->words[i] = cells.at[i];
    probe->words[KL_PEEL_CELLS] = entry.starts + 2 * peel->segment;
}

KL_INLINE void start_probe(const kl_reader *reader, kl_probe *probe) {
    const unsigned bits = as_peel(reader)->format.bits;
    locate(reader, probe);
    for (int i = 0; i < KL_PEEL_CELLS; i++) {
        __builtin_prefetch(probe->at + probe->words[i] * bits / 8);
        if (bits > KL_ONE_LOAD_BITS) __builtin_prefetch(probe->at + (probe->words[i] + 1) * bits / 8);
    }
}

KL_INLINE void start_byte_probe(const kl_reader *reader, kl_probe *probe) {
    locate(reader, probe);
    for (int i = 0; i < KL_PEEL_CELLS; i++) __builtin_prefetch(probe->at + probe->words[i]);
}

KL_INLINE kl_answer unmask(const kl_cell_format *format, kl_signature signature, kl_cell cell) {
    cell.value ^= kl_peel_mask(format, signature);
    return kl_answer_from_cell(format, kl_check_word(signature), cell);
}

KL_INLINE kl_answer read_cells(const kl_reader *reader, const kl_probe *probe) {
    const kl_cell_format *format = &as_peel(reader)->format;
    return unmask(format, probe->signature,
                  kl_xor_cells(format, probe->at, probe->words[0], probe->words[1], probe->words[2]));
}

KL_INLINE kl_answer read_bytes(const kl_reader *reader, const kl_probe *probe) {
    const uint64_t byte = probe->at[probe->words[0]] ^ probe->at[probe->words[1]] ^ probe->at[probe->words[2]];
    return unmask(&reader->cell, probe->signature, (kl_cell){byte, byte >> reader->cell.check_bits});
}

// Where the second table holds the key's value, if the first says that it has one.
KL_INLINE kl_field find_field(const kl_reader *reader, const kl_probe *probe) {
    const kl_answer choice = read_cells(reader, probe);
    if (choice.value >= KL_PEEL_CELLS) return (kl_field){NULL, 0};
    return (kl_field){probe->at + probe->words[3] * as_peel(reader)->format.bits / 8,
                      probe->words[choice.value] * reader->cell.value_bits};
}

kl_field KL_KERNEL(kl_peel_find_value)(const kl_reader *reader, kl_signature signature) {
    kl_probe probe;
    probe.signature = signature;
    locate(reader, &probe);
    return find_field(reader, &probe);
}

KL_INLINE kl_answer read_field(const kl_cell_format *format, kl_field field) {
    if (!field.bytes) return kl_answer_if(false, 0);
    return (kl_answer){(kl_load_bits(field.bytes, field.position) & format->value_mask) + format->value_base, true};
}

// In the paper's terms, this is lookup.
KL_INLINE kl_answer answer(const kl_reader *reader, kl_signature signature) {
    kl_probe probe;
    probe.signature = signature;
    locate(reader, &probe);
    return read_cells(reader, &probe);
}

KL_INLINE kl_answer byte_answer(const kl_reader *reader, kl_signature signature) {
    kl_probe probe;
    probe.signature = signature;
    locate(reader, &probe);
    return read_bytes(reader, &probe);
}

KL_INLINE kl_answer mutable_answer(const kl_reader *reader, kl_signature signature) {
    kl_probe probe;
    probe.signature = signature;
    locate(reader, &probe);
    return read_field(&reader->cell, find_field(reader, &probe));
}

KL_DEFINE_PIPELINE(many, kl_peel_reader, start_probe, read_cells)
KL_DEFINE_PIPELINE(byte_many, kl_peel_reader, start_byte_probe, read_bytes)

// Three rounds over each block: find the cells, find the values, read them.
static void mutable_many(const kl_reader *reader, kl_query query) {
    for (size_t first = 0; first < query.count; first += KL_AHEAD) {
        const kl_query block = kl_query_slice(query, first, KL_AHEAD);
        kl_probe probes[KL_AHEAD];
        kl_field fields[KL_AHEAD];
        for (size_t i = 0; i < block.count; i++) kl_start_probe(reader, block, i, start_probe, &probes[i]);
        for (size_t i = 0; i < block.count; i++) {
            fields[i] = find_field(reader, &probes[i]);
            if (fields[i].bytes) __builtin_prefetch(fields[i].bytes + fields[i].position / 8);
        }
        for (size_t i = 0; i < block.count; i++) kl_deliver(block, i, read_field(&reader->cell, fields[i]));
    }
}

KL_DEFINE_LOOKUPS(kl_peel_lookups, answer, many);
KL_DEFINE_LOOKUPS(kl_peel_byte_lookups, byte_answer, byte_many);
KL_DEFINE_LOOKUPS(kl_peel_mutable_lookups, mutable_answer, mutable_many);
