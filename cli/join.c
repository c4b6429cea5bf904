/* keyless join. The output is one table: its first row fixes the delimiter and the number of columns, and every later
 * row is brought to that width, so that the answers form a column. */
#include <stdatomic.h>
#include <stdlib.h>

#include "answer_text.h"
#include "commands.h"
#include "input/fasta.h"
#include "input/rows.h"
#include "query.h"

typedef struct joiner {
    query *job;
    buffer *names; /* of the new columns */
    size_t name_count;
    /* Whoever has the turn at the first row sets these, and `width` last. They do not change after that. */
    field_style style;
    answer_printer printer;
    buffer absent; /* the new columns for an absent key, quoted as the style needs */
    buffer header; /* without its line end */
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
    const query *job = state->job;
    state->printer = answer_printer_new(job->table, (answer_style){.fields = state->style, .missing = job->missing});
    for (size_t i = 0; i < state->name_count; i++) {
        if (i > 0) buffer_push(&state->absent, state->style.delimiter);
        append_field(&state->absent, state->style, job->missing, false);
    }
    state->width = count_columns(chunk, first_row);
}

/* A line with nothing on it is no row of the table. A row of empty cells is one. */
static inline bool is_blank_line(const records *queries, size_t index) {
    return is_blank(queries, index) && without_spaces(without_line_end(queries->spans[index])).size == 0;
}

/* ---- The header ---- */

static const char *default_name(keyless_kind kind) {
    if (kind == KEYLESS_FILTER) return "present";
    return kind == KEYLESS_MPHF ? "index" : "value";
}

/* Anyone may have made the table. A name that a terminal or a spreadsheet would act on becomes a JSON string. */
static void append_recorded_name(const joiner *state, unsigned number, buffer *out) {
    const keyless_table *table = state->job->table;
    const bool is_map = keyless_describe(table)->kind == KEYLESS_MAP;
    const keyless_bytes name = bytes_of(is_map ? keyless_value_column(table, number).name : "");
    if (name.size == 0) {
        const phrase usual =
            phrase_of(state->name_count > 1 ? "%s%u" : "%s", default_name(keyless_describe(table)->kind), number + 1);
        buffer_append(out, usual.text, strlen(usual.text));
    } else if (has_control_character(name) || strchr("=+-@", *(const char *)name.data)) {
        append_json_string(out, name);
    } else {
        buffer_append(out, name.data, name.size);
    }
}

/* The one name of a lone column may hold commas. */
static bool choose_names(joiner *state, problem *why) {
    const char *list = state->job->given->column_names;
    const size_t count = state->name_count;
    if (list && count > 1 && count_items(list) != count)
        return fail(why, "--as has %zu name%s, but the table has %zu value columns; give one for each, as in --as a,b",
                    count_items(list), plural(count_items(list)), count);
    for (unsigned i = 0; i < count; i++) {
        if (list) {
            const size_t size = strcspn(list, count > 1 ? "," : "");
            buffer_append(&state->names[i], list, size);
            list += size + 1;
        } else {
            append_recorded_name(state, i, &state->names[i]);
        }
        bool is_new = state->names[i].size > 0;
        for (size_t j = 0; j < i; j++) is_new &= !same_bytes(bytes_in(&state->names[j]), bytes_in(&state->names[i]));
        if (!is_new) return fail(why, "new column %u has no name of its own; give each another with --as", i + 1);
    }
    return true;
}

static bool check_names_are_new(const joiner *state, const input_chunk *chunk, problem *why) {
    const size_t count = state->width;
    keyless_bytes *names = allocate(count, sizeof *names);
    row_reader reader = {.chunk = chunk};
    (void)read_row(&reader, chunk->header, names, count);
    const buffer *taken = NULL;
    for (const buffer *name = state->names; !taken && name < state->names + state->name_count; name++)
        for (size_t i = 0; i < count; i++)
            if (same_bytes(names[i], bytes_in(name))) taken = name;
    buffer_free(&reader.spare);
    free(names);
    return !taken ||
           fail(why, "%s: already has a column named %s; give the new %s with --as", chunk->source->stream.name,
                keyless_quote(bytes_in(taken)).text, state->name_count > 1 ? "ones other names" : "one another name");
}

/* The first header gets the new names. Later ones must repeat it, and are left out. */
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
    if (!check_names_are_new(state, chunk, why)) return false;
    buffer *out = &work->output;
    buffer_append(out, names.data, names.size);
    for (size_t i = 0; i < state->name_count; i++) {
        buffer_push(out, state->style.delimiter);
        append_field(out, state->style, bytes_in(&state->names[i]), false);
    }
    buffer_append(out, (const char *)names.data + names.size, chunk->header.size - names.size);
    return true;
}

