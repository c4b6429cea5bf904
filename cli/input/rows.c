#include "input/rows.h"

#include <ctype.h>

phrase name_delimiter(char delimiter) {
    return delimiter == '\t' ? phrase_of("tab") : phrase_of(delimiter == '\'' ? "\\%c" : "'%c'", delimiter);
}

bool refuse_misquoted(const input_set *set, row found, uint64_t place, problem *why) {
    return fail_at(why, set, place,
                   "column %zu of %s opens a quote that does not close at the column's end; close it and double the "
                   "quotes inside, check --delimiter, or use --format tsv and --delimiter if quotes are ordinary "
                   "characters",
                   found.count, keyless_quote(found.text).text);
}

/* A comma too many is most often part of a number or a name, so no option is offered that would shift its row. */
static bool refuse_uneven(const input_chunk *chunk, row found, uint64_t place, problem *why) {
    const input_options *options = &chunk->set->options;
    const bool is_wide = found.filled > chunk->columns.most_width;
    const size_t count = is_wide ? found.filled : found.count;
    const bool may_be_tsv = !chunk->format->has_quotes && !(is_wide && columns_have_names(&chunk->columns));
    phrase remedy = {""};
    const bool may_be_quoted =
        !chunk->format->has_quotes && memchr(chunk->start, '"', (size_t)(found.next - chunk->start));
    if (may_be_quoted)
        remedy = phrase_of("; if quotes enclose its fields, give --format csv --delimiter %s",
                           name_delimiter(chunk->delimiter).text);
    else if (may_be_tsv || (!is_wide && options->header))
        remedy = phrase_of("; if rows may %s, give --format %s --delimiter %s",
                           is_wide ? "have further columns" : "leave out their last columns", chunk->format->name,
                           name_delimiter(chunk->delimiter).text);
    return fail_at(why, chunk->set, place,
                   "%s has %zu column%s, but the %s has %zu; fix the line (in CSV, quote a field that holds the "
                   "delimiter), or skip a title or a total with --comment%s",
                   keyless_quote(found.text).text, count, plural(count), options->header ? "header" : "first row",
                   is_wide ? chunk->columns.most_width : chunk->columns.least_width, remedy.text);
}

__attribute__((cold, noinline)) static bool refuse_row(const input_chunk *chunk, row found, uint64_t place,
                                                       problem *why) {
    const columns *choice = &chunk->columns;
    if (found.is_misquoted) return refuse_misquoted(chunk->set, found, place, why);
    if (found.count < choice->needed) {
        const bool has_one_column = choice->least_width <= 1 && found.count == 1;
        const bool may_number_rows = has_one_column && choice->is_value_implied && !chunk->set->options.for_changes;
        const char *other_advice = may_number_rows ? ", or --row-numbers if there are no values" : "";
        if (chunk->set->options.for_removals) other_advice = ", or --remove-key if the key is in another column";
        return fail_at(why, chunk->set, place,
                       "%s has %zu column%s where %zu are needed; fix the line, skip it with --comment, or give "
                       "--delimiter if columns are not separated by %s%s",
                       keyless_quote(found.text).text, found.count, plural(found.count), choice->needed,
                       keyless_quote((keyless_bytes){&chunk->delimiter, 1}).text, other_advice);
    }
    if (found.filled > choice->most_width || found.count < choice->least_width)
        return refuse_uneven(chunk, found, place, why);
    /* As keys to remove, whole lines would be absent, and so nothing would be removed. */
    const char *lines_advice =
        chunk->set->options.for_removals ? "" : ", or take whole lines as keys with --format lines";
    return fail_at(why, chunk->set, place, "%s has %zu columns, more than are used; choose with %s%s",
                   keyless_quote(found.text).text, found.filled, key_option(&chunk->set->options),
                   choice->is_value_implied ? " and --value" : lines_advice);
}

/* Writes the key's columns at `*out`, with tabs between them, for a table that does not record them. */
static inline keyless_bytes join_key(const columns *choice, const keyless_bytes *fields, char **out) {
    const char *start = *out;
    for (size_t i = 0; i < choice->key_count; i++) {
        keyless_bytes field = fields[choice->chosen[i].index];
        *out = copy_bytes(*out, field.data, field.size);
        *(*out)++ = '\t';
    }
    return bytes_between(start, *out - 1);
}

