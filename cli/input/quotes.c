#include "input/quotes.h"

#include "input/heading.h"
#include "input/sniff.h"
#include "support/bytes.h"

quote_tracker quotes_start(const input_options *options, keyless_bytes head) {
    const size_t mark = byte_order_mark_size(head);
    const char *start = (const char *)head.data + mark, *end = start;
    while (end < start + head.size - mark && *end != '\r' && *end != '\n') end++;
    return (quote_tracker){
        .comment = options->comment,
        .delimiter = options->delimiter ? options->delimiter : declared_delimiter(bytes_between(start, end)),
        .mark_left = mark,
        .may_open = true,
    };
}

bool quotes_pass(quote_tracker *tracker, char byte) {
    if (tracker->mark_left > 0) {
        tracker->mark_left--;
        return false;
    }
    const keyless_bytes comment = tracker->comment;
    if (tracker->column == tracker->prefix && tracker->column < comment.size)
        tracker->prefix += byte == ((const char *)comment.data)[tracker->column];
    tracker->column++;
    if (comment.size > 0 && tracker->prefix == comment.size) tracker->is_quoted = tracker->may_open = false;

    if (tracker->is_quoted) {
        tracker->is_quoted = byte != '"';
        tracker->may_open = true; /* a doubled quote closes and opens again */
    } else if (byte == '\r' || byte == '\n') {
        tracker->column = tracker->prefix = 0;
        tracker->may_open = true;
    } else {
        tracker->is_quoted = byte == '"' && tracker->may_open;
        tracker->may_open = is_delimiter(byte, tracker->delimiter);
    }
    return tracker->is_quoted;
}
