#include "input/layout.h"

#include <ctype.h>

#include "input/decoder.h"
#include "input/format.h"
#include "input/match_header.h"
#include "input/sequences.h"
#include "input/types.h"
#include "support/floats.h"

/* A colon or a space counts only after a hex digest, as in a list of password hashes or the output of sha1sum. */
#define ALL_DELIMITERS "\t,;|: "

enum {
    FEWEST_UNDER_HEADER = 2, /* numbers below a lone word that make it look like a header */
    SURE_CHECK_BITS = 24,    /* with these, a table that calls a line of the head present can be believed */
    SHORTEST_SEQUENCE = 16,  /* letters below a line such as ">chr1" that make it look like FASTA */
};

/* ---- The name ---- */

static const format *format_of_name(const char *path) {
    for (const char *const *extension = FASTA_EXTENSIONS; *extension; extension++)
        if (has_inner_extension(path, *extension)) return &FORMAT_FASTA;
    for (size_t number = 0; format_number(number); number++) {
        const format *candidate = format_number(number);
        if (candidate->extension && has_inner_extension(path, candidate->extension)) return candidate;
    }
    return NULL;
}

/* Finds the first byte after any blank lines, or 0, and leaves the input to be read again. */
static bool peek(const input_set *set, input *source, char *first, problem *why) {
    if (!stream_start(&source->stream, true, why)) return false;
    decoder text;
    decoder_init(&text, set, source, -1);
    buffer bytes = {0};
    bool is_read = true;
    *first = 0;
    for (size_t seen = 0; !*first && seen < HEAD_SIZE; seen++) {
        if (seen == bytes.size)
            is_read = decoder_read(&text, &bytes, HEAD_SIZE, place_of((size_t)(source - set->inputs), 1), why);
        if (!is_read || seen == bytes.size) break;
        if (!strchr("\r\n", bytes.data[seen])) *first = bytes.data[seen];
    }
    decoder_free(&text);
    stream_stop(&source->stream);
    buffer_free(&bytes);
    return is_read;
}

/* Files with these delimiters are written with quotes, and others are not. */
static bool implies_quotes(char delimiter) { return delimiter == ',' || delimiter == ';' || delimiter == '|'; }

bool start_layout(const input_set *set, input *source, problem *why) {
    const input_options *options = &set->options;
    const format *named = options->format ? options->format : format_of_name(source->stream.name);
    source->named_format = named;
    source->format = named ? named : needs_columns(options) ? &FORMAT_TSV : &FORMAT_LINES;
    source->delimiter = source->format->has_quotes ? ',' : source->format->has_columns ? '\t' : '\n';
    if (options->delimiter) source->delimiter = options->delimiter;
    const bool may_hide_sequences =
        !options->format && options->key_type == KEYLESS_KEY_KMER && !holds_sequences(source);
    if (!may_hide_sequences || has_line_options(options)) {
        const bool may_be_csv = options->delimiter ? implies_quotes(options->delimiter) : needs_columns(options);
        source->may_have_quotes = named ? named->has_quotes : may_be_csv;
        return true;
    }
    char first;
    if (!peek(set, source, &first, why)) return false;
    const bool is_sequence =
        first ? strchr(">@;", first) != NULL : sequence_value_named(options->value_columns) != SEQUENCE_NO_VALUE;
    if (is_sequence) source->format = source->named_format = &FORMAT_FASTA;
    source->may_have_quotes = source->format->has_quotes;
    return true;
}

char find_declared_delimiter(const head *text) {
    const format *named = text->source->named_format;
    if (text->start == text->end || place_line(text->place) != 1 || (named && !named->has_quotes)) return 0;
    return declared_delimiter(until_line_end(text->start, find_line_feed(text->start)));
}

/* ---- Text that is not records ---- */

static keyless_bytes next_line(row_walk *walk) { return next_row(walk) ? walk->row.text : bytes_of(""); }

static bool begins(keyless_bytes line, const char *prefix) { return starts_with(line, bytes_of(prefix)); }