/* Stores the chosen fields as a record's items, in arrays that lie `room` apart. */
static inline void store_fields(const chosen_column *chosen, size_t count, const keyless_bytes *fields,
                                keyless_bytes *items, size_t room) {
    for (size_t i = 0; i < count; i++) items[i * room] = fields[chosen[i].index];
}

static inline bool has_empty_key_cell(const columns *choice, const keyless_bytes *fields) {
    for (size_t i = 0; i < choice->key_count; i++)
        if (fields[choice->chosen[i].index].size == 0) return true;
    return false;
}

/* In a file of one column, "" is also how a null is written. Only a table's check can then tell that it is a key. */
static bool may_hold_empty_strings(const input_options *options, row found) {
    return found.count > 1 || (options->for_queries && keyless_describe(options->table)->check_bits > 0);
}

/* Takes the record's key as it is, if each of its empty cells is written as "" in a column of text or bytes. */
__attribute__((cold, noinline)) static bool take_empty_strings(const input_chunk *chunk, const keyless_bytes *fields,
                                                               size_t index) {
    const columns *choice = &chunk->columns;
    const column_list types = chunk->set->options.key_types;
    if (types.count > 1 && !has_key_fields(chunk)) return false;
    for (size_t i = 0; i < choice->key_count; i++) {
        const keyless_bytes field = fields[choice->chosen[i].index];
        const keyless_dtype dtype = types.columns[i % types.count].dtype;
        const bool takes_any_string = dtype == KEYLESS_DTYPE_TEXT || dtype == KEYLESS_DTYPE_BYTES;
        if (field.size == 0 && !(takes_any_string && is_quoted_empty(field))) return false;
    }
    for (size_t i = 0; i < types.count; i++) {
        keyless_bytes *field = &key_fields(&chunk->records, i)[index];
        if (field->size == 0) field->data = EMPTY_STRING;
    }
    return true;
}

/* A query keeps its empty key, which the table then calls absent. */
__attribute__((cold, noinline)) static bool take_missing_key(input_chunk *chunk, keyless_bytes *key, keyless_bytes line,
                                                             uint64_t place, problem *why) {
    const input_options *options = &chunk->set->options;
    if (reads_for_version_1(options)) return true;
    if (options->for_queries) {
        /* A check would find that a key of several columns is absent. Without one, it must be emptied. */
        if (keyless_describe(options->table)->check_bits == 0 && !has_key_fields(chunk)) key->size = 0;
        return true;
    }
    if (!options->skip_invalid)
        return fail_at(
            why, chunk->set, place, "%s has an empty cell where its key should be; fill it in, or check --key%s",
            keyless_quote(line).text, skipping_advice(options, ", or leave such rows out with --skip-invalid"));
    *key = (keyless_bytes){0};
    chunk->skipped++;
    return true;
}

static inline bool starts_like_header(const header_fingerprint *header, const char *start) {
    return (load_le64(start) & header->mask) == header->start;
}

__attribute__((noinline)) static bool repeats_header(const header_fingerprint *header, keyless_bytes text) {
    return text.size == header->size && fingerprint_header(text).hash == header->hash;
}

/* Joined files may name the same columns in another order. */
__attribute__((cold, noinline)) static bool check_header_order(const input_chunk *chunk, keyless_bytes text,
                                                               uint64_t place, problem *why) {
    return !columns_have_names(&chunk->columns) ||
           fingerprint_header(text).unordered_hash != chunk->columns.header.unordered_hash ||
           fail_at(why, chunk->set, place,
                   "%s looks like the header with its columns in another order; give each file as an input of its own",
                   keyless_quote(text).text);
}

/* A line of spaces is a key only where one column makes a record. There, "" is a record and not a blank line. */
static inline bool is_blank_row(row found, size_t least_width) {
    if (found.count < least_width && without_spaces(found.text).size == 0) return true;
    return found.filled == 0 && (found.count > 1 || found.text.size == 0 || least_width > 1);
}

