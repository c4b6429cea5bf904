#include "input/heading.h"

#include "input/rows.h"

enum { MOST_TITLE_ROWS = 100 };

/* The row at the start of a chunk, as one delimiter splits it. The fields last until the next reading. */
typedef struct reading {
    row row;
    char delimiter;
    const keyless_bytes *fields;
    size_t count;
} reading;

void heading_start(heading *top, const input_options *options, const format *kind) {
    *top = (heading){.is_pending = options->header || kind->has_columns, .delimiter = options->delimiter};
    if (!top->delimiter && !kind->has_quotes) top->delimiter = kind->has_columns ? '\t' : '\n';
}

static reading read_row(chunk *piece, const char *start, char delimiter) {
    char *spare = buffer_reserve(&piece->joined_keys, (size_t)(piece->end - start));
    keyless_bytes *fields = buffer_reserve(&piece->fields, MOST_COLUMNS * sizeof *fields);
    splitter text = splitter_start(start, piece->end, delimiter, spare);
    row found = split_row(&text, piece->source->format->has_quotes, start, fields, MOST_COLUMNS);
    size_t count = found.count - found.is_misquoted;
    return (reading){found, delimiter, fields, count < MOST_COLUMNS ? count : MOST_COLUMNS};
}

static size_t count_names(const chunk *piece, reading found) {
    return columns_count_names(&piece->source->columns, found.fields, found.count);
}

/* The delimiter that finds the most column names in the row, or else splits it at all. `rival` is set to another
 * that does as well. A vertical bar is common within text, so it is never a rival. */
static char choose_delimiter(chunk *piece, const char *start, char *rival) {
    char best = USUAL_DELIMITERS[0];
    size_t best_score = 0;
    for (const char *candidate = USUAL_DELIMITERS; *candidate; candidate++) {
        reading found = read_row(piece, start, *candidate);
        size_t score = found.row.is_misquoted ? 0 : 2 * count_names(piece, found) + (found.count > 1);
        if (score == best_score && score > 0 && found.count > 1 && *candidate != '|') *rival = *candidate;
        if (score <= best_score) continue;
        best = *candidate;
        best_score = score;
        *rival = 0;
    }
    return best;
}

char declared_delimiter(keyless_bytes line) {
    const char *text = line.data;
    if (line.size == strlen("sep=C") && starts_with(line, bytes_of("sep="))) return text[4];
    if (line.size == strlen("\"sep=C\"") && starts_with(line, bytes_of("\"sep=")) && text[6] == '"') return text[5];
    return 0;
}

static bool is_all_in_quotes(reading found) {
    for (size_t i = 0; i < found.count; i++)
        if (!is_in_quotes(found.fields[i])) return false;
    return found.count > 1;
}

/* Moves the start of the chunk forward to another line. */
static void skip_to(chunk *piece, const char *next) {
    piece->first_place += count_byte(piece->start, (size_t)(next - piece->start), '\n');
    piece->start = next;
}

static bool refuse_missing_header(const heading *top, problem *why) { return fail(why, "%s", top->miss.message); }

/* Whether the row has all the named columns. If not, it counts as a title. */
static bool is_named_header(heading *top, const chunk *piece, reading found, uint64_t place) {
    const columns *layout = &piece->source->columns;
    const column *missing = columns_find_missing(layout, found.fields, found.count);
    if (!missing) return true;
    size_t matches = count_names(piece, found);
    if (top->title_rows++ > 0 && matches <= top->most_matches) return false;
    top->most_matches = matches;
    bool may_be_csv = !piece->source->format->has_quotes && found.count == 1;
    if (found.row.is_misquoted) return refuse_misquoted(piece, found.row, place, &top->miss);
    return fail_at(&top->miss, piece->set, place,
                   "no column is named %s in %s, and none of the first %d rows has all the names; check the name and "
                   "--delimiter%s",
                   quote(missing->name).text, quote(found.row.text).text, MOST_TITLE_ROWS,
                   may_be_csv ? ", or give --format csv" : "");
}

static bool take_header(const heading *top, chunk *piece, reading found, problem *why) {
    input *source = piece->source;
    const place_name where = name_place(piece->set, piece->first_place);
    if (found.row.is_misquoted) return refuse_misquoted(piece, found.row, piece->first_place, why);
    if (!columns_apply_header(&source->columns, found.fields, found.count, where.text, why)) return false;
    if (source->format->has_quotes || columns_have_names(&source->columns)) source->columns.width = found.row.count;
    if (top->title_rows > 0 && !source->has_told_of_titles && !piece->set->options.quiet)
        complain("%s: note: this is the header; skipped %zu row%s above it", where.text, top->title_rows,
                 plural(top->title_rows));
    source->has_told_of_titles = true;
    if (piece->set->options.for_copying) piece->header = bytes_between(piece->start, found.row.next);
    skip_to(piece, found.row.next);
    return true;
}

/* Looks at the row at `*start`, and moves on to the next. */
static bool examine_row(heading *top, chunk *piece, const char **start, uint64_t place, problem *why) {
    const input_options *options = &piece->set->options;
    const char *line_feed = rawmemchr(*start, '\n');
    const keyless_bytes line = until_line_end(*start, line_feed);
    const bool has_quotes = piece->source->format->has_quotes;
    *start = line_feed + 1;
    if (has_quotes && place_line(place) == 1 && declared_delimiter(line)) {
        if (!top->delimiter) top->delimiter = declared_delimiter(line);
        skip_to(piece, *start);
        return true;
    }
    if (without_spaces(line).size == 0 || is_comment(line, options->comment)) return true;

    char delimiter = top->delimiter, rival = 0;
    if (!delimiter) delimiter = choose_delimiter(piece, line.data, &rival);
    const reading found = read_row(piece, line.data, delimiter);
    *start = found.row.next;
    if (found.row.filled == 0 && options->header) return true;
    if (!has_quotes && !options->format && is_all_in_quotes(found))
        return refuse_possible_csv(piece, found.row, place, why);
    if (!is_named_header(top, piece, found, place))
        return top->title_rows < MOST_TITLE_ROWS || refuse_missing_header(top, why);
    if (rival)
        return fail_at(
            why, piece->set, place, "cannot tell whether %s or %s separates the columns of %s; give --delimiter",
            quote((keyless_bytes){&delimiter, 1}).text, quote((keyless_bytes){&rival, 1}).text, quote(line).text);
    top->delimiter = delimiter;
    top->is_pending = false;
    return !options->header || take_header(top, piece, found, why);
}

bool take_heading(heading *top, chunk *piece, bool is_last_chunk, problem *why) {
    uint64_t place = piece->first_place;
    for (const char *start = piece->start; top->is_pending && start < piece->end;) {
        const char *before = start;
        if (!examine_row(top, piece, &start, place, why)) return false;
        place += count_byte(before, (size_t)(start - before), '\n');
        /* With no header, blank lines stay, since `get` answers them. */
        if (top->is_pending && piece->set->options.header) skip_to(piece, start);
    }
    return !(top->is_pending && is_last_chunk && top->title_rows > 0) || refuse_missing_header(top, why);
}
