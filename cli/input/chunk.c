#include "input/chunk.h"

void chunk_clear_records(chunk *piece) {
    size_t room = piece->most_records;
    keyless_bytes *strings =
        buffer_reserve(&piece->arrays, room * (3 * sizeof(keyless_bytes) + 3 * sizeof(uint64_t) + sizeof(bool)));
    uint64_t *numbers = (uint64_t *)(strings + 3 * room);
    piece->skipped = 0;
    piece->records = (records){
        .keys = strings,
        .values = strings + room,
        .key_numbers = numbers,
        .value_numbers = numbers + room,
        .places = numbers + 2 * room,
        .is_skipped = (bool *)(numbers + 3 * room),
        .spans = piece->set->options.for_copying ? strings + 2 * room : NULL,
    };
}

void chunk_drop_skipped(chunk *piece) {
    const records found = piece->records;
    size_t kept = 0;
    for (size_t i = 0; i < found.count; i++) {
        if (!found.keys[i].data) continue;
        found.keys[kept] = found.keys[i];
        found.values[kept] = found.values[i];
        found.key_numbers[kept] = found.key_numbers[i];
        found.value_numbers[kept] = found.value_numbers[i];
        found.places[kept++] = found.places[i];
    }
    piece->records.count = kept;
}

void chunk_free(chunk *piece) {
    buffer_free(&piece->bytes);
    buffer_free(&piece->arrays);
    buffer_free(&piece->fields);
    buffer_free(&piece->joined_keys);
    buffer_free(&piece->fragments);
    buffer_free(&piece->letters);
    buffer_free(&piece->fault);
}