static bool is_sequence_line(keyless_bytes line) {
    const unsigned char *letter = line.data;
    size_t others = 0;
    for (size_t i = 0; i < line.size; i++) {
        if (!isalpha(letter[i]) && letter[i] != '-' && letter[i] != '*') return false;
        others += !strchr("ACGTUNacgtun", letter[i]);
    }
    return line.size >= SHORTEST_SEQUENCE || (line.size > 3 && others == 0);
}

static bool has_member(const head *text, keyless_bytes line) {
    const input_options *options = &text->set->options;
    if (!options->table || !keyless_contains_bytes(options->table, line.data, line.size)) return false;
    return reads_for_version_1(options) || keyless_describe(options->table)->check_bits >= SURE_CHECK_BITS;
}

static bool check_is_records(const head *text, problem *why) {
    row_walk walk = {text, '\n', false, .next = text->start};
    keyless_bytes first = next_line(&walk);
    while (begins(first, ";") && walk.next < text->end && (*walk.next == ';' || *walk.next == '>') && next_row(&walk))
        first = walk.row.text;
    const keyless_bytes second = next_line(&walk), third = next_line(&walk);
    row_walk_free(&walk);
    if (first.size == 0 || has_member(text, first)) return true;

    const char *const KEEP = "or take whole lines as keys with --format lines";
    const char last = ((const char *)first.data)[first.size - 1];
    if ((begins(first, "{\"") || begins(first, "{ \"")) && last == '}')
        return refuse(text, first, why,
                      "this is JSON Lines, which keyless does not read; pipe its fields in, as in `jq -r "
                      "'[.KEY, .VALUE] | @csv' FILE | keyless ... - --format csv`, %s",
                      KEEP);
    const bool opens_json = first.size == 1 && (last == '[' || last == '{') && second.size > 1 &&
                            strchr(" \t{\"", *(const char *)second.data);
    if (opens_json || begins(first, "[{\"") || (begins(first, "[\"") && last == ']'))
        return refuse(text, first, why,
                      "this is JSON, which keyless does not read; pipe its fields in, as in `jq -r '.[] | [.KEY, "
                      ".VALUE] | @csv' FILE | keyless ... - --format csv`, %s",
                      KEEP);
    if (begins(first, "<?xml ") || begins(first, "<!DOCTYPE ") || begins(first, "<!doctype "))
        return refuse(text, first, why, "this is XML or a web page, which keyless does not read; export it as CSV, %s",
                      KEEP);
    if (!is_sequence_line(second) || !(begins(first, ">") || (begins(first, "@") && begins(third, "+")))) return true;
    const input_options *options = &text->set->options;
    return refuse(text, first, why, "this is FASTA or FASTQ, which gives k-mers; %s, %s",
                  options->key_type == KEYLESS_KEY_KMER ? "drop --key, --delimiter, --header and --comment"
                  : options->types_are_fixed            ? "use a table built with --key-type kmer:K"
                                                        : "give their length, as in --key-type kmer:31",
                  KEEP);
}

/* ---- The delimiter ---- */

static const format *format_for(const head *text, char delimiter) {
    if (text->source->named_format) return text->source->named_format;
    return text->declared_delimiter || implies_quotes(delimiter) ? &FORMAT_CSV : &FORMAT_TSV;
}

static char stated_delimiter(const head *text) {
    return text->set->options.delimiter ? text->set->options.delimiter : text->declared_delimiter;
}

/* Lists the delimiters that the input may have. The first is the default. */
static phrase list_delimiters(const head *text) {
    const format *named = text->source->named_format;
    if (stated_delimiter(text)) return (phrase){{stated_delimiter(text)}};
    if (!named) return (phrase){ALL_DELIMITERS};
    return named->has_quotes ? (phrase){USUAL_DELIMITERS} : (phrase){"\t"};
}

static void use_delimiter(const head *text, layout *found, char delimiter) {
    found->format = format_for(text, delimiter);
    found->delimiter = delimiter;
}

static void use_whole_lines(layout *found) {
    found->format = &FORMAT_LINES;
    found->delimiter = '\n';
}

static bool keys_hold(const head *text, char delimiter) {
    const keyless_table *table = text->set->options.table;
    if (!table) return false;
    const keyless_info *info = keyless_describe(table);
    return (info->key_columns > 1 && delimiter == '\t') || strchr(info->key_delimiters, delimiter);
}

