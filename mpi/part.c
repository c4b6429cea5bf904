#include "part.h"

#include <stdlib.h>

#include "input/chunker.h"
#include "input/reader.h"
#include "support/scan.h"

static uint64_t size_of(const input_set *set, size_t number) {
    return (uint64_t)set->inputs[number].stream.status.st_size;
}

/* Reads until the layout is decided, and gives the bytes that this took. It gives 0 for a file that has quotes, needs
 * decoding or has ended, and leaves a fault for the rank that reads the start of the file. */
static uint64_t pass_head(input_set *set, size_t number) {
    input *source = &set->inputs[number];
    if (holds_sequences(source)) return 0;
    input_set alone = *set;
    alone.part = (input_part){.from.input = number, .to.input = number + 1};
    chunker self = chunker_start(&alone, false, -1);
    input_chunk chunk = {0};
    problem ignored;
    bool is_read;
    do {
        is_read = chunker_next(&self, &chunk, &ignored) == CHUNK_READY && self.is_reading;
    } while (is_read && !self.has_layout);
    const decoder *text = &self.decoder;
    const bool is_plain = text->unpacker.is_plain && !text->encoding && !text->ends_lines_with_return;
    const bool may_be_cut = is_read && is_plain && !source->format->has_quotes;
    chunker_free(&self);
    chunk_free(&chunk);
    return may_be_cut ? UINT64_MAX - source->stream.left : 0;
}

/* Passes the bytes from `begin` up to `end` to `take`, a block at a time, while it returns true. */
static bool for_each_block(stream *bytes, uint64_t begin, uint64_t end,
                           bool (*take)(const buffer *block, uint64_t *result), uint64_t *result, problem *why) {
    buffer block = {0};
    bool ok = stream_start(bytes, false, why) && stream_narrow(bytes, begin, end, why);
    for (bool wants_more = ok; wants_more; block.size = 0) {
        ok = stream_read(bytes, &block, READ_STEP, -1, why);
        wants_more = ok && block.size && take(&block, result);
    }
    stream_stop(bytes);
    buffer_free(&block);
    return ok;
}

static bool pass_line(const buffer *block, uint64_t *offset) {
    const char *line_feed = memchr(block->data, '\n', block->size);
    *offset += line_feed ? (size_t)(line_feed + 1 - block->data) : block->size;
    return !line_feed;
}

static bool add_lines(const buffer *block, uint64_t *lines) {
    *lines += count_byte(block->data, block->size, '\n');
    return true;
}

/* Moves the point to the start of a record nearby, past any header, which it applies to the input's columns. In a file
 * that must be read from its start, the point goes to the nearer end. The order of points is kept. */
static bool find_cut(input_set *set, input_point *point, problem *why) {
    if (point->offset == 0) return true;
    input *source = &set->inputs[point->input];
    const uint64_t size = size_of(set, point->input), body = pass_head(set, point->input);
    uint64_t offset = point->offset > body ? point->offset : body;
    if (!body)
        offset = offset > size / 2 ? size : 0;
    else if (!source->format->is_text)
        offset -= offset % binary_record_size(&set->options);
    else if (!for_each_block(&source->stream, offset, UINT64_MAX, pass_line, &offset, why))
        return false;
    *point = offset < size ? (input_point){point->input, offset} : (input_point){point->input + 1, 0};
    return true;
}

/* Counts the lines, or binary records, between two cuts of an input. */
static bool count_lines(input_set *set, size_t number, uint64_t begin, uint64_t end, uint64_t *lines, problem *why) {
    input *source = &set->inputs[number];
    *lines = 0;
    if (source->format->is_text) return for_each_block(&source->stream, begin, end, add_lines, lines, why);
    *lines = (end - begin) / binary_record_size(&set->options);
    return true;
}

static uint64_t stir(uint64_t digest, uint64_t number) { return (digest ^ digest >> 32) * 0x9e3779b97f4a7c15 + number; }

static uint64_t digest_cut(uint64_t sizes, int rank, input_point cut) {
    return stir(stir(stir(stir(sizes, cut.input), cut.offset), (uint64_t)rank), 0);
}

