// What the readers of all methods share. A method named NAME has a header that defines:
//
//     kl_NAME_reader       its view of a table: a struct that starts with a kl_reader
//     kl_open_NAME         a kl_open_fn
//     kl_NAME_find         kl_answer (const kl_reader *, kl_signature, unsigned variant)
//     kl_NAME_find_many    void (const kl_reader *, kl_query, unsigned variant)
//     KL_NAME_VARIANTS     X(variant, the calls that inline it, ...) for each variant
//
// A variant is a constant that lets the compiler drop what some tables do not need. Variant 0 serves every table.
#ifndef KL_READ_READER_H
#define KL_READ_READER_H

#include "keyless.h"
#include "read/cell.h"

// No table holds more keys than this, which keeps every size in bits far from overflow.
#define KL_MOST_KEYS ((uint64_t)1 << 44)

typedef struct kl_reader kl_reader;

// `value` is KEYLESS_ABSENT when the key is not found.
typedef struct kl_answer {
    uint64_t value;
    bool found;
} kl_answer;

// Integer keys, or signatures as pairs of words. `values` and `found` may each be NULL.
typedef struct kl_query {
    const uint64_t *keys;
    bool is_signed;
    size_t count;
    uint64_t *values;
    bool *found;
} kl_query;

// Where a mutable map keeps a key's value: a bit position in `bytes`, which is NULL if the key is absent.
typedef struct kl_field {
    const uint8_t *bytes;
    uint64_t position;
} kl_field;

// The calls for one key. The inline reader puts only the commonest variants of each into the caller's code.
enum { KL_IN_INDEX = 1, KL_IN_CONTAINS = 2, KL_IN_GET = 4 };

struct kl_reader {
    uint64_t salt; // for integer keys
    uint64_t keys;
    kl_cell_format cell;
    kl_spread first_read; // if a look-up starts at such a byte, it can be fetched while other keys are still hashed
};

// A table's bytes, as a method sees them when it opens its sections.
typedef struct kl_image {
    const uint8_t *bytes;
    uint64_t size;
    uint64_t root; // where the method's descriptor starts
    bool is_mutable;
    bool has_rows; // so a map answers with the key's slot
} kl_image;

// NULL unless the image holds `size` bytes at `offset`.
KL_INLINE const uint8_t *kl_section(const kl_image *image, uint64_t offset, uint64_t size) {
    return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

KL_INLINE bool kl_read_section(const kl_image *image, uint64_t offset, void *to, uint64_t size) {
    const uint8_t *from = kl_section(image, offset, size);
    if (from) memcpy(to, from, size);
    return from != NULL;
}

// Completes a reader whose common fields are set, for a table with keys. Returns the fastest variant that serves it, or
// KL_UNSOUND if the layout is impossible. Otherwise no content of the sections can make a look-up read out of bounds.
typedef int kl_open_fn(kl_reader *reader, const kl_image *image);
enum { KL_UNSOUND = -1 };

KL_INLINE kl_signature kl_query_signature(const kl_reader *reader, kl_query query, size_t i) {
    return query.is_signed ? (kl_signature){query.keys[2 * i], query.keys[2 * i + 1]}
                           : kl_sign_u64(query.keys[i], reader->salt);
}

KL_INLINE void kl_deliver(kl_query query, size_t i, kl_answer answer) {
    if (query.values) query.values[i] = answer.value;
    if (query.found) query.found[i] = answer.found;
}

// The part of a query that starts at `first` and has at most `most` keys.
KL_INLINE kl_query kl_query_slice(kl_query query, size_t first, size_t most) {
    return (kl_query){query.keys + (first << query.is_signed), query.is_signed,
                      (size_t)kl_min(query.count - first, most), query.values ? query.values + first : NULL,
                      query.found ? query.found + first : NULL};
}

// Without a branch, which a mix of members and other keys would mispredict.
KL_INLINE kl_answer kl_answer_if(bool found, uint64_t value) {
    return (kl_answer){value | ((uint64_t)found - 1), found};
}

KL_INLINE kl_answer kl_answer_from_cell(const kl_cell_format *format, uint64_t check_word, kl_cell cell) {
    return kl_answer_if(((cell.check ^ check_word) & format->check_mask) == 0,
                        (cell.value & format->value_mask) + format->value_base);
}

#endif
