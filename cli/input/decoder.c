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
    buffer *encoded = intake_compact(&text->encoded);
    size_t before = encoded->size;
    if (!unpacker_read(&text->unpacker, encoded, why)) return false;
    *is_at_end = encoded->size == before;
    return true;
}

static bool settle_encoding(decoder *text, problem *why) {
    const input_options *options = &text->set->options;
    for (bool is_at_end = false; !is_at_end && may_become_mark(intake_rest(&text->encoded), options->key_type);)
        if (!read_encoded(text, &is_at_end, why)) return false;
    const char *encoding = choose_encoding(intake_rest(&text->encoded), options);
    if (encoding && !open_converter(&text->converter, encoding))
        return fail(why, "%s: cannot convert from %s: %s", text->unpacker.stream->name, encoding, strerror(errno));
    text->encoding = encoding;
    return true;
}

/* Converts whole characters from the intake. At the end, it gives any that the converter has held back. */
static void convert_some(decoder *text, buffer *out, bool is_at_end) {
    char *next = text->encoded.bytes.data + text->encoded.used, *room = buffer_reserve(out, READ_STEP);
    size_t size = intake_size(&text->encoded), left = size, room_left = READ_STEP;
    if (iconv(text->converter, is_at_end ? NULL : &next, &left, &room, &room_left) == (size_t)-1 && errno == EILSEQ)
        text->fault = TEXT_IS_INVALID;
    if (is_at_end && left > 0) text->fault = TEXT_IS_CUT;
    text->encoded.used += size - left;
    text->bytes_in += size - left;
    text->bytes_out += READ_STEP - room_left;
    out->size += READ_STEP - room_left;
}

/* As unpacker_read, in UTF-8. */
static bool read_converted(decoder *text, buffer *out, problem *why) {
    if (!text->encoding) {
        if (intake_size(&text->encoded) == 0) return unpacker_read(&text->unpacker, out, why);
        intake_give(&text->encoded, out, READ_STEP);
        return true;
    }
    const size_t before = out->size;
    for (bool is_at_end = false; !text->fault;) {
        if (is_at_end || intake_size(&text->encoded)) convert_some(text, out, is_at_end);
        if (is_at_end || out->size > before || text->fault) break;
        if (!read_encoded(text, &is_at_end, why)) return false;
    }
    return true;
}

/* Turns the carriage returns from `start` on into line feeds. A line feed among them is a fault, and ends the bytes. */
static void change_line_ends(decoder *text, buffer *bytes, size_t start) {
    if (!text->ends_lines_with_return || start == bytes->size) return;
    char *line_feed = memchr(bytes->data + start, '\n', bytes->size - start);
    if (line_feed) {
        text->fault = TEXT_MIXES_LINE_ENDS;
        bytes->size = (size_t)(line_feed - bytes->data);
    }
    for (char *next = bytes->data + start, *end = bytes->data + bytes->size; next < end; next++)
        *next = *next == '\r' ? (char)'\n' : *next;
}

/* If so, a stray line feed is reported. Taking it for the line end would join all the lines before it into one key. */
static bool mostly_ends_with_returns(const char *text, size_t size) {
    size_t returns = 0, feeds = 0;
    for (size_t i = 0; i < size; i++) {
        feeds += text[i] == '\n';
        returns += text[i] == '\r' && i + 1 < size && text[i + 1] != '\n' && text[i + 1] != '\r';
    }
    return feeds ? returns > feeds : memchr(text, '\r', size) != NULL;
}

static bool read_head(decoder *text, problem *why) {
    text->awaits_head = false;
    if (!settle_encoding(text, why)) return false;
    buffer *head = &text->decoded.bytes;
    size_t before, window;
    do {
        before = head->size;
        if (!read_converted(text, head, why)) return false;
        window = head->size < LINE_END_WINDOW ? head->size : LINE_END_WINDOW;
        if (window == 0) return true;
    } while (head->size > before && window < LINE_END_WINDOW && !memchr(head->data + before, '\n', window - before));
    text->ends_lines_with_return = mostly_ends_with_returns(head->data, window);
    change_line_ends(text, head, 0);
    return true;
}

static bool read_decoded(decoder *text, buffer *out, problem *why) {
    size_t before = out->size;
    if (!text->fault && !read_converted(text, out, why)) return false;
    change_line_ends(text, out, before);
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
    if (intake_size(&text->decoded) == 0 &&
        !read_decoded(text, most < READ_STEP ? intake_compact(&text->decoded) : out, why))
        return false;
    intake_give(&text->decoded, out, most);
    return out->size > before || check_end(text, place, why);
}

static double ratio(uint64_t in, uint64_t out) { return out ? (double)in / (double)out : 1; }

double decoder_stored_size(const decoder *text, size_t size) {
    return (double)size * ratio(text->bytes_in, text->bytes_out) *
           ratio(text->unpacker.bytes_in, text->unpacker.bytes_out);
}
