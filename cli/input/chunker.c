#include "input/chunker.h"

#include "input/format.h"
#include "input/layout.h"
#include "input/sniff.h"

static const char CLOSE_THE_QUOTE[] = "close it, or use --format tsv and --delimiter if quotes are ordinary characters";

/* The search for the end of a chunk. It goes on where it stopped, so a long record takes linear time. */
typedef struct cut {
    bool has_quotes;
    quote_tracker quotes;
    size_t scanned; /* offsets in the chunk's bytes */
    size_t whole;   /* the end of the last whole record */
} cut;

static cut start_cut(const chunk *piece, bool has_quotes, char delimiter, size_t offset) {
    return (cut){has_quotes, quotes_start(piece->set->options.comment, delimiter, '\n'), offset, offset};
}

/* Scans up to CHUNK_SIZE more of the bytes. */
static void advance_cut(cut *search, const chunk *piece) {
    const size_t left = piece->bytes.size - search->scanned, size = left < CHUNK_SIZE ? left : CHUNK_SIZE;
    const char *start = piece->bytes.data + search->scanned;
    search->scanned += size;
    if (!piece->format->is_text) {
        search->whole = search->scanned - search->scanned % binary_record_size(&piece->set->options);
    } else if (search->has_quotes) {
        const char *end = quotes_pass_all(&search->quotes, start, start + size);
        if (end) search->whole = (size_t)(end - piece->bytes.data);
    } else {
        const char *line_feed = find_last_byte(start, '\n', size);
        if (line_feed) search->whole = (size_t)(line_feed + 1 - piece->bytes.data);
    }
}

/* A scanner reads a little way past the end. */
static void pad(buffer *bytes) { memset(buffer_reserve(bytes, SCAN_BLOCK), 0, SCAN_BLOCK); }

static bool may_grow(const chunker *cutter, const chunk *piece) {
    return !cutter->is_at_end && piece->bytes.size < piece->set->options.longest_record;
}

static bool read_more(chunker *cutter, chunk *piece, problem *why) {
    buffer *bytes = &piece->bytes;
    const size_t before = bytes->size, room = piece->set->options.longest_record - before;
    const size_t most = room < CHUNK_SIZE ? room : CHUNK_SIZE;
    buffer_reserve(bytes, most + 1 + SCAN_BLOCK);
    const bool is_read = decoder_read(&cutter->decoder, bytes, most, piece->first_place, why);
    cutter->is_at_end = is_read && bytes->size == before;
    if (cutter->is_at_end && piece->format->is_text && before > 0 && bytes->data[before - 1] != '\n')
        buffer_push(bytes, '\n');
    pad(bytes);
    return is_read;
}

/* Reads until another record is whole, or until no more can be read. */
static bool fill(chunker *cutter, chunk *piece, cut *search, problem *why) {
    const size_t before = search->whole;
    while (search->whole == before) {
        if (search->scanned < piece->bytes.size)
            advance_cut(search, piece);
        else if (!may_grow(cutter, piece))
            break;
        else if (!read_more(cutter, piece, why))
            return false;
    }
    return true;
}

/* For bytes that hold no whole record although no more can be read. */
static bool refuse_unfinished(const chunker *cutter, const chunk *piece, problem *why) {
    const bool has_quotes = piece->format->has_quotes;
    if (!cutter->is_at_end && has_quotes && memchr(piece->bytes.data, '\n', piece->bytes.size))
        return fail_at(why, piece->set, piece->first_place,
                       "a quote in this record is not closed within %zu KiB, %s; %s", piece->bytes.size >> 10,
                       piece->bytes.size < LONGEST_RECORD ? "all that this --memory allows" : "the limit for a record",
                       CLOSE_THE_QUOTE);
    if (!cutter->is_at_end && piece->bytes.size < LONGEST_RECORD)
        return fail_at(why, piece->set, piece->first_place,
                       "the line is longer than the %zu KiB that this much memory allows; raise --memory, or check "
                       "that the input is text with one record on each line",
                       piece->bytes.size >> 10);
    if (!cutter->is_at_end)
        return fail_at(why, piece->set, piece->first_place,
                       "the line is longer than the limit of %d MiB; check that the input is text with one record on "
                       "each line, or give --format",
                       LONGEST_RECORD_MIB);
    if (has_quotes)
        return fail_at(why, piece->set, piece->first_place, "a quote in this record is never closed; %s",
                       CLOSE_THE_QUOTE);
    return fail_at(why, piece->set, piece->first_place,
                   "the input ends %zu byte%s into this record; it is cut short, or not in format %s",
                   piece->bytes.size, plural(piece->bytes.size), piece->format->name);
}

static bool check_start(chunker *cutter, const chunk *piece, problem *why) {
    if (!cutter->is_at_start) return true;
    cutter->is_at_start = false;
    const keyless_bytes bytes = {piece->bytes.data, piece->bytes.size};
    return check_first_bytes(&piece->set->options, piece->source, bytes, why);
}

