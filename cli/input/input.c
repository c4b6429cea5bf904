#include "input/input.h"

#include <inttypes.h>
#include <stdio.h>

#include "support/same_file.h"

const input *input_set_find(const input_set *set, const struct stat *file) {
    for (size_t i = 0; i < set->count; i++)
        if (is_same_file(&set->inputs[i].stream.status, file)) return &set->inputs[i];
    return NULL;
}

bool input_set_is_repeatable(const input_set *set) {
    for (size_t i = 0; i < set->count; i++)
        if (!stream_is_repeatable(&set->inputs[i].stream)) return false;
    return true;
}

uint64_t input_set_size(const input_set *set) {
    uint64_t size = 0;
    for (size_t i = 0; i < set->count; i++) {
        const stream *bytes = &set->inputs[i].stream;
        if (stream_is_repeatable(bytes)) size += (uint64_t)bytes->status.st_size;
    }
    return size;
}

static place_name name_place_after(const char *preposition, const input_set *set, uint64_t place) {
    const input *source = &set->inputs[place_input(place)];
    place_name name;
    (void)snprintf(name.text, sizeof name.text, "%s%s%s%" PRIu64, preposition, source->stream.name,
                   source->format->is_text ? ":" : ", record ", place_line(place));
    return name;
}

place_name name_place(const input_set *set, uint64_t place) { return name_place_after("", set, place); }

place_name name_other_place(const input_set *set, uint64_t place, uint64_t from) {
    if (place_input(place) != place_input(from)) return name_place_after("at ", set, place);
    place_name name;
    (void)snprintf(name.text, sizeof name.text, "%s %" PRIu64,
                   set->inputs[place_input(place)].format->is_text ? "on line" : "in record", place_line(place));
    return name;
}
