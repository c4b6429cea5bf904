#include "select_pairs.h"

#include "input/pairs.h"
#include "support/same_file.h"

/* A program that reads two pipes in step would wait on one for ever if a write to the other did not fit in it. */
enum { PIPE_BYTES = 16 << 10 };

typedef struct pair_selector {
    query *job;
    const screen_rule *rule;
    output_stream *outputs[MATES];
    size_t output_count;
} pair_selector;

/* Sets `matches` for each pair. A second mate is looked up only if the first does not match. */
static bool match_pairs(const screen_rule *rule, pair_batch *batch, keyless_bytes *reads, uint64_t *scores,
                        bool *matches, problem *why) {
    memset(matches, 0, batch->count * sizeof *matches);
    for (size_t mate = 0; mate < MATES; mate++) {
        size_t count = 0;
        for (size_t pair = 0; pair < batch->count; pair++) {
            reads[count] = mate_of(batch, pair, mate)->letters;
            count += !matches[pair];
        }
        if (!score_reads(rule, reads, count, scores, &batch->answers, why)) return false;
        for (size_t pair = 0, next = 0; next < count; pair++) {
            const bool was_scored = !matches[pair];
            matches[pair] |= is_match(rule, scores[next]);
            next += was_scored;
        }
    }
    return true;
}

static void count_pairs(const pair_selector *state, const pair_batch *batch, const bool *matches) {
    uint64_t matched = 0, short_reads = 0;
    for (size_t pair = 0; pair < batch->count; pair++) {
        matched += matches[pair];
        for (size_t mate = 0; mate < MATES; mate++)
            short_reads += ends_short_read(state->rule, mate_of(batch, pair, mate));
    }
    count_records(state->job, batch->count, matched);
    state->job->short_reads += short_reads;
}

/* Lists the text of the chosen records that go to one output, and returns their number. */
static size_t choose_mates(const pair_selector *state, const pair_batch *batch, const bool *matches, size_t output,
                           keyless_bytes *spans) {
    const bool invert = state->job->given->invert, is_interleaved = state->output_count == 1;
    size_t count = 0;
    for (size_t pair = 0; pair < batch->count; pair++) {
        spans[count] = mate_of(batch, pair, output)->text;
        if (is_interleaved) spans[count + 1] = mate_of(batch, pair, 1)->text;
        count += (size_t)(matches[pair] != invert) << is_interleaved;
    }
    return count;
}

static bool encode_pairs(void *context, pair_batch *batch, problem *why) {
    const pair_selector *state = context;
    keyless_bytes *spans =
        buffer_reserve(&batch->arrays, batch->count * (MATES * sizeof *spans + sizeof(uint64_t) + sizeof(bool)));
    uint64_t *scores = (uint64_t *)(spans + MATES * batch->count);
    bool *matches = (bool *)(scores + batch->count);
    if (!match_pairs(state->rule, batch, spans, scores, matches, why)) return false;
    count_pairs(state, batch, matches);
    for (size_t i = 0; i < state->output_count; i++) {
        const size_t count = choose_mates(state, batch, matches, i, spans);
        batch->output[i] = join_spans(spans, count, &batch->text[i]);
        if (!output_encode(state->outputs[i], &batch->output[i], &batch->encoded[i], why)) return false;
    }
    return true;
}

static bool write_pairs(void *context, pair_batch *batch, problem *why) {
    const pair_selector *state = context;
    for (size_t i = 0; i < state->output_count; i++)
        if (!output_write(state->outputs[i], batch->output[i], why)) return false;
    return true;
}

static bool check_inputs(const input_set *set, problem *why) {
    if (set->count > MATES)
        return fail(why, "--paired takes two files of mates or one interleaved file, not %zu; run it for each pair",
                    set->count);
    const stream *first = &set->inputs[0].stream;
    if (set->count == MATES && is_same_file(&first->status, &set->inputs[1].stream.status))
        return fail(why, "%s: is given as both files of mates; name the other file, or this one once if it has both",
                    first->name);
    return true;
}

static bool is_pipe(const output_stream *out) {
    struct stat status;
    return fstat(out->descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool select_pairs(query *job, const screen_rule *rule, problem *why) {
    if (!check_inputs(&job->set, why) || !open_query_output(job, why)) return false;
    const bool is_split = job->given->second_output;
    pair_selector state = {job, rule, {&job->out, &job->second_out}, is_split ? MATES : 1};
    const bool has_two_pipes = is_split && is_pipe(&job->out) && is_pipe(&job->second_out);
    const pair_consumer target = {encode_pairs, write_pairs, &state, has_two_pipes ? PIPE_BYTES : 0};
    return read_pairs(&job->set, &target, why);
}