static void copy_layout(chunk *piece) {
    piece->format = piece->source->format;
    piece->delimiter = piece->source->delimiter;
    piece->columns = piece->source->columns;
}

/* Moves the start of the chunk forward to another line. */
static void skip_to(chunk *piece, const char *next) {
    piece->first_place += count_byte(piece->start, (size_t)(next - piece->start), '\n');
    piece->start = next;
}

static void adopt_layout(chunker *cutter, chunk *piece, const layout *found) {
    input *source = piece->source;
    source->format = found->format;
    source->delimiter = found->delimiter;
    source->columns = found->columns;
    copy_layout(piece);
    cutter->has_layout = true;
    cutter->keeps_head = found->is_provisional;
    cutter->head.size = 0;
    cutter->head_place = piece->first_place;
    if (!found->header.size) return;

    skip_to(piece, found->header.data);
    if (found->titles > 0 && !source->has_told_of_titles && !piece->set->options.quiet)
        complain("%s: note: this is the header; skipped %zu row%s above it",
                 name_place(piece->set, piece->first_place).text, found->titles, plural(found->titles));
    source->has_told_of_titles = true;
    if (piece->set->options.for_copying) piece->header = found->header;
    skip_to(piece, piece->start + found->header.size);
}

static void end_preamble(chunk *piece, const char *end, bool is_answered) {
    piece->end = end;
    piece->format = &FORMAT_LINES;
    piece->delimiter = 0;
    if (!is_answered) skip_to(piece, end);
}

/* Makes a chunk of the blank lines and comments at the start, or of a `sep=` line, so that they need not be kept until
 * the layout is decided. False if there are none. */
static bool take_preamble(chunker *cutter, chunk *piece, const head *text) {
    const input_options *options = &piece->set->options;
    const char declared = find_declared_delimiter(text);
    const char *end = declared ? find_line_feed(text->start) + 1 : skip_preamble(text);
    if (end == text->start) return false;
    if (declared) cutter->declared_delimiter = declared;
    end_preamble(piece, end, !declared && !options->header && options->for_queries);
    return true;
}

static head describe_head(const chunker *cutter, const chunk *piece, const buffer *bytes, uint64_t place) {
    const char *line_feed = find_last_byte(bytes->data, '\n', bytes->size);
    return (head){
        .set = piece->set,
        .source = piece->source,
        .start = bytes->data,
        .end = line_feed ? line_feed + 1 : bytes->data,
        .place = place,
        .declared_delimiter = cutter->declared_delimiter,
        .is_complete = true,
    };
}

/* Reads until the layout is decided, or else makes a chunk of what comes before the first row. */
static bool read_head(chunker *cutter, chunk *piece, problem *why) {
    const input_options *options = &piece->set->options;
    const bool is_live = options->for_queries && !stream_is_repeatable(&piece->source->stream);
    const char delimiter = options->delimiter ? options->delimiter : cutter->declared_delimiter;
    cut search = start_cut(piece, piece->source->may_have_quotes, delimiter, 0);
    for (;;) {
        /* A fault in the data comes again at the next read, after the records before it. */
        const bool is_read = fill(cutter, piece, &search, why);
        if (!is_read && search.whole == 0) return false;
        head text = describe_head(cutter, piece, &piece->bytes, piece->first_place);
        text.is_live = is_live;
        text.is_complete = !may_grow(cutter, piece);
        if (is_read && !is_ready(&text)) continue;
        if (!check_start(cutter, piece, why)) return false;
        piece->start = piece->end = text.start;
        if (text.start == text.end && piece->bytes.size > 0) return refuse_unfinished(cutter, piece, why);
        if (take_preamble(cutter, piece, &text)) return true;

        layout found;
        const layout_result result = decide_layout(&text, &found, why);
        if (result == LAYOUT_DECIDED) adopt_layout(cutter, piece, &found);
        if (result == LAYOUT_IS_BLANK) end_preamble(piece, text.end, false);
        if (result != LAYOUT_NEEDS_MORE) return result != LAYOUT_REFUSED;
        if (!is_read) return false;
    }
}

/* Once a pipe has given as much as a file is judged by, it must pass as that file would. */
static bool judge_again(chunker *cutter, const chunk *piece, problem *why) {
    buffer_append(&cutter->head, piece->bytes.data, (size_t)(piece->end - piece->bytes.data));
    if (cutter->head.size < HEAD_SIZE && !cutter->is_at_end) return true;
    cutter->keeps_head = false;
    pad(&cutter->head);
    const head text = describe_head(cutter, piece, &cutter->head, cutter->head_place);
    layout found;
    return decide_layout(&text, &found, why) != LAYOUT_REFUSED;
}

/* Ends the chunk after its last whole record. After a header it reads nothing, since the header points into the bytes.
 */
