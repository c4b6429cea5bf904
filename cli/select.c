/* keyless select */
#include <stdlib.h>
#include <unistd.h>

#include "commands.h"
#include "input/fasta.h"
#include "input/lines.h"
#include "input/reader.h"
#include "support/holdback.h"
#include "support/output.h"
#include "table.h"

typedef struct selector {
    const keyless_table *table;
    bool invert;
    unsigned min_hits;
    /* These belong to whoever has the turn. */
    buffer last_header;  /* without its line end */
    holdback unfinished; /* the text of a sequence record that began in an earlier chunk */
    uint64_t hits;       /* in that text */
} selector;

/* Moves the chosen records' spans to the front, with no branch on an answer, and returns their number. */
static size_t choose_spans(const records queries, const bool *found, bool invert) {
    size_t count = 0;
    for (size_t i = 0; i < queries.count; i++) {
        queries.spans[count] = queries.spans[i];
        count += (!is_blank(&queries, i) & found[i]) != invert;
    }
    return count;
}

/* The spans as one string. Adjacent ones are copied together, and not at all if they are all there is. */
static keyless_bytes join_spans(const keyless_bytes *spans, size_t count, buffer *out) {
    out->size = 0;
    for (size_t next = 0; next < count;) {
        keyless_bytes run = spans[next++];
        while (next < count && spans[next].data == (const char *)run.data + run.size) run.size += spans[next++].size;
        if (next == count && out->size == 0) return run;
        buffer_append(out, run.data, run.size);
    }
    return (keyless_bytes){out->data, out->size};
}

static bool write_header(selector *state, keyless_bytes header, problem *why) {
    if (header.size == 0) return true;
    buffer *last = &state->last_header;
    keyless_bytes names = until_line_end(header.data, (const char *)header.data + header.size - 1);
    if (same_bytes(names, (keyless_bytes){last->data, last->size})) return true;
    last->size = 0;
    buffer_append(last, names.data, names.size);
    return write_bytes(header, why);
}

/* Only a chunk's first fragment can continue a record, and only its last can leave one unfinished. */
static bool copy_sequences(selector *state, task *work, problem *why) {
    const records *queries = &work->chunk.records;
    uint64_t *hits = memset(queries->key_numbers, 0, queries->count * sizeof *hits);
    for (kmer_walk walk = look_up_kmers(state->table, queries, &work->answers); next_kmer(&walk);)
        hits[walk.record] += *kmer_answer(&walk).found;
    if (!await_turn(work)) return false;
    for (size_t i = 0; i < queries->count; i++) {
        const fragment *part = &fragments_of(&work->chunk)[i];
        state->hits += hits[i];
        if (!part->is_last)
            return write_output(&work->output, why) && holdback_add(&state->unfinished, part->text, why);
        if ((state->hits >= state->min_hits) != state->invert) {
            if (!holdback_write(&state->unfinished, why)) return false;
            buffer_append(&work->output, part->text.data, part->text.size);
        }
        holdback_clear(&state->unfinished);
        state->hits = 0;
    }
    return write_output(&work->output, why);
}

static bool copy_records(void *context, task *work, problem *why) {
    selector *state = context;
    if (holds_sequences(work->chunk.source)) return copy_sequences(state, work, why);
    const records *queries = &work->chunk.records;
    size_t count = choose_spans(*queries, look_up_presence(state->table, queries, &work->answers), state->invert);
    keyless_bytes chosen = join_spans(queries->spans, count, &work->output);
    return await_turn(work) && write_header(state, work->chunk.header, why) && write_bytes(chosen, why);
}

/* Appending to an input would never end. */
static bool check_output_is_elsewhere(const input_set *set, problem *why) {
    struct stat output;
    const input *same =
        fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode) ? input_set_find(set, &output) : NULL;
    return !same || fail(why, "%s: is both an input and the output; write to another file", same->stream.name);
}

static bool check_min_hits(const input_set *set, unsigned min_hits, problem *why) {
    for (size_t i = 0; min_hits > 1 && i < set->count; i++)
        if (!holds_sequences(&set->inputs[i]))
            return fail(why,
                        "%s: is not FASTA or FASTQ, so a record has one key; drop --min-hits, or give --format fasta",
                        set->inputs[i].stream.name);
    return true;
}

static bool select_from_inputs(const keyless_table *table, const arguments *given, problem *why) {
    const keyless_info *info = keyless_describe(table);
    if (info->check_bits == 0 && !info->has_exclusions)
        return fail(why,
                    "%s: cannot tell whether a key is present, as its fp-rate is 1; build it with a lower --fp-rate, "
                    "or build a filter",
                    given->operands.words[0]);
    input_options reading = given->input;
    reading.for_queries = reading.for_copying = true;
    if (!adopt_table_types(&reading, table, why)) return false;

    word_list paths = or_standard_input((word_list){given->operands.words + 1, given->operands.count - 1});
    selector state = {.table = table, .invert = given->invert, .min_hits = given->min_hits ? given->min_hits : 1};
    input_set set;
    bool copied = input_set_init(&set, &reading, paths.words, paths.count, why) &&
                  check_output_is_elsewhere(&set, why) && check_min_hits(&set, given->min_hits, why) &&
                  read_records(&set, &(consumer){.consume = copy_records, .context = &state, .is_ordered = true}, why);
    input_set_free(&set);
    buffer_free(&state.last_header);
    holdback_clear(&state.unfinished);
    return copied;
}

static int run_select(const arguments *given, problem *why) {
    keyless_table *table;
    if (!open_table(given->operands.words[0], !given->no_verify, &table, why)) return EXIT_ERROR;
    bool copied = select_from_inputs(table, given, why);
    keyless_free(table);
    return copied ? EXIT_SUCCESS : EXIT_ERROR;
}

const command COMMAND_SELECT = {
    .name = "select",
    .bit = FOR_SELECT,
    .usage = "TABLE [INPUT...]",
    .summary = "Copy the records whose key is present, unchanged and in order.",
    .details = "With no INPUT, it reads standard input. A header is kept. Other keys pass for\n"
               "present at the table's fp-rate: 1 in 256 for a filter built without --fp-rate.\n\n"
               "  keyless select known.kl --invert < words.txt\n"
               "  keyless select phage.kl reads.fq --min-hits 10\n"
               "  keyless select users.kl january.tsv february.tsv --key email\n",
    .fewest_operands = 1,
    .run = run_select,
};