/* A table of format 1 does not say what its keys hold, so it takes whole lines unless fields match more often. */
static bool table_takes_lines(const head *text, const split_counts *rows) {
    const input_options *options = &text->set->options;
    if (!queries_strings(options)) return false;
    if (reads_for_version_1(options)) return rows->member_lines >= rows->member_fields;
    return rows->member_lines > rows->member_fields && keyless_describe(options->table)->check_bits >= SURE_CHECK_BITS;
}

/* Nearly all the rows are split, or all of those below a few titles; and in a good share, not as ordinary text is. */
static bool shows_columns(const split_counts *rows) {
    const bool follow_titles =
        rows->leading + rows->split == rows->rows && rows->split >= rows->leading && rows->split > 1;
    return (5 * rows->split >= 4 * rows->rows || follow_titles) && 4 * rows->tabular > rows->split;
}

/* Where the text alone is ambiguous, the table may settle it, by holding fields of rows that it lacks as a whole. */
static bool table_holds_fields(const head *text, const split_counts *rows) {
    const keyless_table *table = text->set->options.table;
    return table && rows->member_fields > rows->member_lines && keyless_describe(table)->check_bits >= SURE_CHECK_BITS;
}

static bool has_columns_by(const head *text, const split_counts *rows, char delimiter) {
    if (shows_columns(rows)) return true;
    if (rows->rows == 0 || rows->holding < rows->rows) return false;
    if (!strchr(": ", delimiter)) return table_holds_fields(text, rows);
    /* Whoever picks a column expects some. Most colons, though, are those of URLs and times, and the one
     * line that is known of a pipe may be a title. */
    const bool expects_columns = text->set->options.key_columns && !text->source->named_format;
    return expects_columns && ((delimiter == ' ' && !text->is_live) || table_holds_fields(text, rows));
}

static bool refuse_implied_key(const head *text, keyless_bytes line, problem *why) {
    return refuse(text, line, why, "the table's keys have several columns; choose them, as in %s %s",
                  key_option(&text->set->options), suggest_key_columns(text->set->options.key_types).text);
}

/* Refuses to read a whole line as one field where the lines seem to have columns, or quotes. */
static bool check_one_column(const head *text, const layout *found, problem *why) {
    const input_options *options = &text->set->options;
    if (stated_delimiter(text) || (options->format && !options->format->has_quotes)) return true;
    /* Such a query is refused as malformed, with the column that holds a key. */
    const bool is_encoded = options->key_type == KEYLESS_KEY_HEX || options->key_type == KEYLESS_KEY_KMER;
    if (is_encoded && options->for_queries && !options->skip_invalid) return true;
    for (const char *delimiter = ALL_DELIMITERS; *delimiter; delimiter++) {
        const split_counts rows =
            count_splits(text, *delimiter, found->format->has_quotes || implies_quotes(*delimiter));
        if (keys_hold(text, *delimiter) || table_takes_lines(text, &rows)) continue;
        const keyless_quoted mark = keyless_quote((keyless_bytes){delimiter, 1});
        if (shows_columns(&rows) && rows.leading > 0)
            return refuse(
                text, rows.first, why,
                "%s has one column, but the rows below have more, separated by %s; skip a title with --comment "
                "or name a column below it with --key, or take whole lines as keys with --format lines",
                keyless_quote(rows.first).text, mark.text);
        const bool has_columns = has_columns_by(text, &rows, *delimiter);
        if (has_columns && options->table && options->key_types.count > 1 && !options->key_columns)
            return refuse_implied_key(text, rows.first, why);
        if (has_columns)
            return refuse(text, rows.first, why,
                          "%s seems to have columns separated by %s; choose the key's, as in %s 1 --delimiter %s, or "
                          "give --format lines if each whole line is a key of type %s",
                          keyless_quote(rows.first).text, mark.text, key_option(options),
                          name_delimiter(*delimiter).text, name_types(options->key_types).text);
        if (*delimiter == ',' && !found->format->has_quotes && rows.quoted > 0 &&
            (rows.quoted == rows.rows || table_holds_fields(text, &rows)))
            return refuse(text, rows.first_quoted, why,
                          "%s is in quotes; remove them with --format csv, or keep them with --format %s",
                          keyless_quote(rows.first_quoted).text, found->format->name);
    }
    return true;
}