static void note_unused_name(const joiner *state, const input_chunk *chunk) {
    const arguments *given = state->job->given;
    if (given->column_names && !given->quiet)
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

static inline void append_line_end(keyless_bytes line, keyless_bytes text, buffer *out) {
    if (line.size == text.size + 1)
        buffer_push(out, '\n');
    else
        buffer_append(out, (const char *)line.data + text.size, line.size - text.size);
}

/* Appends a record's columns, as many as the output has. */
static bool append_row(const joiner *state, task *work, row_reader *reader, size_t index, problem *why) {
    const row found = read_row(reader, work->chunk.records.spans[index], NULL, 0);
    if (found.filled > state->width)
        return flush_in_turn(state->job, work, why) && refuse_wide_row(state, &work->chunk, index, found, why);
    append_resized(state, found, &work->output);
    return true;
}

static bool join_rows(const joiner *state, task *work, row_reader *rows, answer_reader *reader, problem *why) {
    const records queries = work->chunk.records;
    /* Mostly, the split has shown that every row has the right width. */
    const bool is_even = state->width == (work->chunk.format->has_columns ? work->chunk.width : 1);
    buffer *out = &work->output;
    for (size_t i = 0; i < queries.count; i++) {
        const keyless_bytes line = queries.spans[i], text = without_line_end(line);
        if (is_blank_line(&queries, i)) {
            buffer_append(out, line.data, line.size);
            continue;
        }
        if (is_even)
            buffer_append(out, text.data, text.size);
        else if (!append_row(state, work, rows, i, why))
            return false;
        buffer_push(out, state->style.delimiter);
        if (reader->given.found[i] || state->job->answers_absent)
            append_answer(reader, i, out);
        else
            buffer_append(out, state->absent.data, state->absent.size);
        append_line_end(line, text, out);
        if (!flush_if_full(state->job, work, why)) return false;
    }
    return flush_in_turn(state->job, work, why);
}

static bool join_records(void *context, task *work, problem *why) {
    joiner *state = context;
    answer_reader reader = {.printer = &state->printer};
    const bool is_whole = answer_chunk(state->job, work, true, &reader.given, why);
    reader.count = work->chunk.records.count;
    if (!settle_layout(state, work, why)) return false;
    row_reader rows = {.chunk = &work->chunk};
    const bool is_joined = join_rows(state, work, &rows, &reader, why);
    buffer_free(&rows.spare);
    answer_reader_free(&reader);
    return is_joined && is_whole;
}

static bool check_inputs_have_lines(const input_set *set, problem *why) {
    for (const input *source = set->inputs; source < set->inputs + set->count; source++)
        if (holds_sequences(source) || !source->format->is_text)
            return fail(why, "%s: format %s has no columns to add to; use `keyless get TABLE --input FILE`",
                        source->stream.name, source->format->name);
    return true;
}

static int join_inputs(query *job, problem *why) {
    const arguments *given = job->given;
    job->reading.for_copying = true;
    if (!find_query_inputs(job, operands_after_first(given), why)) return EXIT_ERROR;
    if (!check_inputs_have_lines(&job->set, why)) return EXIT_ERROR;
    const unsigned value_columns = keyless_describe(job->table)->value_columns;
    joiner state = {.job = job, .name_count = value_columns ? value_columns : 1};
    state.names = allocate(state.name_count, sizeof *state.names);
    const bool is_joined = choose_names(&state, why) && read_queries(job, join_records, &state, why);
    for (size_t i = 0; i < state.name_count; i++) buffer_free(&state.names[i]);
    free(state.names);
    answer_printer_free(&state.printer);
    buffer_free(&state.absent);
    buffer_free(&state.header);
    return is_joined ? EXIT_SUCCESS : EXIT_ERROR;
}

static int run_join(const arguments *given, problem *why) {
    return run_query(given, estimate_input_size(given), join_inputs, why);
}

const command COMMAND_JOIN = {
    .name = "join",
    .bit = FOR_JOIN,
    .usage = "TABLE [INPUT...]",
    .summary = "Copy every record, and add its key's answer as the last columns.",
    .details = "With no INPUT, it reads standard input. Each value is quoted as the input's format\n"
               "needs, and is empty for a null, or a key that a map or an mphf calls absent.\n"
               "A header gets the names from --as or from the table, or else value (map), present\n"
               "(filter) or index (mphf). With no --key, the table's key names pick the columns.\n\n"
               "  keyless join ages.kl orders.csv --key name --as age --missing NA\n"
               "  keyless join users.kl events.tsv.gz --key 3 -o joined.tsv.zst\n",
    .fewest_operands = 1,
    .run = run_join,
};
