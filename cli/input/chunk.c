#include "input/chunk.h"

void chunk_clear_records(input_chunk *chunk) {
    size_t room = chunk->most_records;
    keyless_bytes *strings =
        buffer_reserve(&chunk->arrays, room * (3 * sizeof(keyless_bytes) + 3 * sizeof(uint64_t) + sizeof(bool)));
    uint64_t *numbers = (uint64_t *)(strings + 3 * room);
    chunk->skipped = 0;
    chunk->records = (records){
        .keys = strings,
        .values = strings + room,
        .key_numbers = numbers,
        .value_numbers = numbers + room,
        .places = numbers + 2 * room,
        .is_skipped = (bool *)(numbers + 3 * room),
        .spans = chunk->set->options.for_copying ? strings + 2 * room : NULL,
    };
}

void chunk_drop_skipped(input_chunk *chunk) {
    const records found = chunk->records;
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++) {
        if (!found.keys[i].data) continue;
        found.keys[kept] = found.keys[i];
        found.values[kept] = found.values[i];
        found.key_numbers[kept] = found.key_numbers[i];
        found.value_numbers[kept] = found.value_numbers[i];
        found.places[kept++] = found.places[i];
    }
    chunk->records.count = kept;
}

void chunk_free(input_chunk *chunk) {
    buffer_free(&chunk->bytes);
    buffer_free(&chunk->arrays);
    buffer_free(&chunk->fields);
    buffer_free(&chunk->joined_keys);
    buffer_free(&chunk->fragments);
    buffer_free(&chunk->letters);
    buffer_free(&chunk->fault);
}
