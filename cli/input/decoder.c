#include "input/decoder.h"

#include <errno.h>

#include "input/sniff.h"
#include "support/interrupt.h"

/* Lines end with a carriage return if this much of the text has one, and no line feed. */
enum { LINE_END_WINDOW = 64 << 10 };

static bool open_converter(iconv_t *converter, const char *encoding) {
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1;
}

/* To iconv, an empty name is the locale's encoding, and one such as "X//IGNORE" asks it to drop bytes. */
bool is_known_encoding(const char *name) {
    iconv_t converter;
    return *name && !strchr(name, '/') && open_converter(&converter, name) && iconv_close(converter) == 0;
}

void decoder_init(decoder *text, const input_set *set, input *source, int cancel) {
    const format *kind = source->format;
    /* A binary record may look like any magic, so there a name with the format's extension rules out compression. */
    bool is_plain = !kind->is_text && has_extension(source->stream.name, kind->extension);
    *text = (decoder){
        .set = set,
        .unpacker = {.stream = &source->stream,
                     .cancel = cancel,
                     .window_bits = set->options.window_bits,
                     .is_plain = is_plain},
        .awaits_head = kind->is_text,
        .drops_marks = kind->is_text,
        .last_byte = -1,
        .has_quotes = source->may_have_quotes,
    };
}

void decoder_free(decoder *text) {
    unpacker_free(&text->unpacker);
    if (text->encoding) (void)iconv_close(text->converter);
    buffer_free(&text->encoded.bytes);
    buffer_free(&text->decoded.bytes);
    *text = (decoder){0};
}

static bool read_encoded(decoder *text, bool *is_at_end, problem *why) {
    const size_t before = queue_size(&text->encoded);
    if (!unpacker_read(&text->unpacker, queue_compact(&text->encoded), why)) return false;
    *is_at_end = queue_size(&text->encoded) == before;
    return true;
}

static bool settle_encoding(decoder *text, problem *why) {
    const input_options *options = &text->set->options;
    for (bool is_at_end = false; !is_at_end && may_become_mark(queue_bytes(&text->encoded), options->key_type);)
        if (!read_encoded(text, &is_at_end, why)) return false;
    const char *encoding = choose_encoding(queue_bytes(&text->encoded), options);
    if (encoding && !open_converter(&text->converter, encoding))
        return fail(why, "%s: cannot convert from %s: %s", text->unpacker.stream->name, encoding, strerror(errno));
    text->encoding = encoding;
    return true;
}

/* Converts whole characters from the queue. At the end, it gives any that the converter has held back. */
static void convert_some(decoder *text, buffer *out, bool is_at_end) {
    char *next = text->encoded.bytes.data + text->encoded.used, *room = buffer_reserve(out, READ_STEP);
    size_t size = queue_size(&text->encoded), left = size, room_left = READ_STEP;
    if (iconv(text->converter, is_at_end ? NULL : &next, &left, &room, &room_left) == (size_t)-1 && errno == EILSEQ)
        text->fault = TEXT_IS_INVALID;
    if (is_at_end && left > 0) text->fault = TEXT_IS_CUT;
    text->encoded.used += size - left;
    text->bytes_in += size - left;
    text->bytes_out += READ_STEP - room_left;
    out->size += READ_STEP - room_left;
}

/* Reads as unpacker_read does, and converts the bytes to UTF-8. */
static bool read_converted(decoder *text, buffer *out, problem *why) {
    if (!text->encoding) {
        if (queue_size(&text->encoded) == 0) return unpacker_read(&text->unpacker, out, why);
        queue_move(&text->encoded, out, READ_STEP);
        return true;
    }
    const size_t before = out->size;
    for (bool is_at_end = false; !text->fault;) {
        if (is_at_end || queue_size(&text->encoded)) convert_some(text, out, is_at_end);
        if (is_at_end || out->size > before || text->fault) break;
        if (!read_encoded(text, &is_at_end, why)) return false;
    }
    return true;
}

static const char UTF8_MARK[] = "\xef\xbb\xbf";
enum { MARK_SIZE = sizeof UTF8_MARK - 1 };

/* Drops the marks from `start` on, and holds back the beginning of one at the end. */
static void drop_marks(decoder *text, buffer *bytes, size_t start) {
    char *const first = bytes->data + start, *const end = bytes->data + bytes->size;
    char *out = first, *kept = first; /* the bytes from `kept` on have yet to move to `out` */
    for (char *mark = first; (mark = memchr(mark, UTF8_MARK[0], (size_t)(end - mark))); mark++) {
        const int before = mark > kept   ? (unsigned char)mark[-1]
                           : out > first ? (unsigned char)out[-1]
                                         : text->last_byte;
        const size_t size = end - mark < MARK_SIZE ? (size_t)(end - mark) : MARK_SIZE;
        if ((before != -1 && before != '\n' && before != '\r') || memcmp(mark, UTF8_MARK, size) != 0) continue;
        if (before != -1 && has_version_1_keys(&text->set->options)) continue;
        out = (char *)memmove(out, kept, (size_t)(mark - kept)) + (mark - kept);
        kept = mark + size;
        text->held_mark = size % MARK_SIZE;
    }
    if (out != kept) memmove(out, kept, (size_t)(end - kept));
    bytes->size -= (size_t)(kept - out);
    if (bytes->size > start) text->last_byte = (unsigned char)bytes->data[bytes->size - 1];
}

