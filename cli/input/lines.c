/* Format `lines`: each line is a key. */
#include "input/lines.h"

#include "input/chunk.h"
#include "support/scan.h"

static bool split_lines(chunk *piece, problem *why) {
    (void)why;
    const keyless_bytes comment = piece->set->options.comment;
    const bool keep_blank = piece->set->options.for_queries;
    records found = piece->records;
    scanner scan = scanner_start(piece->start, '\n', '\n');
    uint64_t place = piece->first_place;
    for (const char *start = piece->start, *end = piece->end; start < end; place++) {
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
    piece->records.count = found.count;
    return true;
}

const format FORMAT_LINES = {.name = "lines", .is_text = true, .split = split_lines};