__attribute__((always_inline)) static inline bool split_chunk(input_chunk *chunk, bool has_quotes, problem *why) {
    const columns choice = chunk->columns;
    const keyless_bytes comment = chunk->set->options.comment;
    const bool keep_blank = chunk->set->options.for_queries;
    const size_t size = (size_t)(chunk->end - chunk->start);
    const size_t least = choice.least_width > choice.needed ? choice.least_width : choice.needed;
    const size_t most = choice.must_use_all && choice.count < choice.most_width ? choice.count : choice.most_width;
    const size_t key_index = choice.chosen[0].index, value_count = count_value_columns(&choice);
    const size_t value_index = choice.chosen[choice.count - 1].index;
    const bool has_plain_key = choice.key_count == 1, joins_key = !has_plain_key && !has_key_fields(chunk);
    keyless_bytes *fields = buffer_reserve(&chunk->fields, choice.needed * sizeof *fields);
    /* Enough for every field unquoted, and for keys that repeat the longest column. */
    char *spare = buffer_reserve(&chunk->joined_keys, (has_quotes + joins_key * choice.key_count) * size);
    splitter text = splitter_start(chunk->start, chunk->end, chunk->delimiter, spare);

    records found = chunk->records;
    row current;
    uint64_t place = chunk->first_place;
    size_t any_width = 0, every_width = SIZE_MAX; /* the bits of the rows' widths */
    bool is_sound = true;
    for (const char *start = chunk->start; start < text.end; start = current.next, place += 1 + current.line_breaks) {
        const bool is_skipped = is_comment(bytes_between(start, text.end), comment);
        current = split_row(&text, has_quotes && !is_skipped, start, fields, choice.needed);
        if (is_skipped) continue;
        if (__builtin_expect(starts_like_header(&choice.header, start), 0) &&
            repeats_header(&chunk->columns.header, current.text))
            continue;
        if (__builtin_expect(current.text.size == choice.header.size, 0) && current.count > 1 &&
            !isdigit((unsigned char)*start)) {
            is_sound = check_header_order(chunk, current.text, place, why);
            if (!is_sound) break;
        }
        if (found.spans) found.spans[found.count] = bytes_between(start, current.next);
        const bool fits = !current.is_misquoted && current.count >= least && current.filled <= most;
        keyless_bytes key = {0};
        if (__builtin_expect(fits, 1)) {
            key = joins_key ? join_key(&chunk->columns, fields, &text.spare) : fields[key_index];
            if (!has_plain_key && !joins_key)
                store_fields(choice.chosen, choice.key_count, fields, found.keys + found.count, found.room);
            if (value_count == 1)
                found.values[found.count] = fields[value_index];
            else
                store_fields(choice.chosen + choice.key_count, value_count, fields, found.values + found.count,
                             found.room);
        }
        found.keys[found.count] = key;
        if (__builtin_expect(key.size == 0 || (!has_plain_key && has_empty_key_cell(&chunk->columns, fields)), 0)) {
            const bool is_blank = is_blank_row(current, least);
            if (is_blank && !keep_blank) continue;
            const bool may_have_key = has_quotes && fits && may_hold_empty_strings(&chunk->set->options, current);
            const bool has_key = may_have_key && take_empty_strings(chunk, fields, found.count);
            if (!has_key && is_blank) {
                for (size_t i = 0; i < found.key_count; i++) key_fields(&found, i)[found.count] = (keyless_bytes){0};
            } else if (!has_key) {
                is_sound = fits ? take_missing_key(chunk, &found.keys[found.count], current.text, place, why)
                                : refuse_row(chunk, current, place, why);
                if (!is_sound) break;
            }
        }
        found.places[found.count++] = place;
        any_width |= current.count;
        every_width &= current.count;
    }
    chunk->width = any_width == every_width ? any_width : 0;
    chunk->records.count = found.count;
    return is_sound;
}

static bool split_rows(input_chunk *chunk, problem *why) {
    const bool has_quotes = chunk->format->has_quotes && memchr(chunk->start, '"', (size_t)(chunk->end - chunk->start));
    return has_quotes ? split_chunk(chunk, true, why) : split_chunk(chunk, false, why);
}

const format FORMAT_TSV = {
    .name = "tsv", .extension = ".tsv", .is_text = true, .has_columns = true, .split = split_rows};

const format FORMAT_CSV = {
    .name = "csv", .extension = ".csv", .is_text = true, .has_columns = true, .has_quotes = true, .split = split_rows};
