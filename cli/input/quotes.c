#include "input/quotes.h"

#include "support/scan.h"

char declared_delimiter(keyless_bytes line) {
    const char *text = line.data;
    if (line.size == strlen("sep=C") && starts_with(line, bytes_of("sep="))) return text[4];
    if (line.size == strlen("\"sep=C\"") && starts_with(line, bytes_of("\"sep=")) && text[6] == '"') return text[5];
    return 0;
}

static inline bool is_delimiter(char byte, char delimiter) {
    return __builtin_expect(delimiter != 0, 1) ? byte == delimiter : byte && strchr(USUAL_DELIMITERS, byte);
}

static inline bool may_become_comment(const quote_tracker *tracker) { return tracker->matched < tracker->comment.size; }

static inline void pass_byte(quote_tracker *tracker, char byte) {
    if (may_become_comment(tracker)) {
        const bool matches = byte == ((const char *)tracker->comment.data)[tracker->matched];
        tracker->matched = matches ? tracker->matched + 1 : SIZE_MAX;
    }
    if (tracker->comment.size > 0 && tracker->matched == tracker->comment.size)
        tracker->is_quoted = tracker->may_open = false;

    if (tracker->is_quoted) {
        tracker->is_quoted = byte != '"';
        tracker->may_open = true; /* a doubled quote closes and opens again */
    } else if (byte == '\n' || byte == tracker->line_end) {
        tracker->matched = 0;
        tracker->may_open = true;
    } else {
        tracker->is_quoted = byte == '"' && tracker->may_open;
        tracker->may_open = is_delimiter(byte, tracker->delimiter);
    }
}

bool quotes_pass(quote_tracker *tracker, char byte) {
    pass_byte(tracker, byte);
    return tracker->is_quoted;
}

/* Passes bytes that are neither quotes nor line feeds. Only the last matters, and those that may start a comment. */
static inline void pass_plain(quote_tracker *tracker, const char *start, const char *end) {
    while (start < end && may_become_comment(tracker)) pass_byte(tracker, *start++);
    if (start < end) tracker->may_open = is_delimiter(end[-1], tracker->delimiter);
}

/* Returns the scanner's next occurrence, or `end` if that comes first. */
static inline const char *next_before(scanner *scan, const char *end) {
    while (scan->pending == 0) {
        scan->block += SCAN_BLOCK;
        if (scan->block >= end) return end;
        scan->pending = scanner_match(scan);
    }
    return scanner_next(scan);
}

/* Does the work of quotes_pass_all. It stops only at quotes and line feeds. */
__attribute__((always_inline)) static inline const char *pass_marks(quote_tracker *tracker, bool has_comments,
                                                                    const char *start, const char *end) {
    quote_tracker state = *tracker; /* a copy, which can stay in registers */
    if (!has_comments) state.comment.size = 0;
    const char *record = NULL;
    scanner scan = scanner_start(start, '\n', '"');
    for (const char *mark; (mark = next_before(&scan, end)) < end; start = mark + 1) {
        if (*mark == '\n') {
            if (has_comments) pass_plain(&state, start, mark);
            pass_byte(&state, '\n');
            if (!state.is_quoted) record = mark + 1;
        } else {
            if (has_comments || !state.is_quoted) pass_plain(&state, start, mark);
            pass_byte(&state, '"');
        }
    }
    pass_plain(&state, start, end);
    *tracker = state;
    return record;
}

/* This runs on one thread at a time, so where there are no quotes it goes straight to the last line. */
const char *quotes_pass_all(quote_tracker *tracker, const char *start, const char *end) {
    if (!tracker->is_quoted && !memchr(start, '"', (size_t)(end - start))) {
        const char *last = find_last_byte(start, '\n', (size_t)(end - start));
        if (last) start = last;
    }
    return tracker->comment.size ? pass_marks(tracker, true, start, end) : pass_marks(tracker, false, start, end);
}

const char *unquote(const char *opening, const char *end, char **spare, keyless_bytes *content) {
    const char *from = opening + 1, *mark;
    char *out = *spare;
    while ((mark = memchr(from, '"', (size_t)(end - from))) && mark[1] == '"') {
        out = copy_bytes(out, from, (size_t)(mark + 1 - from));
        from = mark + 2;
    }
    if (!mark) return NULL;
    *content = bytes_between(from, mark);
    if (out == *spare) return mark;
    *content = bytes_between(*spare, copy_bytes(out, from, content->size));
    *spare += content->size;
    return mark;
}
