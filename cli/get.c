/* keyless get */
#include <math.h>
#include <stdlib.h>

#include "commands.h"
#include "input/convert.h"
#include "input/fasta.h"
#include "input/reader.h"
#include "support/bytes.h"
#include "support/numbers.h"
#include "support/output.h"
#include "table.h"

enum { MOST_BUFFERED = 1 << 20 }; /* a thread with more output than this waits for its turn to write */

typedef struct printer {
    const keyless_table *table;
    keyless_value_type value_type;
    keyless_bytes missing;
    bool json, with_key;
    bool answers_absent;    /* an absent key prints its answer, a filter's 0 */
    bool has_bare_integers; /* no key comes before an answer, and no answer can need quotes */
} printer;

static printer make_printer(const keyless_table *table, const arguments *given) {
    const char *unset = given->json ? "null" : "";
    printer style = {
        .table = table,
        .value_type = keyless_describe(table)->value_type,
        .missing = bytes_of(given->missing ? given->missing : unset),
        .json = given->json,
        .with_key = given->with_key,
        .answers_absent = keyless_describe(table)->kind == KEYLESS_FILTER && !given->missing,
    };
    uint64_t number;
    style.has_bare_integers = !style.with_key && !is_string_type(style.value_type) &&
                              style.value_type != KEYLESS_VALUE_FLOAT && style.missing.size < NUMBER_ROOM &&
                              parse_wide_int(style.missing, &number) == NOT_A_NUMBER;
    return style;
}

/* Quotes the text if told to, or if it would break the line or pass for quoted text. */
static void append_field(buffer *out, keyless_bytes text, bool quoted) {
    const char *data = text.data;
    if (quoted || (text.size && (data[0] == '"' || memchr(data, '\n', text.size) || memchr(data, '\r', text.size))))
        append_json_string(out, text);
    else
        buffer_append(out, data, text.size);
}

static void append_value(const printer *style, buffer *out, uint64_t value) {
    if (is_string_type(style->value_type)) {
        keyless_bytes text = keyless_value_bytes(style->table, value);
        append_field(out, text, style->json || same_bytes(text, style->missing));
        return;
    }
    char digits[NUMBER_ROOM];
    keyless_bytes text = bytes_between(digits, print_number(digits, value, style->value_type));
    bool is_json_number = style->value_type != KEYLESS_VALUE_FLOAT || isfinite(float_from_bits(value));
    if (style->json ? !is_json_number : same_bytes(text, style->missing))
        append_json_string(out, text);
    else
        buffer_append(out, text.data, text.size);
}

static inline bool has_answer(const printer *style, const records *queries, answers given, size_t index) {
    return (style->answers_absent || given.found[index]) && !is_blank(queries, index);
}

static void append_line(const printer *style, const records *queries, answers given, size_t index, buffer *out) {
    if (style->with_key) {
        char digits[NUMBER_ROOM];
        append_field(out, key_as_text(queries, index, digits), false);
        buffer_push(out, '\t');
    }
    if (has_answer(style, queries, given, index))
        append_value(style, out, given.values[index]);
    else
        buffer_append(out, style->missing.data, style->missing.size);
    buffer_push(out, '\n');
}

/* The commonest case of append_line, for all the records at once. */
static void append_bare_integers(const printer style, const records queries, answers given, buffer *out) {
    char *cursor = buffer_reserve(out, queries.count * NUMBER_ROOM);
    for (size_t i = 0; i < queries.count; i++) {
        if (has_answer(&style, &queries, given, i))
            cursor = print_number(cursor, given.values[i], style.value_type);
        else if (style.missing.size)
            cursor = mempcpy(cursor, style.missing.data, style.missing.size);
        *cursor++ = '\n';
    }
    out->size = (size_t)(cursor - out->data);
}

static bool write_in_turn(task *work, problem *why) { return await_turn(work) && write_output(&work->output, why); }

static bool answer_kmers(const printer *style, task *work, problem *why) {
    buffer *out = &work->output;
    for (kmer_walk walk = look_up_kmers(style->table, &work->chunk.records, &work->answers); next_kmer(&walk);) {
        const fragment *part = &fragments_of(&work->chunk)[walk.record];
        buffer_append(out, part->name.data, part->name.size);
        char *cursor = buffer_reserve(out, NUMBER_ROOM + 2);
        *cursor++ = '\t';
        cursor = print_uint(cursor, part->offset + walk.offset);
        *cursor++ = '\t';
        out->size = (size_t)(cursor - out->data);
        append_line(style, &(records){.keys = &walk.kmer}, kmer_answer(&walk), 0, out);
        if (out->size > MOST_BUFFERED && !write_in_turn(work, why)) return false;
    }
    return write_in_turn(work, why);
}