/* Ranks that saw different files would cut them in different places, and lose records. The ranks on both sides of a
 * cut compute a digest of it and of all sizes, and the two cancel out. */
static bool parts_meet(const team *ranks, const input_set *set) {
    const input_point from = set->part.from, to = set->part.to;
    uint64_t sizes = set->count, sum = 0;
    for (size_t i = 0; i < set->count; i++) sizes = stir(sizes, size_of(set, i));
    if (ranks->rank > 0) sum -= digest_cut(sizes, ranks->rank, from);
    if (ranks->rank + 1 < ranks->size) sum += digest_cut(sizes, ranks->rank + 1, to);
    combine(&sum, 1, MPI_SUM);
    return sum == 0;
}

static input_point start_of_part(const input_set *set, int rank, int ranks) {
    if (rank == ranks) return (input_point){set->count, 0};
    input_point point = {0, (uint64_t)((unsigned __int128)input_set_size(set) * (unsigned)rank / (unsigned)ranks)};
    while (point.offset > 0 && point.offset >= size_of(set, point.input)) point.offset -= size_of(set, point.input++);
    return point;
}

bool take_part(team *ranks, input_set *set, problem *why) {
    input_point from = start_of_part(set, ranks->rank, ranks->size);
    input_point to = start_of_part(set, ranks->rank + 1, ranks->size);
    if (!team_agree(ranks, find_cut(set, &from, why) && find_cut(set, &to, why))) return false;
    set->part = (input_part){from, to, .lines_before = from.offset};
    return team_agree(ranks, parts_meet(ranks, set) ||
                                 fail(why, "the ranks see different inputs; all must read the same, complete files"));
}

/* Returns the sum of `count` over the earlier ranks that put it in the group `wanted`. */
static uint64_t sum_before(const team *ranks, uint64_t count, uint64_t group, uint64_t wanted) {
    uint64_t (*all)[2] = allocate((size_t)ranks->size, sizeof *all), sum = 0;
    all[ranks->rank][0] = group;
    all[ranks->rank][1] = count;
    combine(*all, 2 * ranks->size, MPI_SUM);
    for (int i = 0; i < ranks->rank; i++) sum += all[i][0] == wanted ? all[i][1] : 0;
    free(all);
    return sum;
}

bool number_lines(const team *ranks, input_set *set, problem *why) {
    const input_point from = set->part.from, to = set->part.to;
    uint64_t lines = 0;
    const bool ok =
        !to.offset || count_lines(set, to.input, from.input == to.input ? from.offset : 0, to.offset, &lines, why);
    set->part.lines_before = sum_before(ranks, lines, to.input, from.input);
    return ok;
}

void renumber_place(const team *ranks, input_set *set, uint64_t *place) {
    if (ranks->rank > 0) *place = 0;
    combine(place, 1, MPI_SUM);
    if (*place == 0) return;
    const input_point from = set->part.from, to = set->part.to;
    const uint64_t line = place_line(*place), counted_from = set->part.lines_before;
    const bool is_own = from.offset > 0 && place_input(*place) == from.input && line > counted_from &&
                        (to.input != from.input || line <= to.offset);
    problem ignored; /* the inputs have just been read, and the table is whole */
    (void)number_lines(ranks, set, &ignored);
    uint64_t excess = is_own ? counted_from - set->part.lines_before : 0;
    combine(&excess, 1, MPI_SUM);
    *place -= excess;
}

static bool add_rows(void *context, task *work, problem *why) {
    (void)why;
    *(_Atomic uint64_t *)context += count_ended_records(&work->chunk) + work->chunk.skipped;
    return true;
}

bool number_records(const team *ranks, input_set *set, problem *why) {
    const bool offsets_fit_places = place_input(input_set_size(set) + 1) == 0;
    bool ok = offsets_fit_places || number_lines(ranks, set, why);
    if (!set->options.row_numbers && set->options.sequence_value != SEQUENCE_RECORD) return ok;
    _Atomic uint64_t rows = 0;
    if (ranks->rank + 1 < ranks->size) ok &= read_records(set, &(consumer){.consume = add_rows, .context = &rows}, why);
    set->part.rows_before = sum_before(ranks, rows, 0, 0);
    return ok;
}
