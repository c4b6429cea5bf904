#include "input/doubts.h"

#include "input/lines.h"

static void note_field(doubts *seen, const chunk *piece, keyless_bytes field, uint64_t place) {
    const format *kind = piece->source->format;
    if (without_spaces(field).size < field.size) note_doubt(&seen->padded, field, place);
    if (is_in_quotes(field) && kind->has_columns && !kind->has_quotes && !piece->set->options.format)
        note_doubt(&seen->quoted, field, place);
}

void note_doubtful_text(doubts *seen, const chunk *piece, size_t count) {
    const input_options *options = &piece->set->options;
    const records *found = &piece->records;
    const bool values_are_open = has_value_field(options) && piece->source->format->has_columns && !options->value_type;
    for (size_t i = 0; i < count; i++) {
        if (options->key_type == KEYLESS_KEY_TEXT) note_field(seen, piece, found->keys[i], found->places[i]);
        if (values_are_open) note_field(seen, piece, found->values[i], found->places[i]);
    }
}

static void report(const input_set *set, const doubt *first, const char *remark) {
    if (first->place) complain("%s: note: %s %s", name_place(set, first->place).text, first->field.text, remark);
}

void report_doubts(const input_set *set) {
    const doubts *seen = &set->doubts;
    report(set, &seen->padded, "starts or ends with a space, which is kept; fields are never trimmed");
    report(set, &seen->quoted, "keeps its quotes; if a spreadsheet added them, give --format csv");
    report(set, &seen->odd_number,
           "is not a plain integer, so all values are kept as text; --value-type chooses another type");
}