/* The delimiter must split the first row. One that splits every row beats one that does not. Text rarely holds a tab,
 * so that beats all others, unless the input is named as CSV. */
static bool choose_delimiter(const head *text, layout *found, problem *why) {
    const phrase candidates = list_delimiters(text);
    use_delimiter(text, found, candidates.text[0]);
    int best = 0;
    char rival = 0;
    keyless_bytes first = {0};
    for (const char *delimiter = candidates.text; *delimiter; delimiter++) {
        const split_counts rows = count_splits(text, *delimiter, format_for(text, *delimiter)->has_quotes);
        if (rows.split == 0 || rows.leading > 0) continue;
        const int score = *delimiter == '\t' && !text->source->named_format ? 3 : rows.split == rows.rows ? 2 : 1;
        if (score == best) rival = *delimiter;
        if (score <= best) continue;
        use_delimiter(text, found, *delimiter);
        best = score;
        rival = 0;
        first = rows.first;
    }
    if (rival)
        return refuse(text, first, why, "cannot tell whether %s or %s separates the columns of %s; give --delimiter",
                      keyless_quote((keyless_bytes){&found->delimiter, 1}).text,
                      keyless_quote((keyless_bytes){&rival, 1}).text, keyless_quote(first).text);
    if (best > 0) return true;
    if (!text->source->named_format && !stated_delimiter(text))
        found->format = &FORMAT_CSV; /* one column may have quotes */
    return check_one_column(text, found, why);
}

/* ---- The header and the first row ---- */

static row_walk walk_from(const head *text, const layout *found, const char *start) {
    return (row_walk){text, found->delimiter, found->format->has_quotes, .next = start};
}

/* Finds the next row that has a field that is not empty, wherever in the head it is. */
static bool next_filled_row(row_walk *walk) {
    do {
        walk->rows = 0;
        if (!next_row(walk)) return false;
    } while (walk->row.filled == 0);
    return true;
}

static bool check_quotes(const row_walk *walk, problem *why) {
    const head *text = walk->text;
    bool is_all_in_quotes = walk->count > 1 && !walk->has_quotes && !text->set->options.format;
    for (size_t i = 0; i < walk->count && is_all_in_quotes; i++) is_all_in_quotes = is_in_quotes(walk->fields[i]);
    return !is_all_in_quotes ||
           refuse(text, walk->row.text, why,
                  "%s seems to have quoted columns; read them with --format csv, or keep the quotes with --format tsv",
                  keyless_quote(walk->row.text).text);
}

/* Reads the row at `start`. The walk keeps its buffers, since they are large and this is done for many rows. */
static bool read_row_at(const head *text, const layout *found, const char *start, row_walk *walk) {
    const row_walk before = *walk;
    *walk = walk_from(text, found, start);
    walk->field_storage = before.field_storage;
    walk->spare = before.spare;
    return next_row(walk);
}

/* Reads the row at `start` with the delimiter that finds the most column names in it, or else that splits it. */
static bool read_best_row(const head *text, layout *found, const char *start, row_walk *best) {
    const phrase candidates = list_delimiters(text);
    char chosen = candidates.text[0];
    size_t best_score = 0;
    for (const char *delimiter = candidates.text; *delimiter; delimiter++) {
        if (delimiter > candidates.text && !strchr(USUAL_DELIMITERS, *delimiter)) break;
        use_delimiter(text, found, *delimiter);
        const bool is_sound = read_row_at(text, found, start, best) && !best->row.is_misquoted;
        const size_t score =
            is_sound ? 2 * columns_count_names(&found->columns, best->fields, best->count) + (best->count > 1) : 0;
        if (score <= best_score) continue;
        chosen = *delimiter;
        best_score = score;
    }
    use_delimiter(text, found, chosen);
    return read_row_at(text, found, start, best);
}

