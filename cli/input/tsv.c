/* Format `tsv`: each line is fields with one delimiter byte between them. Nothing is quoted or escaped. */
#include "input/lines.h"
#include "support/scan.h"

typedef struct row {
    keyless_bytes line;
    const char *next; /* the following line */
    size_t count;     /* fields */
    size_t filled;    /* fields up to the last that is not empty: spreadsheets pad rows with empty ones */
} row;

/* Splits the line at `start`, and stores the first `room` fields. */
static inline row split_row(scanner *scan, const char *start, keyless_bytes *fields, size_t room) {
    size_t count = 0, filled = 0;
    for (const char *next = start;;) {
        const char *end = scanner_next(scan);
        bool is_last = *end == '\n';
        keyless_bytes field = is_last ? until_line_end(next, end) : bytes_between(next, end);
        if (count < room) fields[count] = field;
        count++;
        if (field.size) filled = count;
        if (is_last) return (row){bytes_between(start, next + field.size), end + 1, count, filled};
        next = end + 1;
    }
}

static bool read_header(chunk *piece, keyless_bytes line, uint64_t place, problem *why) {
    size_t room = count_byte(line.data, line.size, delimiter_of(piece)) + 1;
    if (room > MOST_COLUMNS) room = MOST_COLUMNS;
    keyless_bytes *fields = buffer_reserve(&piece->fields, room * sizeof *fields);
    scanner scan = scanner_start(line.data, '\n', delimiter_of(piece));
    split_row(&scan, line.data, fields, room);
    return columns_apply_header(&piece->source->columns, fields, room, name_place(piece->set, place).text, why);
}

static bool refuse_row(const chunk *piece, row found, uint64_t place, problem *why) {
    const columns *layout = &piece->source->columns;
    char delimiter = delimiter_of(piece);
    bool may_number_rows = layout->is_value_implied && found.count == 1 && !piece->set->options.for_changes;
    if (found.count >= layout->needed)
        return fail_at(why, piece->set, place, "%s has %zu columns, more than are used; choose with %s",
                       quote(found.line).text, found.filled,
                       layout->is_value_implied ? "--key and --value"
                                                : "--key, or take whole lines as keys with --format lines");
    return fail_at(why, piece->set, place,
                   "%s has %zu column%s where %zu are needed; fix the line, or give --delimiter if columns are not "
                   "separated by %s%s",
                   quote(found.line).text, found.count, plural(found.count), layout->needed,
                   quote((keyless_bytes){&delimiter, 1}).text,
                   may_number_rows ? ", or --row-numbers if there are no values" : "");
}

/* Writes the key's columns at `*out`, with tabs between them. */
static keyless_bytes join_key(const columns *layout, const keyless_bytes *fields, char **out) {
    const char *start = *out;
    for (size_t i = 0; i < layout->key_count; i++) {
        keyless_bytes field = fields[layout->chosen[i].index];
        *out = mempcpy(*out, field.data, field.size);
        *(*out)++ = '\t';
    }
    return bytes_between(start, *out - 1);
}

static bool split_tsv(chunk *piece, problem *why) {
    const columns layout = piece->source->columns;
    const keyless_bytes comment = piece->set->options.comment;
    const bool keep_blank = piece->set->options.for_queries;
    const size_t most_filled = layout.must_use_all ? layout.count : SIZE_MAX;
    const size_t key_index = layout.chosen[0].index, value_index = layout.chosen[layout.count - 1].index;
    keyless_bytes *fields = buffer_reserve(&piece->fields, layout.needed * sizeof *fields);
    /* Enough for a key that repeats the longest column. */
    size_t joined_room = layout.key_count > 1 ? layout.key_count * (size_t)(piece->end - piece->start) : 0;
    char *joined = buffer_reserve(&piece->joined_keys, joined_room);

    records found = piece->records;
    scanner scan = scanner_start(piece->start, '\n', delimiter_of(piece));
    uint64_t place = piece->first_place;
    for (const char *start = piece->start, *end = piece->end; start < end; place++) {
        row current = split_row(&scan, start, fields, layout.needed);
        if (found.spans) found.spans[found.count] = bytes_between(start, current.next);
        start = current.next;
        if (is_comment(current.line, comment) || (current.filled == 0 && !keep_blank)) continue;
        if (current.filled == 0) {
            found.keys[found.count] = (keyless_bytes){0};
        } else if (current.count >= layout.needed && current.filled <= most_filled) {
            found.keys[found.count] = layout.key_count == 1 ? fields[key_index] : join_key(&layout, fields, &joined);
            if (layout.count > layout.key_count) found.values[found.count] = fields[value_index];
        } else {
            piece->records.count = found.count;
            return refuse_row(piece, current, place, why);
        }
        found.places[found.count++] = place;
    }
    piece->records.count = found.count;
    return true;
}

const format FORMAT_TSV = {
    .name = "tsv",
    .extension = ".tsv",
    .is_text = true,
    .has_columns = true,
    .cut = cut_lines,
    .read_header = read_header,
    .split = split_tsv,
};