/* Reads as read_converted does, and drops the byte-order marks. */
static bool read_unmarked(decoder *text, buffer *out, problem *why) {
    if (!text->drops_marks) return read_converted(text, out, why);
    const size_t before = out->size;
    while (out->size == before) {
        buffer_append(out, UTF8_MARK, text->held_mark);
        text->held_mark = 0;
        const size_t held = out->size;
        if (!read_converted(text, out, why)) return false;
        if (out->size == held) break;
        drop_marks(text, out, before);
    }
    return true;
}

/* Turns the carriage returns from `start` on into line feeds. A line feed among them is a fault, and ends the bytes.
 * In quotes, though, a line feed or a CRLF stays. */
static void change_line_ends(decoder *text, buffer *bytes, size_t start) {
    for (size_t i = start; i < bytes->size; i++) {
        char *next = bytes->data + i;
        const bool is_quoted = text->has_quotes && quotes_pass(&text->quotes, *next);
        if (*next == '\n' && !is_quoted) {
            text->fault = TEXT_MIXES_LINE_ENDS;
            bytes->size = i;
        } else if (*next == '\r' && is_quoted && i + 1 == bytes->size) {
            text->holds_return = true;
            bytes->size = i;
        } else if (*next == '\r' && !(is_quoted && next[1] == '\n')) {
            *next = '\n';
        }
    }
}

/* The delimiter is not decided yet, so it is known only if it is given or declared. */
static quote_tracker start_quotes(const decoder *text, const char *head, size_t size) {
    const input_options *options = &text->set->options;
    size_t line = 0;
    while (line < size && head[line] != '\r' && head[line] != '\n') line++;
    const char declared = declared_delimiter((keyless_bytes){head, line});
    return quotes_start(options->comment, options->delimiter ? options->delimiter : declared, '\r');
}

/* The line ends outside quotes. */
typedef struct line_ends {
    size_t feeds, returns, lone_returns;
} line_ends;

static line_ends count_line_ends(const decoder *text, const char *head, size_t size) {
    line_ends count = {0};
    quote_tracker quotes = start_quotes(text, head, size);
    for (size_t i = 0; i < size; i++) {
        if (text->has_quotes && quotes_pass(&quotes, head[i])) continue;
        count.feeds += head[i] == '\n';
        count.returns += head[i] == '\r';
        count.lone_returns += head[i] == '\r' && i + 1 < size && head[i + 1] != '\n' && head[i + 1] != '\r';
    }
    return count;
}

static bool read_head(decoder *text, problem *why) {
    text->awaits_head = false;
    if (!settle_encoding(text, why)) return false;
    buffer *head = &text->decoded.bytes;
    line_ends count = {0};
    for (bool is_last = false; !is_last && count.feeds == 0;) {
        const size_t before = head->size;
        if (!read_unmarked(text, head, why)) return false;
        if (head->size == 0) return true;
        const size_t window = head->size < LINE_END_WINDOW ? head->size : LINE_END_WINDOW;
        is_last = head->size == before || window == LINE_END_WINDOW;
        if (is_last || memchr(head->data + before, '\n', window - before))
            count = count_line_ends(text, head->data, window);
    }
    /* A stray line feed among returns is reported. Taking it for the line end would join the lines before it. */
    text->ends_lines_with_return = count.feeds ? count.lone_returns > count.feeds : count.returns > 0;
    text->quotes = start_quotes(text, head->data, head->size);
    if (text->ends_lines_with_return) change_line_ends(text, head, 0);
    return true;
}

/* This may give more than READ_STEP, by the bytes that were held back. */
static bool read_decoded(decoder *text, buffer *out, problem *why) {
    if (!text->ends_lines_with_return) return text->fault || read_unmarked(text, out, why);
    const size_t before = out->size;
    while (out->size == before && !text->fault) {
        if (text->holds_return) buffer_push(out, '\r');
        text->holds_return = false;
        const size_t held = out->size;
        if (!read_unmarked(text, out, why)) return false;
        if (out->size == held) break;
        change_line_ends(text, out, before);
    }
    return true;
}

static bool check_end(const decoder *text, uint64_t place, problem *why) {
    if (text->fault == TEXT_MIXES_LINE_ENDS)
        return fail_at(why, text->set, place,
                       "has a line feed, but the lines before end with a carriage return alone; if both end lines, "
                       "convert it with `tr '\\r' '\\n'`");
    if (text->unpacker.fault[0]) return fail_at(why, text->set, place, "%s", text->unpacker.fault);
    if (text->fault == TEXT_IS_CUT)
        return fail_at(why, text->set, place,
                       "the input ends inside a character; it is cut short, or not in %s (see --encoding)",
                       text->encoding);
    return !text->fault ||
           fail_at(why, text->set, place, "the text is not valid %s; fix the line, or give another --encoding",
                   text->encoding);
}

bool decoder_read(decoder *text, buffer *out, size_t most, uint64_t place, problem *why) {
    /* The stream checks this too, but one read of it may unpack to gigabytes. */
    if (was_interrupted()) return fail(why, "interrupted");
    if (text->awaits_head && !read_head(text, why)) return false;
    const size_t before = out->size;
    const bool may_give_too_much = most < READ_STEP || text->ends_lines_with_return || text->held_mark;
    if (queue_size(&text->decoded) == 0 &&
        !read_decoded(text, may_give_too_much ? queue_compact(&text->decoded) : out, why))
        return false;
    queue_move(&text->decoded, out, most);
    return out->size > before || check_end(text, place, why);
}

static double ratio(uint64_t in, uint64_t out) { return out ? (double)in / (double)out : 1; }

double decoder_stored_size(const decoder *text, size_t size) {
    return (double)size * ratio(text->bytes_in, text->bytes_out) *
           ratio(text->unpacker.bytes_in, text->unpacker.bytes_out);
}
