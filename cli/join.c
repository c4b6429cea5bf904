/* keyless join. The output is one table: its first row fixes the delimiter and the number of columns, and every later
 * row is brought to that width, so that the answers form a column. */
#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "commands.h"
#include "fields.h"
#include "input/fasta.h"
#include "input/rows.h"
#include "query.h"
#include "support/numbers.h"

enum { BLOCK = 256 }; /* records whose string values are fetched together, so that their cache misses overlap */

typedef struct joiner {
    query *job;
    const char *name; /* of the new column */
    /* Whoever has the turn at the first row sets these, and `width` last. They do not change after that. */
    field_style style;
    bool has_bare_numbers; /* the delimiter cannot occur in a number */
    buffer missing_field;  /* quoted as the style needs */
    buffer header;         /* without its line end */
    _Atomic size_t width;
} joiner;

/* Counts the columns of a chunk's records, in order. */
typedef struct row_reader {
    const input_chunk *chunk;
    splitter text;
    const char *next; /* where the splitter stands */
    buffer spare;
} row_reader;

static field_style style_of(const input_chunk *chunk) {
    const format *kind = chunk->format;
    return (field_style){.delimiter = kind->has_columns ? chunk->delimiter : '\t', .is_csv = kind->has_quotes};
}

/* Splits a record or the header, which ends with a line feed, and stores its first `room` fields. */
__attribute__((always_inline)) static inline row read_row(row_reader *reader, keyless_bytes line, keyless_bytes *fields,
                                                          size_t room) {
    const input_chunk *chunk = reader->chunk;
    const format *kind = chunk->format;
    if (!kind->has_columns) {
        const keyless_bytes text = without_line_end(line);
        if (room > 0) fields[0] = text;
        return (row){.text = text, .count = 1, .filled = 1};
    }
    if (!reader->next || line.data != reader->next) {
        const size_t size = (size_t)(chunk->end - (const char *)line.data);
        char *spare = kind->has_quotes ? buffer_reserve(&reader->spare, size) : NULL;
        reader->text = splitter_start(line.data, chunk->end, chunk->delimiter, spare);
    }
    const row found = split_row(&reader->text, kind->has_quotes, line.data, fields, room);
    reader->next = found.next;
    return found;
}

static size_t count_columns(const input_chunk *chunk, keyless_bytes line) {
    row_reader reader = {.chunk = chunk};
    const size_t count = read_row(&reader, line, NULL, 0).count;
    buffer_free(&reader.spare);
    return count;
}

static void fix_layout(joiner *state, const input_chunk *chunk, keyless_bytes first_row) {
    state->style = style_of(chunk);
    const char delimiter = state->style.delimiter;
    state->has_bare_numbers = !isalnum((unsigned char)delimiter) && !strchr("+-.", delimiter);
    append_field(&state->missing_field, state->style, state->job->missing, false);
    state->width = count_columns(chunk, first_row);
}

/* A line with nothing on it is no row of the table. A row of empty cells is one. */
static inline bool is_blank_line(const records *queries, size_t index) {
    return is_blank(queries, index) && without_spaces(without_line_end(queries->spans[index])).size == 0;
}

/* ---- The header ---- */

static bool check_name_is_new(const joiner *state, const input_chunk *chunk, problem *why) {
    const size_t count = state->width;
    keyless_bytes *names = allocate(count, sizeof *names);
    row_reader reader = {.chunk = chunk};
    (void)read_row(&reader, chunk->header, names, count);
    bool is_new = true;
    for (size_t i = 0; i < count; i++) is_new &= !same_bytes(names[i], bytes_of(state->name));
    buffer_free(&reader.spare);
    free(names);
    return is_new || fail(why, "%s: already has a column named %s; give the new one another name with --as",
                          chunk->source->stream.name, keyless_quote(bytes_of(state->name)).text);
}