static bool refuse_missing_name(const row_walk *walk, const chosen_column *missing, problem *why) {
    const head *text = walk->text;
    const uint64_t place = place_in_head(text, walk->row.text.data);
    const bool may_be_csv = text->source->named_format && !walk->has_quotes && walk->count == 1;
    if (walk->row.is_misquoted) return refuse_misquoted(text->set, walk->row, place, why);
    return fail_at(why, text->set, place,
                   "no column is named %s in %s, and none of the first %d rows has all the names; check the name and "
                   "--delimiter%s",
                   keyless_quote(missing->name).text, keyless_quote(walk->row.text).text, HEAD_ROWS,
                   may_be_csv ? ", or give --format csv" : "");
}

/* Leaves `walk` at the first row that has all the named columns. The message names the row that came closest. */
static layout_result find_named_header(const head *text, layout *found, row_walk *walk, problem *why) {
    problem closest;
    size_t most_names = 0;
    for (const char *start = text->start; found->titles < HEAD_ROWS && read_best_row(text, found, start, walk);
         start = walk->next) {
        if (walk->row.filled == 0) continue;
        if (!check_quotes(walk, why)) return LAYOUT_REFUSED;
        const chosen_column *missing = columns_find_missing(&found->columns, walk->fields, walk->count);
        if (!missing) {
            if (walk->count == 1 && !text->source->named_format && !stated_delimiter(text)) found->format = &FORMAT_CSV;
            return LAYOUT_DECIDED;
        }
        const size_t names = columns_count_names(&found->columns, walk->fields, walk->count);
        if (found->titles++ > 0 && names <= most_names) continue;
        most_names = names;
        (void)refuse_missing_name(walk, missing, &closest);
    }
    walk->rows = 0;
    if (!text->is_complete && found->titles < HEAD_ROWS) return LAYOUT_NEEDS_MORE;
    if (found->titles == 0) return LAYOUT_DECIDED;
    problem_set(why, "%s", closest.message);
    return LAYOUT_REFUSED;
}

/* A first row with the key's names could also be a record. A lone word in a plain list is one; and without --header, so
 * is a row that the table holds. */
static bool may_be_header(const row_walk *walk) {
    const head *text = walk->text;
    if (walk->count == 1 && !text->source->named_format) return false;
    return text->set->options.header || (!has_member(text, walk->fields[0]) && !has_member(text, walk->row.text));
}

/* With no --key, a first row that has the names of the table's key is a header, and they choose the columns. */
static void choose_recorded_key(const head *text, layout *found) {
    const input_options *options = &text->set->options;
    const format *named = text->source->named_format;
    if (!options->table || options->key_columns || options->no_header || (named && !named->has_columns)) return;
    const phrase candidates = list_delimiters(text);
    for (const char *delimiter = candidates.text; *delimiter && found->columns.is_key_implied; delimiter++) {
        if (delimiter > candidates.text && !strchr(USUAL_DELIMITERS, *delimiter)) break;
        row_walk walk = {text, *delimiter, format_for(text, *delimiter)->has_quotes, .next = text->start};
        const bool has_row = next_filled_row(&walk) && !walk.row.is_misquoted;
        if (has_row && has_recorded_names(options->key_types, walk.fields, walk.count) && may_be_header(&walk))
            columns_name_key(&found->columns, options->key_types);
        row_walk_free(&walk);
    }
}

/* With no option for the key, the columns of a file named as CSV or TSV may together be one key of the table. */
static bool match_table_keys(const row_walk *first, layout *found, problem *why) {
    const head *text = first->text;
    if (needs_columns(&text->set->options) || text->set->options.format || first->count < 2) return true;
    if (columns_have_names(&found->columns)) return true;
    const keyless_bytes field = first->fields[0];
    if (keys_hold(text, found->delimiter) && !memchr(field.data, found->delimiter, field.size))
        use_whole_lines(found);
    else if (keys_hold(text, '\t') && !memchr(field.data, '\t', field.size))
        return refuse_implied_key(text, first->row.text, why);
    return true;
}

/* Every row must be as wide as the first, apart from empty cells at its end. A user who states the format vouches that
 * rows may be shorter than a header; and in `tsv`, where no delimiter can be part of a field, that they may have any
 * width. */
