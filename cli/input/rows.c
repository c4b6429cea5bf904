#include "input/rows.h"

bool refuse_misquoted(const chunk *piece, row found, uint64_t place, problem *why) {
    return fail_at(why, piece->set, place,
                   "column %zu of %s opens a quote that does not close at the column's end; close it and double the "
                   "quotes inside, check --delimiter, or use --format tsv if quotes are ordinary characters",
                   found.count, quote(found.text).text);
}

bool refuse_possible_csv(const chunk *piece, row found, uint64_t place, problem *why) {
    return fail_at(why, piece->set, place,
                   "%s seems to have quoted columns; read them with --format csv, or keep the quotes with --format tsv",
                   quote(found.text).text);
}

static bool refuse_row(const chunk *piece, row found, uint64_t place, problem *why) {
    const columns *layout = &piece->source->columns;
    bool may_number_rows = layout->is_value_implied && found.count == 1 && !piece->set->options.for_changes;
    if (found.is_misquoted) return refuse_misquoted(piece, found, place, why);
    if (found.filled > layout->width)
        return fail_at(why, piece->set, place,
                       "%s has %zu columns, but the header has %zu; fix the line (in format csv, quote a field that "
                       "holds the delimiter), or name columns that the true header has with --key",
                       quote(found.text).text, found.filled, layout->width);
    if (found.count >= layout->needed)
        return fail_at(why, piece->set, place, "%s has %zu columns, more than are used; choose with %s",
                       quote(found.text).text, found.filled,
                       layout->is_value_implied ? "--key and --value"
                                                : "--key, or take whole lines as keys with --format lines");
    return fail_at(why, piece->set, place,
                   "%s has %zu column%s where %zu are needed; fix the line, skip it with --comment, or give "
                   "--delimiter if columns are not separated by %s%s",
                   quote(found.text).text, found.count, plural(found.count), layout->needed,
                   quote((keyless_bytes){&piece->delimiter, 1}).text,
                   may_number_rows ? ", or --row-numbers if there are no values" : "");
}

/* Writes the key's columns at `*out`, with tabs between them. */
static inline keyless_bytes join_key(const columns *layout, const keyless_bytes *fields, char **out) {
    const char *start = *out;
    for (size_t i = 0; i < layout->key_count; i++) {
        keyless_bytes field = fields[layout->chosen[i].index];
        *out = mempcpy(*out, field.data, field.size);
        *(*out)++ = '\t';
    }
    return bytes_between(start, *out - 1);
}

/* Commas or semicolons, with no word on the format, may well be CSV from a pipe. */
static bool may_be_csv(const chunk *piece) {
    return !piece->set->options.format && !piece->source->format->has_quotes &&
           (piece->delimiter == ',' || piece->delimiter == ';');
}

static bool opens_quote(row found, char delimiter) {
    return starts_with(found.text, bytes_of("\"")) ||
           memmem(found.text.data, found.text.size, (char[]){delimiter, '"'}, 2);
}

__attribute__((always_inline)) static inline bool split_chunk(chunk *piece, bool has_quotes, problem *why) {
    const columns layout = piece->source->columns;
    const keyless_bytes comment = piece->set->options.comment;
    const bool keep_blank = piece->set->options.for_queries;
    const size_t size = (size_t)(piece->end - piece->start);
    const bool doubts_quotes = !has_quotes && may_be_csv(piece) && memchr(piece->start, '"', size);
    const size_t most_filled = layout.must_use_all && layout.count < layout.width ? layout.count : layout.width;
    const size_t key_index = layout.chosen[0].index, value_index = layout.chosen[layout.count - 1].index;
    keyless_bytes *fields = buffer_reserve(&piece->fields, layout.needed * sizeof *fields);
    /* Enough for every field unquoted, and for keys that repeat the longest column. */
    char *spare = buffer_reserve(&piece->joined_keys, (has_quotes + (layout.key_count > 1) * layout.key_count) * size);
    /* The delimiter is unknown only while all lines are blank or comments. */
    splitter text = splitter_start(piece->start, piece->end, piece->delimiter, spare);

    records found = piece->records;
    row current = {.next = piece->start};
    uint64_t place = piece->first_place;
    bool is_faulty = false, is_doubtful = false;
    for (const char *start = piece->start; start < text.end; start = current.next, place += 1 + current.line_breaks) {
        bool is_skipped = is_comment(bytes_between(start, text.end), comment);
        current = split_row(&text, has_quotes && !is_skipped, start, fields, layout.needed);
        /* A line of spaces is a key only where one column makes a record. */
        if (current.count < layout.needed && without_spaces(current.text).size == 0) current.filled = 0;
        if (is_skipped || (current.filled == 0 && !keep_blank)) continue;
        if (found.spans) found.spans[found.count] = bytes_between(start, current.next);
        if (current.filled == 0) {
            found.keys[found.count] = (keyless_bytes){0};
        } else {
            is_doubtful = doubts_quotes && opens_quote(current, piece->delimiter);
            is_faulty = current.is_misquoted || current.count < layout.needed || current.filled > most_filled;
            if (is_doubtful || is_faulty) break;
            found.keys[found.count] =
                layout.key_count == 1 ? fields[key_index] : join_key(&layout, fields, &text.spare);
            if (layout.count > layout.key_count) found.values[found.count] = fields[value_index];
        }
        found.places[found.count++] = place;
    }
    piece->records.count = found.count;
    if (is_doubtful) return refuse_possible_csv(piece, current, place, why);
    return !is_faulty || refuse_row(piece, current, place, why);
}

bool split_rows(chunk *piece, problem *why) {
    bool has_quotes =
        piece->source->format->has_quotes && memchr(piece->start, '"', (size_t)(piece->end - piece->start));
    return has_quotes ? split_chunk(piece, true, why) : split_chunk(piece, false, why);
}
