#include "steps.h"

#include <inttypes.h>
#include <stdio.h>

#include "build.h"
#include "exchange.h"
#include "histogram.h"
#include "input/source.h"
#include "messages.h"
#include "part.h"
#include "progress.h"
#include "resources.h"
#include "support/bytes.h"
#include "support/folder.h"
#include "support/interrupt.h"

typedef struct job {
    team *ranks;
    problem *why;
    input_set set;
    feed input;
    keyless_options options; /* with the side's memory */
    allowance memory;
    char output_folder[PATH_MAX];
    keyless_share *share;
    keyless_assembler *assembler; /* on rank 0 */
    keyless_bytes report;         /* a survey or a finding that has yet to go to it */
    keyless_bytes plan;
    buffer plan_room;
    keyless_output output;
    histogram_file histogram; /* open on rank 0 */
    keyless_error error;
    uint64_t bytes_sent;
} job;

static bool check(job *self, keyless_status status) {
    return feed_check(&self->input, &self->options, status, &self->error);
}

/* Ends a step that is not about the input, and whose failure need not wait for the earlier ranks. */
static bool agree_at_once(job *self, keyless_status status) {
    if (!check(self, status)) team_alarm(self->ranks);
    return team_agree(self->ranks, true);
}

static bool check_are_files(word_list paths, problem *why) {
    for (char **path = paths.words; path < paths.words + paths.count; path++) {
        struct stat status;
        const bool is_standard = strcmp(*path, "-") == 0;
        if (is_standard || (stat(*path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)))
            return fail(why, "%s: cannot be shared among ranks; save it to a file that all of them can read",
                        is_standard ? "standard input" : *path);
    }
    return true;
}

/* Every rank samples the start of the inputs, and so infers the same value type. */
static bool prepare(job *self, const arguments *given) {
    problem *why = self->why;
    if (!check_are_files(operands_after_first(given), why)) return false;
    if (!check_are_files(given->excluded_paths, why)) return false;
    if (!prepare_build(given, &self->options, &self->set, why)) return false;
    if (!divide_memory(self->ranks, self->options.memory, &self->set, &self->memory, why)) return false;
    if (!catch_interrupts(why)) return false;
    histogram_connect(&self->histogram, given, &self->options);
    if (self->ranks->rank == 0 && !histogram_open(&self->histogram, &self->set, why)) return false;
    if (!self->options.tmpdir) self->options.tmpdir = folder_of(given->output, self->output_folder);
    self->options.progress = team_progress;
    self->options.progress_context = self->ranks;
    self->options.memory = self->memory.share;
    if (!feed_start(&self->input, &self->set, &self->options, why)) return false;
    self->input.is_partial = true;
    const uint32_t shares = (uint32_t)self->ranks->size;
    self->input.source.expected /= shares;
    const keyless_status status = keyless_share_new(&self->options, (uint32_t)self->ranks->rank, shares,
                                                    self->input.source.expected, &self->share, &self->error);
    self->options.memory = self->memory.side;
    return check(self, status);
}

/* A note on a file's heading is left to the rank that has the start of the file in its part. */
static bool start(job *self, arguments *given) {
    given->input.quiet = true;
    share_node(self->ranks, given);
    if (!team_agree(self->ranks, prepare(self, given)) || !take_part(self->ranks, &self->set, self->why)) return false;
    for (size_t i = 0; i < self->set.count; i++) self->set.inputs[i].has_noted_titles = false;
    self->set.options.quiet = given->quiet;
    combine(&self->memory.message, 1, MPI_MIN);
    return true;
}

static keyless_status discard(void *context, uint32_t share, keyless_bytes parcel, keyless_error *error) {
    (void)context, (void)share, (void)parcel, (void)error;
    return KEYLESS_OK;
}

/* Reads the part again with true line numbers, so that the fault's message names the right line. */
static void reword_fault(job *self) {
    const bool is_numbered = number_lines(self->ranks, &self->set, self->why);
    if (is_numbered && team_failed_rank(self->ranks) == self->ranks->rank && self->set.part.from.offset)
        check(self, keyless_route(&self->options, &self->input.source, 1, discard, NULL, &self->error));
}

/* Routing meets any fault that numbering did, or an earlier one. */
static bool route(job *self) {
    exchange post = {.ranks = self->ranks, .share = self->share};
    const bool is_numbered = number_records(self->ranks, &self->set, self->why);
    const bool is_read = check(self, keyless_route(&self->options, &self->input.source, (uint32_t)self->ranks->size,
                                                   exchange_send, &post, &self->error));
    const bool is_routed = exchange_finish(&post, is_numbered && is_read);
    self->bytes_sent = post.bytes_sent;
    self->options.progress = is_routed ? team_progress : NULL;
    if (post.error.status) {
        self->input.input_failed = false;
        feed_check(&self->input, &self->options, post.error.status, &post.error);
    }
    if (!is_routed && !team_is_alarmed(self->ranks)) reword_fault(self);
    if (!is_routed) return false;
    uint64_t has_members = self->set.has_members;
    combine(&has_members, 1, MPI_SUM);
    self->set.has_members = has_members;
    return team_agree(self->ranks, check_has_members(&self->set, self->why));
}

