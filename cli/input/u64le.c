/* Format `u64le`: little-endian 64-bit keys, each followed by its value for a map. */
#include "input/format.h"
#include "support/scan.h"

enum { WORD = sizeof(uint64_t) };

static size_t record_size(const input_options *options) { return has_value_field(options) ? 2 * WORD : WORD; }

static keyless_bytes cut_words(const input_options *options, keyless_bytes bytes, size_t *count) {
    *count = bytes.size / record_size(options);
    return (keyless_bytes){bytes.data, *count * record_size(options)};
}

static bool split_words(chunk *piece, problem *why) {
    (void)why;
    const size_t size = record_size(&piece->set->options), count = piece->most_records;
    const char *start = piece->start;
    const uint64_t first_place = piece->first_place;
    const records found = piece->records;
    for (size_t i = 0; i < count; i++) {
        found.key_numbers[i] = load_le64(start + i * size);
        found.places[i] = first_place + i;
    }
    if (size > WORD)
        for (size_t i = 0; i < count; i++) found.value_numbers[i] = load_le64(start + i * size + WORD);
    for (size_t i = 0; found.spans && i < count; i++) found.spans[i] = (keyless_bytes){start + i * size, size};
    piece->records.count = count;
    piece->records.keys = NULL;
    return true;
}

const format FORMAT_U64LE = {.name = "u64le", .extension = ".u64le", .cut = cut_words, .split = split_words};