/* The first header gets the new name. Later ones must repeat it, and are left out. */
static bool join_header(joiner *state, task *work, problem *why) {
    const input_chunk *chunk = &work->chunk;
    const keyless_bytes names = without_line_end(chunk->header);
    if (state->width) {
        if (same_bytes(names, bytes_in(&state->header))) return true;
        return fail(why, "%s: the header %s is not that of the inputs before it; join each input on its own",
                    chunk->source->stream.name, keyless_quote(names).text);
    }
    buffer_append(&state->header, names.data, names.size);
    fix_layout(state, chunk, chunk->header);
    if (!check_name_is_new(state, chunk, why)) return false;
    buffer *out = &work->output;
    buffer_append(out, names.data, names.size);
    buffer_push(out, state->style.delimiter);
    append_field(out, state->style, bytes_of(state->name), false);
    buffer_append(out, (const char *)names.data + names.size, chunk->header.size - names.size);
    return true;
}

static void note_unused_name(const joiner *state, const input_chunk *chunk) {
    const arguments *given = state->job->given;
    if (given->column_name && !given->quiet)
        complain("%s: note: there is no header to take the name from --as; if the first line is one, give --header",
                 chunk->source->stream.name);
}

/* Until the first row has been seen, a chunk waits for those before it, since one of them may hold that row. */
static bool settle_layout(joiner *state, task *work, problem *why) {
    const input_chunk *chunk = &work->chunk;
    if (!state->width && !await_turn(work)) return false;
    if (chunk->header.size && !join_header(state, work, why)) return false;
    for (size_t i = 0; !state->width && i < chunk->records.count; i++) {
        if (is_blank_line(&chunk->records, i)) continue;
        fix_layout(state, chunk, chunk->records.spans[i]);
        note_unused_name(state, chunk);
    }
    const field_style own = style_of(chunk);
    if (!state->width || !chunk->delimiter) return true; /* there are only blank lines */
    if (own.delimiter == state->style.delimiter && own.is_csv == state->style.is_csv) return true;
    return fail(why, "%s: has another format or delimiter than the inputs before it; join each input on its own",
                chunk->source->stream.name);
}

/* ---- Records ---- */

/* Appends the row with the output's number of columns. It gains or loses only empty ones. */
static void append_resized(const joiner *state, row found, buffer *out) {
    const char *start = found.text.data, *end = start + found.text.size;
    for (size_t count = found.count; count > state->width; count--)
        end = find_last_byte(start, state->style.delimiter, (size_t)(end - start));
    buffer_append(out, start, (size_t)(end - start));
    for (size_t count = found.count; count < state->width; count++) buffer_push(out, state->style.delimiter);
}

static bool refuse_wide_row(const joiner *state, const input_chunk *chunk, size_t index, row found, problem *why) {
    const size_t width = state->width;
    return fail_at(why, chunk->set, chunk->records.places[index],
                   "%s has %zu columns, but the first row has %zu, so its answer would be in another column; fix the "
                   "line, or fill the first row up with empty columns",
                   keyless_quote(found.text).text, found.filled, width);
}

static inline void append_number(const joiner *state, uint64_t value, buffer *out) {
    if (state->has_bare_numbers) {
        const char *end = print_number(buffer_reserve(out, NUMBER_ROOM), value, state->job->value_type);
        out->size = (size_t)(end - out->data);
        return;
    }
    char digits[NUMBER_ROOM];
    append_field(out, state->style, bytes_between(digits, print_number(digits, value, state->job->value_type)), false);
}

static inline void append_answer(const joiner *state, answers given, size_t index, const keyless_bytes *string,
                                 buffer *out) {
    if (!given.found[index] && !state->job->answers_absent)
        buffer_append(out, state->missing_field.data, state->missing_field.size);
    else if (is_string_type(state->job->value_type))
        append_field(out, state->style, *string, same_bytes(*string, state->job->missing));
    else
        append_number(state, given.values[index], out);
}

static inline void append_line_end(keyless_bytes line, keyless_bytes text, buffer *out) {
    if (line.size == text.size + 1)
        buffer_push(out, '\n');
    else
        buffer_append(out, (const char *)line.data + text.size, line.size - text.size);
}

