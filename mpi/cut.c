#include "cut.h"

#include "input/chunker.h"
#include "input/u64le.h"
#include "support/scan.h"

/* Reads until the layout is decided, and gives the bytes that this took. It gives 0 for a file that has quotes, needs
 * decoding or has ended, and leaves a fault for the rank that reads the start of the file. */
static uint64_t pass_head(input_set *set, size_t number) {
    input *source = &set->inputs[number];
    if (holds_sequences(source)) return 0;
    input_set alone = {set->options, set->inputs, set->count, .part = {.from.input = number, .to.input = number + 1}};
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

bool find_cut(input_set *set, input_point *point, problem *why) {
    if (point->offset == 0) return true;
    input *source = &set->inputs[point->input];
    const uint64_t size = (uint64_t)source->stream.status.st_size, body = pass_head(set, point->input);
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

bool count_lines(input_set *set, size_t number, uint64_t begin, uint64_t end, uint64_t *lines, problem *why) {
    input *source = &set->inputs[number];
    *lines = 0;
    if (source->format->is_text) return for_each_block(&source->stream, begin, end, add_lines, lines, why);
    *lines = (end - begin) / binary_record_size(&set->options);
    return true;
}
