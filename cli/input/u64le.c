#include "input/u64le.h"

#include "input/chunk.h"
#include "support/scan.h"

enum { WORD = sizeof(uint64_t) };

static bool split_words(chunk *piece, problem *why) {
    (void)why;
    const size_t size = binary_record_size(&piece->set->options), count = piece->most_records;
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

const format FORMAT_U64LE = {.name = "u64le", .extension = ".u64le", .split = split_words};
