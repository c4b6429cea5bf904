#include "cut.h"

#include "input/chunker.h"
#include "support/scan.h"

/* Reads past the heading, and gives the bytes that this took. It gives 0 for a file that needs decoding or has ended,
 * and leaves a fault for the rank that reads the start of the file. */
static uint64_t pass_heading(input_set *set, size_t number) {
    input *source = &set->inputs[number];
    if (source->format->has_quotes || holds_sequences(source)) return 0;
    input_set alone = {set->options, set->inputs, set->count, .part = {.from.input = number, .to.input = number + 1}};
    chunker cutter = chunker_start(&alone, false, -1);
    chunk piece = {0};
    problem ignored;
    bool is_read;
    do {
        is_read = chunker_next(&cutter, &piece, &ignored) == CHUNK_READY && cutter.is_reading;
    } while (is_read && cutter.heading.is_pending);
    const decoder *text = &cutter.decoder;
    const bool is_plain = is_read && text->unpacker.is_plain && !text->encoding && !text->ends_lines_with_return;
    chunker_free(&cutter);
    chunk_free(&piece);
    return is_plain ? UINT64_MAX - source->stream.left : 0;
}

/* Passes the bytes from `begin` up to `end` to `visit`, a block at a time, while it returns true. */
static bool scan(stream *bytes, uint64_t begin, uint64_t end, bool (*visit)(const buffer *block, uint64_t *result),
                 uint64_t *result, problem *why) {
    buffer block = {0};
    bool ok = stream_start(bytes, false, why) && stream_narrow(bytes, begin, end, why);
    while (ok && (ok = stream_read(bytes, &block, READ_STEP, -1, why)) && block.size && visit(&block, result))
        block.size = 0;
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

/* Binary records have one size, so their format needs no bytes to cut them. */
static uint64_t cut_binary(const input_set *set, const input *source, uint64_t size, uint64_t *count) {
    return source->format->cut(&set->options, (keyless_bytes){NULL, size}, count).size;
}

bool find_cut(input_set *set, input_point *point, problem *why) {
    if (point->offset == 0) return true;
    input *source = &set->inputs[point->input];
    const uint64_t size = (uint64_t)source->stream.status.st_size, body = pass_heading(set, point->input);
    uint64_t offset = point->offset > body ? point->offset : body;
    if (!body)
        offset = offset > size / 2 ? size : 0;
    else if (!source->format->is_text)
        offset = cut_binary(set, source, offset, &(uint64_t){0});
    else if (!scan(&source->stream, offset, UINT64_MAX, pass_line, &offset, why))
        return false;
    *point = offset < size ? (input_point){point->input, offset} : (input_point){point->input + 1, 0};
    return true;
}

bool count_lines(input_set *set, size_t number, uint64_t begin, uint64_t end, uint64_t *lines, problem *why) {
    input *source = &set->inputs[number];
    *lines = 0;
    if (source->format->is_text) return scan(&source->stream, begin, end, add_lines, lines, why);
    cut_binary(set, source, end - begin, lines);
    return true;
}