static bool check_fits(job *self, keyless_bytes message) {
    return self->ranks->size == 1 || message.size <= self->memory.message ||
           fail(self->why, "the ranks must pass on %zu MiB at once, and have room for %" PRIu64 " MiB; raise --memory",
                (message.size >> 20) + 1, self->memory.message >> 20);
}

static bool may_send(job *self, keyless_bytes message) {
    if (self->ranks->rank == 0) return true;
    self->bytes_sent += message.size;
    return !was_interrupted() && check_fits(self, message);
}

static bool give_report(void *context, keyless_bytes *message) {
    job *self = context;
    *message = self->report;
    self->report = (keyless_bytes){0};
    return may_send(self, *message);
}

static bool give_piece(void *context, keyless_bytes *piece) {
    job *self = context;
    keyless_error error;
    return feed_check(&self->input, &self->options, keyless_share_next(self->share, piece, &error), &error) &&
           may_send(self, *piece);
}

static bool collect_reports(job *self) {
    collection all = {.ranks = self->ranks, .produce = give_report, .context = self};
    bool ok = true;
    keyless_bytes report;
    while (ok && self->assembler && collect_next(&all, &report, &self->error) == KEYLESS_OK && report.size)
        ok = check(self, keyless_assembler_add(self->assembler, report, &self->error));
    return collection_finish(&all, ok && !all.sender_failed);
}

static keyless_status make_plan(job *self) {
    return self->assembler ? keyless_assembler_plan(self->assembler, &self->plan, &(uint64_t){0}, &self->error)
                           : KEYLESS_OK;
}

/* Each rank looks for the key in its own part. */
static void explain_repeat(job *self) {
    char finding[KEYLESS_FINDING_BYTES];
    const bool is_searched =
        number_lines(self->ranks, &self->set, self->why) &&
        check(self, keyless_locate(&self->options, &self->input.source, self->plan, finding, &self->error));
    self->report = (keyless_bytes){finding, sizeof finding};
    if (team_agree(self->ranks, is_searched) && collect_reports(self)) agree_at_once(self, make_plan(self));
    self->report = (keyless_bytes){0};
}

static bool survey(job *self) {
    keyless_status status = keyless_share_survey(self->share, &self->report, &self->error);
    if (!status && self->ranks->rank == 0)
        status = keyless_assembler_new(&self->options, &self->assembler, &self->error);
    if (!agree_at_once(self, status) || !collect_reports(self)) return false;
    status = make_plan(self);
    uint64_t has_repeat = status && self->plan.size;
    if (!team_agree(self->ranks, has_repeat || (check(self, status) && check_fits(self, self->plan)))) return false;
    combine(&has_repeat, 1, MPI_SUM);
    broadcast(self->ranks, &self->plan, &self->plan_room);
    if (self->ranks->rank > 0) self->bytes_sent += self->plan.size;
    if (has_repeat) explain_repeat(self);
    return !has_repeat;
}

static bool solve(job *self) { return agree_at_once(self, keyless_share_solve(self->share, self->plan, &self->error)); }

static bool assemble(job *self) {
    collection all = {.ranks = self->ranks, .produce = give_piece, .context = self};
    keyless_status status = KEYLESS_OK;
    if (self->assembler) {
        status = keyless_assembler_finish(self->assembler, collect_next, &all, &self->output, &self->error);
    }
    const bool is_built = !all.sender_failed && check(self, status);
    return collection_finish(&all, is_built && histogram_commit(&self->histogram, self->why));
}

static const struct {
    const char *name;
    bool (*run)(job *self);
} STEPS[] = {{"route", route}, {"survey", survey}, {"solve", solve}, {"assemble", assemble}};

enum { STEP_COUNT = sizeof STEPS / sizeof STEPS[0] };

/* `times` holds the start of the job, and the end of each step. */
static void report(job *self, const double *times) {
    uint64_t totals[] = {self->set.excluded_records, self->set.has_other_than_digests, self->bytes_sent,
                         self->set.short_sequences};
    combine(totals, sizeof totals / sizeof totals[0], MPI_SUM);
    renumber_place(self->ranks, &self->set, &self->set.report.first_stray_place);
    if (self->ranks->rank > 0) return;
    self->set.excluded_records = totals[0];
    self->set.has_other_than_digests = totals[1];
    self->set.short_sequences = totals[3];
    report_build(&self->set, &self->options, &self->output, times[STEP_COUNT] - times[0]);
    (void)fprintf(stderr, "%d rank%s, %" PRIu64 " bytes sent", self->ranks->size, plural((uint64_t)self->ranks->size),
                  totals[2]);
    for (size_t i = 0; i < STEP_COUNT; i++)
        (void)fprintf(stderr, ", %s %.3f s", STEPS[i].name, times[i + 1] - times[i]);
    (void)fputc('\n', stderr);
}

bool build_together(team *ranks, arguments given, problem *why) {
    job self = {.ranks = ranks, .why = why, .output.path = given.output};
    double times[STEP_COUNT + 1] = {seconds_now()};
    bool ok = start(&self, &given);
    for (size_t i = 0; ok && i < STEP_COUNT; i++) {
        ok = STEPS[i].run(&self);
        times[i + 1] = seconds_now();
    }
    if (ok && !given.quiet) report(&self, times);
    histogram_close(&self.histogram);
    keyless_assembler_free(self.assembler);
    keyless_share_free(self.share);
    buffer_free(&self.plan_room);
    input_set_free(&self.set);
    return ok;
}
