#include "input/head.h"

#include <ctype.h>

uint64_t place_in_head(const head *text, const void *byte) {
    return text->place + count_byte(text->start, (size_t)((const char *)byte - text->start), '\n');
}

bool is_ready(const head *text) {
    const size_t size = (size_t)(text->end - text->start);
    if (text->is_live || text->is_complete || size >= HEAD_SIZE) return true;
    if (memchr(text->start, '"', size)) return false; /* lines may then be fewer rows */
    size_t rows = 0;
    for (const char *start = text->start, *line_feed; start < text->end; start = line_feed + 1) {
        line_feed = find_line_feed(start);
        const keyless_bytes line = until_line_end(start, line_feed);
        const bool is_blank = strspn(start, " \r" USUAL_DELIMITERS) >= line.size;
        rows += !is_blank && !is_comment(line, text->set->options.comment);
    }
    return rows > HEAD_ROWS;
}

const char *skip_preamble(const head *text) {
    const char *start = text->start;
    while (start < text->end && start < text->start + HEAD_SIZE) {
        const char *line_feed = find_line_feed(start);
        const keyless_bytes line = until_line_end(start, line_feed);
        if (line.size > 0 && !is_comment(line, text->set->options.comment)) break;
        start = line_feed + 1;
    }
    return start;
}

/* Returns where the rows after the first must end. */
static const char *sample_end(const head *text) {
    const size_t longest = text->set->options.longest_record, size = (size_t)(text->end - text->start);
    const size_t most = longest < HEAD_SIZE ? longest : HEAD_SIZE;
    const char *line_feed = find_last_byte(text->start, '\n', size < most ? size : most);
    return line_feed ? line_feed + 1 : text->start;
}

bool next_row(row_walk *walk) {
    const head *text = walk->text;
    if (walk->rows == (text->is_live ? 1 : HEAD_ROWS)) return false;
    const char *end = walk->rows == 0 ? text->end : sample_end(text);
    while (walk->next < end) {
        const char *start = walk->next, *line_feed = find_line_feed(start);
        const keyless_bytes line = until_line_end(start, line_feed);
        walk->next = line_feed + 1;
        if (without_spaces(line).size == 0 || is_comment(line, text->set->options.comment)) continue;

        keyless_bytes *fields = buffer_reserve(&walk->field_storage, MOST_COLUMNS * sizeof *fields);
        splitter cursor =
            splitter_start(start, end, walk->delimiter, buffer_reserve(&walk->spare, (size_t)(end - start)));
        walk->row = split_row(&cursor, walk->has_quotes, start, fields, MOST_COLUMNS);
        const size_t count = walk->row.count - walk->row.is_misquoted;
        walk->fields = fields;
        walk->count = count < MOST_COLUMNS ? count : MOST_COLUMNS;
        walk->next = walk->row.next;
        walk->rows++;
        return true;
    }
    return false;
}

void row_walk_free(row_walk *walk) {
    buffer_free(&walk->field_storage);
    buffer_free(&walk->spare);
}

static bool holds_any(keyless_bytes text, const char *wanted) {
    for (; *wanted; wanted++)
        if (memchr(text.data, *wanted, text.size)) return true;
    return false;
}

static size_t count_leading_digits(keyless_bytes text) {
    size_t count = 0;
    while (count < text.size && isdigit(((const unsigned char *)text.data)[count])) count++;
    return count;
}

static bool ends_with_digit(keyless_bytes text) {
    return text.size > 0 && isdigit(((const unsigned char *)text.data)[text.size - 1]);
}

/* In a sentence or a time, a space follows each delimiter, unless it is a comma that groups digits. Single words with
 * a number or an address among them, as in "ann, 36", are columns that were typed by hand. */
static bool is_prose(const row_walk *walk) {
    bool has_phrase = false;
    for (size_t i = 0; i < walk->count; i++) {
        const keyless_bytes field = walk->fields[i];
        has_phrase |= holds_any(without_spaces(field), " ");
        if (i == 0 || field.size == 0 || starts_with(field, bytes_of(" "))) continue;
        if (walk->delimiter != ',' || !ends_with_digit(walk->fields[i - 1]) || count_leading_digits(field) != 3)
            return false;
    }
    return has_phrase || !holds_any(walk->row.text, "0123456789@");
}

static const char *after_scheme(keyless_bytes text) {
    const char *mark = memmem(text.data, text.size, "://", 3);
    return mark ? mark + 3 : NULL;
}

/* A delimiter is part of a URL if it stands in the query, and of a URL or a path if more of that follows it. */
static bool is_address(const row_walk *walk) {
    const keyless_bytes first = walk->fields[0], last = walk->fields[walk->count - 1];
    const char *host = after_scheme(first), *end = (const char *)first.data + first.size;
    const keyless_bytes path = host ? bytes_between(host, end) : first;
    if (!holds_any(path, host ? "/?" : "/\\") || (!host && count_leading_digits(first) > 0)) return false;
    if (host && holds_any(path, "?#@=")) return true;
    if (after_scheme(last) || starts_with(last, bytes_of("/"))) return false;
    const char *dot = find_last_byte(last.data, '.', last.size), *last_end = (const char *)last.data + last.size;
    const bool has_suffix = dot && dot + 1 < last_end && isalpha((unsigned char)dot[1]) && !holds_any(last, "@");
    return has_suffix || holds_any(last, "/\\=") || starts_with(last, bytes_of("_")); /* a space, in a page's title */
}

static bool is_tabular(const row_walk *walk) {
    if (walk->row.filled == 0) return false;
    if (!strchr(",;|", walk->delimiter) || walk->row.is_misquoted) return true;
    return !is_prose(walk) && !is_address(walk);
}

static bool is_split(const row_walk *walk) {
    if (walk->row.is_misquoted) return walk->rows > 1 && walk->row.count > 1;
    return walk->count > 1 && (!strchr(": ", walk->delimiter) || looks_like_digest(walk->fields[0]));
}

static void look_up_row(const row_walk *walk, split_counts *found) {
    const input_options *options = &walk->text->set->options;
    if (!queries_strings(options)) return;
    found->member_lines += keyless_contains_bytes(options->table, walk->row.text.data, walk->row.text.size);
    bool has_member = false;
    for (size_t i = 0; i < walk->count && !has_member; i++)
        has_member = keyless_contains_bytes(options->table, walk->fields[i].data, walk->fields[i].size);
    found->member_fields += has_member;
}

split_counts count_splits(const head *text, char delimiter, bool has_quotes) {
    split_counts found = {0};
    row_walk walk = {text, delimiter, has_quotes, .next = text->start};
    while (next_row(&walk)) {
        const bool is_quoted = is_in_quotes(walk.row.text), splits = is_split(&walk);
        if (found.rows++ == 0) found.first = walk.row.text;
        if (is_quoted && found.quoted++ == 0) found.first_quoted = walk.row.text;
        found.holding += walk.count > 1;
        if (is_quoted || splits || walk.count > 1) look_up_row(&walk, &found);
        if (!splits) {
            found.leading += found.split == 0;
            continue;
        }
        found.split++;
        found.tabular += is_tabular(&walk);
    }
    row_walk_free(&walk);
    return found;
}
