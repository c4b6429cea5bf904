/* Format `lines`: each line is a key. */
#include "input/lines.h"

#include "input/chunk.h"
#include "support/scan.h"

static bool split_lines(input_chunk *chunk, problem *why) {
    (void)why;
    const keyless_bytes comment = chunk->set->options.comment;
    const bool keep_blank = chunk->set->options.for_queries;
    records found = chunk->records;
    scanner scan = scanner_start(chunk->start, '\n', '\n');
    uint64_t place = chunk->first_place;
    for (const char *start = chunk->start, *end = chunk->end; start < end; place++) {
        const char *line_feed = scanner_next(&scan);
        keyless_bytes line = until_line_end(start, line_feed);
        if (found.spans) found.spans[found.count] = bytes_between(start, line_feed + 1);
        start = line_feed + 1;
        if (is_comment(line, comment)) continue;
        if (__builtin_expect(line.size == 0, 0)) {
            if (!keep_blank) continue;
            line.data = NULL;
        }
        found.keys[found.count] = line;
        found.places[found.count++] = place;
    }
    chunk->records.count = found.count;
    return true;
}

const format FORMAT_LINES = {.name = "lines", .is_text = true, .split = split_lines};
