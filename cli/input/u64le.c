/* Format `u64le`: little-endian 64-bit keys, each followed by its value for a map. */
#include "input/chunk.h"
#include "support/scan.h"

enum { WORD = sizeof(uint64_t) };

static bool split_words(input_chunk *chunk, problem *why) {
    (void)why;
    const size_t size = binary_record_size(&chunk->set->options), count = chunk->most_records;
    const char *start = chunk->start;
    const uint64_t first_place = chunk->first_place;
    const records found = chunk->records;
    for (size_t i = 0; i < count; i++) {
        found.key_numbers[i] = load_le64(start + i * size);
        found.places[i] = first_place + i;
    }
    if (size > WORD)
        for (size_t i = 0; i < count; i++) found.value_numbers[i] = load_le64(start + i * size + WORD);
    for (size_t i = 0; found.spans && i < count; i++) found.spans[i] = (keyless_bytes){start + i * size, size};
    chunk->records.count = count;
    chunk->records.keys = NULL;
    return true;
}

const format FORMAT_U64LE = {.name = "u64le", .extension = ".u64le", .split = split_words};
