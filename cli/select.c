/* keyless select */
#include <stdlib.h>

#include "commands.h"
#include "input/fasta.h"
#include "input/lines.h"
#include "select_pairs.h"
#include "support/spill_buffer.h"

typedef struct selector {
    query *job;
    bool invert;
    screen_rule rule;
    /* These belong to whoever has the turn. */
    buffer last_header;      /* without its line end */
    spill_buffer unfinished; /* the encoded text of a sequence record that began in an earlier chunk */
    running_score total;     /* of that text */
} selector;

/* Moves the chosen records' spans to the front, with no branch on an answer, and returns their number. */
static size_t choose_spans(const records queries, const bool *found, bool invert) {
    size_t count = 0;
    for (size_t i = 0; i < queries.count; i++) {
        queries.spans[count] = queries.spans[i];
        count += found[i] != invert;
    }
    return count;
}

static bool write_header(selector *state, task *work, problem *why) {
    const keyless_bytes header = work->chunk.header;
    if (header.size == 0) return true;
    if (!await_turn(work)) return false;
    buffer *last = &state->last_header;
    keyless_bytes names = without_line_end(header);
    if (same_bytes(names, bytes_in(last))) return true;
    last->size = 0;
    buffer_append(last, names.data, names.size);
    return output_print(&state->job->out, header, why);
}

/* Decides on a whole sequence record, and counts it. */
static bool keeps_sequence(const selector *state, uint64_t score, uint64_t *matched) {
    const bool matches = is_match(&state->rule, score);
    *matched += matches;
    return matches != state->invert;
}

/* Adds a fragment's encoded text to the unfinished record, and writes or drops the record if it ends there. */
static bool continue_sequence(selector *state, keyless_bytes encoded, const fragment *next, uint64_t score,
                              problem *why) {
    if (!running_score_add(&state->total, &state->rule, next, score, why)) return false;
    if (!spill_buffer_add(&state->unfinished, encoded, why)) return false;
    if (!next->is_last) return true;
    uint64_t matched = 0;
    const bool is_kept = keeps_sequence(state, state->total.score, &matched);
    if (is_kept && !spill_buffer_write(&state->unfinished, &state->job->out, why)) return false;
    count_records(state->job, 1, matched);
    spill_buffer_clear(&state->unfinished);
    state->total.score = state->total.run.size = 0;
    return true;
}

/* Only a chunk's first fragment can continue a record, and only its last can leave one unfinished. The fate of those
 * two depends on other chunks, so they are encoded apart from the whole records between them. */
enum { HEAD, MIDDLE, TAIL, PARTS };

static bool copy_fragments(selector *state, task *work, const uint64_t *scores, buffer storage[PARTS], problem *why) {
    const fragment *fragments = fragments_of(&work->chunk);
    const size_t last = work->chunk.records.count - 1;
    const bool has_tail = last > 0 && !fragments[last].is_last;
    const size_t whole_records = last - has_tail;
    uint64_t matched = 0;
    keyless_bytes *spans = work->chunk.records.spans;
    size_t kept = 0;
    for (size_t i = 1; i <= whole_records; i++) {
        spans[kept] = fragments[i].text;
        kept += keeps_sequence(state, scores[i], &matched);
    }
    count_records(state->job, whole_records, matched);

    output_stream *out = &state->job->out;
    keyless_bytes texts[PARTS] = {[HEAD] = fragments[0].text, [MIDDLE] = join_spans(spans, kept, &work->output)};
    if (has_tail) texts[TAIL] = fragments[last].text;
    for (size_t part = 0; part < PARTS; part++)
        if (!output_encode(out, &texts[part], &storage[part], why)) return false;

    if (!await_turn(work)) return false;
    if (!continue_sequence(state, texts[HEAD], &fragments[0], scores[0], why)) return false;
    if (!output_write(out, texts[MIDDLE], why)) return false;
    return !has_tail || continue_sequence(state, texts[TAIL], &fragments[last], scores[last], why);
}