static void fix_width(const row_walk *first, layout *found) {
    const input_options *options = &first->text->set->options;
    const bool is_stated_tsv = options->format == &FORMAT_TSV;
    if (!is_stated_tsv && !(options->format && found->header.size)) found->columns.least_width = first->row.filled;
    if (!is_stated_tsv || columns_have_names(&found->columns)) found->columns.most_width = first->row.count;
}

static bool take_header(const row_walk *walk, layout *found, problem *why) {
    const head *text = walk->text;
    const uint64_t place = place_in_head(text, walk->row.text.data);
    if (walk->row.is_misquoted) return refuse_misquoted(text->set, walk->row, place, why);
    found->header = bytes_between(walk->row.text.data, walk->row.next);
    if (walk->row.filled > 1) found->columns.header = fingerprint_header(walk->row.text);
    if (text->set->options.table && !match_header(walk, found, why)) return false;
    return columns_apply_header(&found->columns, walk->fields, walk->count, name_place(text->set, place).text, why);
}

/* The first record's field in a column, if it is no number although all those below it are. Otherwise place is 0. */
typedef struct odd_field {
    uint64_t place;
    keyless_quoted text;
    bool is_word, is_missing;
} odd_field;

static odd_field find_odd_field(const head *text, const layout *found, size_t index) {
    row_walk walk = walk_from(text, found,
                              found->header.size ? (const char *)found->header.data + found->header.size : text->start);
    odd_field odd = {0};
    size_t numbers = 0;
    bool is_plausible = true;
    while (is_plausible && next_row(&walk)) {
        if (walk.row.filled == 0) continue;
        const keyless_bytes field = index < walk.count ? walk.fields[index] : bytes_of("");
        uint64_t number;
        const bool is_number = parse_float(field, &number) != NOT_A_NUMBER;
        if (odd.place) {
            numbers += is_number;
            is_plausible = is_number || field.size == 0;
        } else {
            odd = (odd_field){place_in_head(text, walk.row.text.data), keyless_quote(field), is_word(field),
                              marks_missing_number(field)};
            is_plausible = field.size > 0 && !is_number;
        }
    }
    row_walk_free(&walk);
    return is_plausible && numbers >= FEWEST_UNDER_HEADER ? odd : (odd_field){0};
}

static bool check_value_has_no_header(const head *text, const layout *found, size_t index, problem *why) {
    const input_options *options = &text->set->options;
    const odd_field value = find_odd_field(text, found, index);
    if (value.is_missing)
        return fail_at(
            why, text->set, value.place,
            "value %s looks like a missing number; fill it in or remove the line, or keep all values as text "
            "with --value-type text",
            value.text.text);
    return !value.is_word ||
           fail_at(why, text->set, value.place,
                   "value %s looks like a header over a column of numbers; %s, or keep it with --value-type text",
                   value.text.text,
                   options->header ? "if --header took a title for it, name a column with --key or --value"
                                   : "fix it, skip the line with --header if it names the columns");
}

/* A header that passed for a record would be a key, and would shift every row number. Among queries it is merely
 * absent. */
static bool check_for_header(const head *text, const layout *found, size_t width, problem *why) {
    const input_options *options = &text->set->options;
    const columns *choice = &found->columns;
    if (options->for_queries || options->no_header || columns_have_names(choice)) return true;
    const bool infers_types = !options->table && !text->set->stated_value_types.count && !options->needs_numbers;
    for (size_t i = choice->key_count; infers_types && !options->values_are_guessed && i < choice->count; i++)
        if (!check_value_has_no_header(text, found, choice->chosen[i].index, why)) return false;
    if (options->header || options->key_type == KEYLESS_KEY_HEX || reads_for_version_1(options)) return true;
    const size_t count = options->row_numbers && width <= HEAD_ROWS ? width : choice->key_count;
    for (size_t i = 0; i < count; i++) {
        const odd_field odd = find_odd_field(text, found, count == choice->key_count ? choice->chosen[i].index : i);
        if (odd.is_word)
            return fail_at(
                why, text->set, odd.place,
                "%s looks like a header over a column of numbers; skip the line with --header, or keep it as "
                "a record with --no-header",
                odd.text.text);
    }
    return true;
}