static bool cut_records(chunker *cutter, chunk *piece, problem *why) {
    const size_t offset = (size_t)(piece->start - piece->bytes.data);
    cut search = start_cut(piece, piece->format->has_quotes, piece->delimiter, offset);
    if (offset > 0) {
        advance_cut(&search, piece);
    } else {
        if (!fill(cutter, piece, &search, why) || !check_start(cutter, piece, why)) return false;
        if (search.whole == 0 && piece->bytes.size > 0) return refuse_unfinished(cutter, piece, why);
    }
    piece->start = piece->bytes.data + offset;
    piece->end = piece->bytes.data + search.whole;
    return !cutter->keeps_head || judge_again(cutter, piece, why);
}

static bool read_chunk(chunker *cutter, chunk *piece, problem *why) {
    buffer *bytes = &piece->bytes;
    bytes->size = 0;
    buffer_append(bytes, cutter->carried.data, cutter->carried.size);
    pad(bytes);
    piece->start = bytes->data;
    if (!cutter->has_layout && !read_head(cutter, piece, why)) return false;
    if (cutter->has_layout && !cut_records(cutter, piece, why)) return false;

    const size_t size = (size_t)(piece->end - piece->start);
    piece->most_records =
        piece->format->is_text ? count_byte(piece->start, size, '\n') : size / binary_record_size(&piece->set->options);
    cutter->line = place_line(piece->first_place) + piece->most_records;
    cutter->carried.size = 0;
    buffer_append(&cutter->carried, piece->end, (size_t)(bytes->data + bytes->size - piece->end));
    return true;
}

/* Sequences are cut anywhere, so nothing is carried. */
static bool read_fragments(chunker *cutter, chunk *piece, problem *why) {
    buffer *bytes = &piece->bytes;
    bytes->size = 0;
    buffer_reserve(bytes, FASTA_CHUNK_SIZE);
    if (!decoder_read(&cutter->decoder, bytes, FASTA_CHUNK_SIZE, piece->first_place, why)) return false;
    cutter->is_at_end = bytes->size == 0;
    if (!check_start(cutter, piece, why)) return false;
    cutter->line = fasta_parse(&cutter->fasta, piece);
    return true;
}

static void stop_reading(chunker *cutter) {
    if (cutter->is_reading) stream_stop(&cutter->set->inputs[cutter->input_number].stream);
    decoder_free(&cutter->decoder);
    cutter->is_reading = false;
}

chunker chunker_start(input_set *set, bool keep, int cancel) {
    return (chunker){set, keep, cancel, .input_number = set->part.from.input, .fasta.records = set->part.rows_before};
}

static bool start_reading(chunker *cutter, input *source, problem *why) {
    const input_part *part = &cutter->set->part;
    const uint64_t begin = cutter->input_number == part->from.input ? part->from.offset : 0;
    const uint64_t end = cutter->input_number == part->to.input ? part->to.offset : UINT64_MAX;
    cutter->is_reading = true;
    cutter->is_at_start = begin == 0;
    cutter->line = 1 + (begin ? part->lines_before : 0);
    cutter->is_at_end = cutter->keeps_head = false;
    cutter->has_layout = begin > 0 || !source->format->is_text || holds_sequences(source);
    cutter->declared_delimiter = 0;
    if (!stream_start(&source->stream, cutter->keep, why) || !stream_narrow(&source->stream, begin, end, why))
        return false;
    decoder_init(&cutter->decoder, cutter->set, source, cutter->cancel);
    if (begin) { /* find_cut has decided the layout, and seen that nothing needs decoding */
        cutter->decoder.awaits_head = false;
        cutter->decoder.unpacker.is_plain = true;
    }
    return true;
}

chunk_result chunker_next(chunker *cutter, chunk *piece, problem *why) {
    const input_point end = cutter->set->part.to;
    if (cutter->input_number >= end.input + (end.offset > 0)) return CHUNK_NONE_LEFT;
    piece->set = cutter->set;
    piece->source = &cutter->set->inputs[cutter->input_number];
    if (!cutter->is_reading && !start_reading(cutter, piece->source, why)) return CHUNK_FAILED;
    piece->header = (keyless_bytes){0};
    piece->first_place = place_of(cutter->input_number, cutter->line);
    copy_layout(piece);
    if (!(holds_sequences(piece->source) ? read_fragments : read_chunk)(cutter, piece, why)) return CHUNK_FAILED;
    piece->stored_size = decoder_stored_size(&cutter->decoder, (size_t)(piece->end - piece->bytes.data));
    if (cutter->is_at_end && cutter->carried.size == 0) {
        stop_reading(cutter);
        cutter->input_number++;
    }
    return CHUNK_READY;
}

void chunker_free(chunker *cutter) {
    stop_reading(cutter);
    buffer_free(&cutter->carried);
    buffer_free(&cutter->head);
    fasta_state_free(&cutter->fasta);
}