static bool copy_sequences(selector *state, task *work, problem *why) {
    const records *queries = &work->chunk.records;
    uint64_t *scores = queries->key_numbers, short_reads = 0;
    if (!score_reads(&state->rule, queries->keys, queries->count, scores, &work->answers, why)) return false;
    for (size_t i = 0; i < queries->count; i++)
        short_reads += ends_short_read(&state->rule, &fragments_of(&work->chunk)[i]);
    state->job->short_reads += short_reads;
    buffer storage[PARTS] = {0};
    const bool is_copied = copy_fragments(state, work, scores, storage, why);
    for (size_t part = 0; part < PARTS; part++) buffer_free(&storage[part]);
    return is_copied;
}

static bool copy_records(void *context, task *work, problem *why) {
    selector *state = context;
    if (holds_sequences(work->chunk.source)) return copy_sequences(state, work, why);
    answers given;
    const bool is_whole = answer_chunk(state->job, work, false, &given, why);
    const records *queries = &work->chunk.records;
    const size_t count = choose_spans(*queries, given.found, state->invert);
    const keyless_bytes chosen = join_spans(queries->spans, count, &work->output);
    return write_header(state, work, why) && write_in_turn(state->job, work, chosen, why) && is_whole;
}

/* Returns one of the given options that only sequence files can take, or NULL. */
static const char *find_sequence_option(const arguments *given) {
    if (given->paired) return "--paired";
    if (given->min_match) return "--min-match";
    return given->min_hits > 1 ? "--min-hits" : NULL;
}

static bool check_sequence_options(const input_set *set, const arguments *given, problem *why) {
    const char *option = find_sequence_option(given);
    for (size_t i = 0; option && i < set->count; i++)
        if (!holds_sequences(&set->inputs[i]))
            return fail(why, "%s: is not FASTA or FASTQ, so a record has one key; drop %s, or give --format fasta",
                        set->inputs[i].stream.name, option);
    return true;
}

static int select_records(query *job, problem *why) {
    const arguments *given = job->given;
    job->reading.for_copying = true;
    const keyless_info *info = keyless_describe(job->table);
    if (info->check_bits == 0 && !info->has_exclusions)
        return fail_command(
            why,
            "%s: cannot tell whether a key is present, as its fp-rate is 1; build it with a lower --fp-rate, or "
            "build a filter",
            given->operands.words[0]);
    /* Otherwise an empty pipe would be taken for a list of keys, and refused. */
    const bool needs_sequences = given->paired || given->min_match;
    if (needs_sequences && info->kmer_length && !job->reading.format) job->reading.format = &FORMAT_FASTA;
    if (!find_query_inputs(job, operands_after_first(given), why)) return EXIT_ERROR;
    if (!check_sequence_options(&job->set, given, why)) return EXIT_ERROR;
    selector state = {.job = job, .invert = given->invert};
    if (!screen_rule_init(&state.rule, job->table, given->min_hits, given->min_match, why)) return EXIT_ERROR;
    if (given->paired) return select_pairs(job, &state.rule, why) ? EXIT_SUCCESS : EXIT_ERROR;
    const bool is_copied = read_queries(job, copy_records, &state, why);
    buffer_free(&state.total.run);
    buffer_free(&state.last_header);
    spill_buffer_clear(&state.unfinished);
    return is_copied ? EXIT_SUCCESS : EXIT_ERROR;
}

static int run_select(const arguments *given, problem *why) {
    return run_query(given, estimate_input_size(given), select_records, why);
}

const command COMMAND_SELECT = {
    .name = "select",
    .bit = FOR_SELECT,
    .usage = "TABLE [INPUT...]",
    .summary = "Copy the records whose key is present, unchanged and in order.",
    .details = "With no INPUT, it reads standard input. A header is kept. Other keys pass for\n"
               "present at the table's fp-rate, which is 2^-32 for a default map or filter.\n\n"
               "  keyless select known.kl --invert < words.txt\n"
               "  keyless select phage.kl reads.fq.gz -o phage.fq.gz\n"
               "  keyless select host.kl --invert --paired R1.fq R2.fq -o 1.fq -o 2.fq\n"
               "  keyless select users.kl january.tsv february.tsv --key email\n",
    .fewest_operands = 1,
    .run = run_select,
};