static bool answer_records(void *context, task *work, problem *why) {
    const printer *style = context;
    if (holds_sequences(work->chunk.source)) return answer_kmers(style, work, why);
    const records *queries = &work->chunk.records;
    answers given = look_up(style->table, queries, &work->answers);
    if (style->has_bare_integers) {
        append_bare_integers(*style, *queries, given, &work->output);
        return write_in_turn(work, why);
    }
    for (size_t i = 0; i < queries->count; i++) {
        append_line(style, queries, given, i, &work->output);
        if (work->output.size > MOST_BUFFERED && !write_in_turn(work, why)) return false;
    }
    return write_in_turn(work, why);
}

static int answer_inputs(printer *style, const input_options *reading, word_list paths, problem *why) {
    input_set set;
    consumer target = {.consume = answer_records, .context = style, .is_ordered = true};
    bool answered = input_set_init(&set, reading, paths.words, paths.count, why) && read_records(&set, &target, why);
    input_set_free(&set);
    return answered ? EXIT_SUCCESS : EXIT_ERROR;
}

static int print_answers(const printer *style, const records *queries, problem *why) {
    buffer storage = {0}, out = {0};
    answers given = look_up(style->table, queries, &storage);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < queries->count; i++) {
        append_line(style, queries, given, i, &out);
        if (!given.found[i]) status = EXIT_NEGATIVE;
    }
    if (!write_output(&out, why)) status = EXIT_ERROR;
    buffer_free(&storage);
    buffer_free(&out);
    return status;
}

static int answer_words(const printer *style, keyless_key_type key_type, word_list keys, problem *why) {
    records queries = {.count = keys.count,
                       .keys = allocate(keys.count, sizeof(keyless_bytes)),
                       .key_numbers = allocate(keys.count, sizeof(uint64_t))};
    bool valid = true;
    for (size_t i = 0; valid && i < keys.count; i++) {
        queries.keys[i] = bytes_of(keys.words[i]);
        valid = convert_key(queries.keys[i], key_type, &queries.key_numbers[i], why);
    }
    int status = valid ? print_answers(style, &queries, why) : EXIT_ERROR;
    free(queries.keys);
    free(queries.key_numbers);
    return status;
}

static bool check_options(const arguments *given, problem *why) {
    if (given->json && given->missing) return fail(why, "--json prints null for an absent key; drop --missing");
    if (given->operands.count > 1 && has_input_options(given))
        return fail(why, "keys given as arguments are taken as they are; drop them, or --input and its options");
    return true;
}

static int run_get(const arguments *given, problem *why) {
    keyless_table *table;
    if (!check_options(given, why) || !open_table(given->operands.words[0], !given->no_verify, &table, why))
        return EXIT_ERROR;
    printer style = make_printer(table, given);
    word_list keys = {given->operands.words + 1, given->operands.count - 1};
    input_options reading = given->input;
    reading.for_queries = true;
    int status = EXIT_ERROR;
    if (adopt_table_types(&reading, table, why))
        status = keys.count ? answer_words(&style, reading.key_type, keys, why)
                            : answer_inputs(&style, &reading, or_standard_input(given->input_paths), why);
    keyless_free(table);
    return status;
}

const command COMMAND_GET = {
    .name = "get",
    .bit = FOR_GET,
    .usage = "TABLE [KEY...]",
    .summary = "Print each key's value or number, or a filter's 1 or 0, a line each, in order.",
    .details = "With no KEY, it reads --input or standard input. An absent key prints an empty\n"
               "line. A value that could be mistaken for that, holds a line break or starts with\n"
               "a quote is printed as a JSON string. FASTA or FASTQ input gives a line for each\n"
               "k-mer: the record's name, the offset from 0, and the answer.\n\n"
               "  keyless get counts.kl --input genes.fa\n"
               "  keyless get ages.kl ada alan\n"
               "  keyless get ages.kl --with-key --missing NA < names.txt\n"
               "  keyless get users.kl --input orders.tsv --key email\n",
    .fewest_operands = 1,
    .run = run_get,
};
