/* keyless select */
#include <stdlib.h>

#include "commands.h"
#include "input/fasta.h"
#include "input/lines.h"
#include "query.h"
#include "support/spill_buffer.h"

typedef struct selector {
    query *job;
    bool invert;
    unsigned min_hits;
    /* These belong to whoever has the turn. */
    buffer last_header;      /* without its line end */
    spill_buffer unfinished; /* the encoded text of a sequence record that began in an earlier chunk */
    uint64_t hits;           /* in that text */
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

/* Returns the spans as one string. Adjacent ones are copied together, and not at all if they are all there is. */
static keyless_bytes join_spans(const keyless_bytes *spans, size_t count, buffer *out) {
    out->size = 0;
    for (size_t next = 0; next < count;) {
        keyless_bytes run = spans[next++];
        while (next < count && spans[next].data == (const char *)run.data + run.size) run.size += spans[next++].size;
        if (next == count && out->size == 0) return run;
        buffer_append(out, run.data, run.size);
    }
    return bytes_in(out);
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
static bool keeps_sequence(const selector *state, uint64_t hits, uint64_t *matched) {
    const bool is_match = hits >= state->min_hits;
    *matched += is_match;
    return is_match != state->invert;
}

/* Adds a fragment's encoded text to the unfinished record, and writes or drops the record if it ends there. */
static bool continue_sequence(selector *state, keyless_bytes encoded, uint64_t hits, bool is_last, problem *why) {
    state->hits += hits;
    if (!spill_buffer_add(&state->unfinished, encoded, why)) return false;
    if (!is_last) return true;
    uint64_t matched = 0;
    const bool is_kept = keeps_sequence(state, state->hits, &matched);
    if (is_kept && !spill_buffer_write(&state->unfinished, &state->job->out, why)) return false;
    count_records(state->job, 1, matched);
    spill_buffer_clear(&state->unfinished);
    state->hits = 0;
    return true;
}

/* Only a chunk's first fragment can continue a record, and only its last can leave one unfinished. The fate of those
 * two depends on other chunks, so they are encoded apart from the whole records between them. */
enum { HEAD, MIDDLE, TAIL, PARTS };

static bool copy_fragments(selector *state, task *work, const uint64_t *hits, buffer storage[PARTS], problem *why) {
    const fragment *fragments = fragments_of(&work->chunk);
    const size_t last = work->chunk.records.count - 1;
    const bool has_tail = last > 0 && !fragments[last].is_last;
    const size_t whole_records = last - has_tail;
    uint64_t matched = 0;
    work->output.size = 0;
    for (size_t i = 1; i <= whole_records; i++)
        if (keeps_sequence(state, hits[i], &matched))
            buffer_append(&work->output, fragments[i].text.data, fragments[i].text.size);
    count_records(state->job, whole_records, matched);

    output_stream *out = &state->job->out;
    keyless_bytes texts[PARTS] = {[HEAD] = fragments[0].text, [MIDDLE] = bytes_in(&work->output)};
    if (has_tail) texts[TAIL] = fragments[last].text;
    for (size_t part = 0; part < PARTS; part++)
        if (!output_encode(out, &texts[part], &storage[part], why)) return false;

    if (!await_turn(work)) return false;
    if (!continue_sequence(state, texts[HEAD], hits[0], fragments[0].is_last, why)) return false;
    if (!output_write(out, texts[MIDDLE], why)) return false;
    return !has_tail || continue_sequence(state, texts[TAIL], hits[last], false, why);
}

static bool copy_sequences(selector *state, task *work, problem *why) {
    const records *queries = &work->chunk.records;
    uint64_t *hits = memset(queries->key_numbers, 0, queries->count * sizeof *hits);
    for (kmer_walk walk = look_up_kmers(state->job->table, queries, &work->answers); next_kmer(&walk);)
        hits[walk.record] += *kmer_answer(&walk).found;
    buffer storage[PARTS] = {0};
    const bool is_copied = copy_fragments(state, work, hits, storage, why);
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

static bool check_min_hits(const input_set *set, unsigned min_hits, problem *why) {
    for (size_t i = 0; min_hits > 1 && i < set->count; i++)
        if (!holds_sequences(&set->inputs[i]))
            return fail(why,
                        "%s: is not FASTA or FASTQ, so a record has one key; drop --min-hits, or give --format fasta",
                        set->inputs[i].stream.name);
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
    if (!find_query_inputs(job, operands_after_first(given), why)) return EXIT_ERROR;
    if (!check_min_hits(&job->set, given->min_hits, why)) return EXIT_ERROR;
    selector state = {.job = job, .invert = given->invert, .min_hits = given->min_hits ? given->min_hits : 1};
    const bool is_copied = read_queries(job, copy_records, &state, why);
    buffer_free(&state.last_header);
    spill_buffer_clear(&state.unfinished);
    return is_copied ? EXIT_SUCCESS : EXIT_ERROR;
}

static int run_select(const arguments *given, problem *why) { return run_query(given, select_records, why); }

const command COMMAND_SELECT = {
    .name = "select",
    .bit = FOR_SELECT,
    .usage = "TABLE [INPUT...]",
    .summary = "Copy the records whose key is present, unchanged and in order.",
    .details = "With no INPUT, it reads standard input. A header is kept. Other keys pass for\n"
               "present at the table's fp-rate, which is 2^-32 for a default map or filter.\n\n"
               "  keyless select known.kl --invert < words.txt\n"
               "  keyless select phage.kl reads.fq.gz --min-hits 10 -o phage.fq.gz\n"
               "  keyless select users.kl january.tsv february.tsv --key email\n",
    .fewest_operands = 1,
    .run = run_select,
};