/* ---- The decision ---- */

/* Settles the format and the delimiter, and leaves `first` at the header or the first record; its `rows` is 0 if there
 * is neither. */
static layout_result find_first_row(const head *text, layout *found, row_walk *first, problem *why) {
    const input_options *options = &text->set->options;
    const format *named = text->source->named_format;
    if (columns_have_names(&found->columns)) return find_named_header(text, found, first, why);

    const bool has_columns = named ? named->has_columns : needs_columns(options) || text->declared_delimiter;
    const bool is_clear = has_columns ? choose_delimiter(text, found, why) : check_one_column(text, found, why);
    if (!is_clear) return LAYOUT_REFUSED;
    *first = walk_from(text, found, text->start);
    if (next_filled_row(first)) return check_quotes(first, why) ? LAYOUT_DECIDED : LAYOUT_REFUSED;
    first->rows = 0;
    return text->is_complete || !(has_columns || options->header) ? LAYOUT_DECIDED : LAYOUT_NEEDS_MORE;
}

/* Titles may hide a header with the key's recorded names. It could be a record too, so only --key can settle that. */
static bool check_no_later_header(const row_walk *first, const layout *found, problem *why) {
    enum { MOST_TITLES = 10 };
    const head *text = first->text;
    const input_options *options = &text->set->options;
    const bool has_choice = found->format->has_columns && first->count > 1 && found->columns.is_key_implied;
    if (!has_choice || !options->table || !are_all_named(options->key_types) || options->no_header) return true;
    row_walk walk = walk_from(text, found, first->next);
    bool has_names = false;
    while (!text->is_live && !has_names && walk.rows < MOST_TITLES && next_row(&walk))
        has_names = has_recorded_names(options->key_types, walk.fields, walk.count) && may_be_header(&walk);
    const keyless_bytes line = walk.row.text;
    row_walk_free(&walk);
    return !has_names ||
           refuse(text, line, why, "%s looks like a header below titles; give %s %s, or --no-header if it is a record",
                  keyless_quote(line).text, key_option(options), quote_names(options->key_types).text);
}

/* Under a header that passed for a key, the wrong column would be removed, so there even a lone word is in doubt. */
static bool may_hide_names(const row_walk *first) {
    const input_options *options = &first->text->set->options;
    if (!options->table || options->no_header || first->row.is_misquoted) return false;
    return options->for_removals ? !has_member(first->text, first->fields[0]) : may_be_header(first);
}

static bool apply_first_row(const row_walk *first, layout *found, problem *why) {
    const head *text = first->text;
    const input_options *options = &text->set->options;
    if (!match_table_keys(first, found, why)) return false;
    const bool has_header = options->header || columns_have_names(&found->columns);
    if (has_header && !take_header(first, found, why)) return false;
    if (!has_header && !check_no_later_header(first, found, why)) return false;
    if (!has_header && may_hide_names(first) && !check_has_no_names(first, found, why)) return false;
    if (!first->row.is_misquoted) fix_width(first, found);
    found->is_provisional = text->is_live && first->count == 1 && !columns_have_names(&found->columns);
    return check_for_header(text, found, first->count, why);
}

layout_result decide_layout(const head *text, chosen_column *room, layout *found, problem *why) {
    const input_options *options = &text->set->options;
    *found = (layout){0};
    use_whole_lines(found);
    if (!columns_parse(&found->columns, options, room, why)) return LAYOUT_REFUSED;
    if (!options->format && !check_is_records(text, why)) return LAYOUT_REFUSED;
    choose_recorded_key(text, found);

    row_walk first = {0};
    layout_result result = find_first_row(text, found, &first, why);
    if (result == LAYOUT_DECIDED && first.rows > 0 && !apply_first_row(&first, found, why)) result = LAYOUT_REFUSED;
    if (result == LAYOUT_DECIDED && first.rows == 0 && options->header) result = LAYOUT_IS_BLANK;
    row_walk_free(&first);
    return result;
}