static void fetch_strings(const keyless_table *table, const uint64_t *values, size_t count, keyless_bytes *strings) {
    for (size_t i = 0; i < count; i++) {
        strings[i] = keyless_value_bytes(table, values[i]);
        __builtin_prefetch(strings[i].data);
    }
}

static bool join_rows(const joiner *state, task *work, row_reader *reader, answers given, problem *why) {
    const records queries = work->chunk.records;
    const size_t width = state->width;
    buffer *out = &work->output;
    keyless_bytes strings[BLOCK] = {0};
    for (size_t i = 0; i < queries.count; i++) {
        const size_t left = queries.count - i;
        if (i % BLOCK == 0 && is_string_type(state->job->value_type))
            fetch_strings(state->job->table, given.values + i, left < BLOCK ? left : BLOCK, strings);
        const keyless_bytes line = queries.spans[i];
        if (is_blank_line(&queries, i)) {
            buffer_append(out, line.data, line.size);
            continue;
        }
        const row found = read_row(reader, line, NULL, 0);
        if (found.filled > width)
            return flush_in_turn(state->job, work, why) && refuse_wide_row(state, &work->chunk, i, found, why);
        if (found.count == width)
            buffer_append(out, found.text.data, found.text.size);
        else
            append_resized(state, found, out);
        buffer_push(out, state->style.delimiter);
        append_answer(state, given, i, &strings[i % BLOCK], out);
        append_line_end(line, found.text, out);
        if (!flush_if_full(state->job, work, why)) return false;
    }
    return flush_in_turn(state->job, work, why);
}

static bool join_records(void *context, task *work, problem *why) {
    joiner *state = context;
    answers given;
    const bool is_whole = answer_chunk(state->job, work, true, &given, why);
    if (!settle_layout(state, work, why)) return false;
    row_reader reader = {.chunk = &work->chunk};
    const bool is_joined = join_rows(state, work, &reader, given, why);
    buffer_free(&reader.spare);
    return is_joined && is_whole;
}

static bool check_inputs_have_lines(const input_set *set, problem *why) {
    for (const input *source = set->inputs; source < set->inputs + set->count; source++)
        if (holds_sequences(source) || !source->format->is_text)
            return fail(why, "%s: format %s has no columns to add to; use `keyless get TABLE --input FILE`",
                        source->stream.name, source->format->name);
    return true;
}

static const char *default_name(keyless_kind kind) {
    if (kind == KEYLESS_FILTER) return "present";
    return kind == KEYLESS_MPHF ? "index" : "value";
}

static int join_inputs(query *job, problem *why) {
    const arguments *given = job->given;
    job->reading.for_copying = true;
    if (!find_query_inputs(job, operands_after_first(given), why)) return EXIT_ERROR;
    if (!check_inputs_have_lines(&job->set, why)) return EXIT_ERROR;
    joiner state = {.job = job,
                    .name = given->column_name ? given->column_name : default_name(keyless_describe(job->table)->kind)};
    const bool is_joined = read_queries(job, join_records, &state, why);
    buffer_free(&state.missing_field);
    buffer_free(&state.header);
    return is_joined ? EXIT_SUCCESS : EXIT_ERROR;
}

static int run_join(const arguments *given, problem *why) { return run_query(given, join_inputs, why); }

const command COMMAND_JOIN = {
    .name = "join",
    .bit = FOR_JOIN,
    .usage = "TABLE [INPUT...]",
    .summary = "Copy every record, and add its key's answer as a last column.",
    .details = "With no INPUT, it reads standard input. The answer is quoted as the input's format\n"
               "needs, and is empty for a key that a map or an mphf calls absent. A header gets\n"
               "the name from --as, or else value (map), present (filter) or index (mphf).\n\n"
               "  keyless join ages.kl orders.csv --key name --as age --missing NA\n"
               "  keyless join users.kl events.tsv.gz --key 3 -o joined.tsv.zst\n",
    .fewest_operands = 1,
    .run = run_join,
};
