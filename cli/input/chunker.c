#include "input/chunker.h"

#include "input/format.h"
#include "input/layout.h"
#include "input/sniff.h"

static const char CLOSE_THE_QUOTE[] = "close it, or use --format tsv and --delimiter if quotes are ordinary characters";

/* The search for the end of a chunk. It goes on where it stopped, so a long record takes linear time. */
typedef struct end_search {
    bool has_quotes;
    quote_tracker quotes;
    size_t scanned; /* offsets in the chunk's bytes */
    size_t whole;   /* the end of the last whole record */
} end_search;

static end_search start_search(const input_chunk *chunk, bool has_quotes, char delimiter, size_t offset) {
    return (end_search){has_quotes, quotes_start(chunk->set->options.comment, delimiter, '\n'), offset, offset};
}

/* Scans up to CHUNK_SIZE more of the bytes. */
static void advance_search(chunker *self, end_search *search, const input_chunk *chunk) {
    const size_t left = chunk->bytes.size - search->scanned, size = left < CHUNK_SIZE ? left : CHUNK_SIZE;
    const char *start = chunk->bytes.data + search->scanned;
    search->scanned += size;
    if (!chunk->format->is_text) {
        search->whole = search->scanned - search->scanned % binary_record_size(&chunk->set->options);
    } else if (search->has_quotes) {
        const char *end = quotes_pass_all(&search->quotes, start, start + size);
        if (end) search->whole = (size_t)(end - chunk->bytes.data);
    } else {
        const char *line_feed = find_last_byte(start, '\n', size);
        if (line_feed) search->whole = (size_t)(line_feed + 1 - chunk->bytes.data);
    }
    if (search->whole > 0) self->has_crlf = search->whole > 1 && chunk->bytes.data[search->whole - 2] == '\r';
}

/* A scanner reads a little way past the end. */
static void pad(buffer *bytes) { memset(buffer_reserve(bytes, SCAN_BLOCK), 0, SCAN_BLOCK); }

static bool may_grow(const chunker *self, const input_chunk *chunk) {
    return !self->is_at_end && chunk->bytes.size < chunk->set->options.longest_record;
}

static bool read_more(chunker *self, input_chunk *chunk, problem *why) {
    buffer *bytes = &chunk->bytes;
    const size_t before = bytes->size, room = chunk->set->options.longest_record - before;
    const size_t most = room < CHUNK_SIZE ? room : CHUNK_SIZE;
    buffer_reserve(bytes, most + strlen("\r\n") + SCAN_BLOCK);
    const bool is_read = decoder_read(&self->decoder, bytes, most, chunk->first_place, why);
    self->is_at_end = is_read && bytes->size == before;
    if (self->is_at_end && chunk->format->is_text && before > 0)
        end_last_line(bytes, bytes->data[before - 1], self->has_crlf);
    pad(bytes);
    return is_read;
}

/* Reads until another record is whole, or until no more can be read. */
static bool fill(chunker *self, input_chunk *chunk, end_search *search, problem *why) {
    const size_t before = search->whole;
    while (search->whole == before) {
        if (search->scanned < chunk->bytes.size)
            advance_search(self, search, chunk);
        else if (!may_grow(self, chunk))
            break;
        else if (!read_more(self, chunk, why))
            return false;
    }
    return true;
}

/* Explains why the bytes hold no whole record, although no more can be read. */
static bool refuse_unfinished(const chunker *self, const input_chunk *chunk, problem *why) {
    const bool has_quotes = chunk->format->has_quotes;
    if (!self->is_at_end && has_quotes && memchr(chunk->bytes.data, '\n', chunk->bytes.size))
        return fail_at(why, chunk->set, chunk->first_place,
                       "a quote in this record is not closed within %zu KiB, %s; %s", chunk->bytes.size >> 10,
                       chunk->bytes.size < LONGEST_RECORD ? "all that this --memory allows" : "the limit for a record",
                       CLOSE_THE_QUOTE);
    if (!self->is_at_end && chunk->bytes.size < LONGEST_RECORD)
        return fail_at(why, chunk->set, chunk->first_place,
                       "the line is longer than the %zu KiB that this much memory allows; raise --memory, or check "
                       "that the input is text with one record on each line",
                       chunk->bytes.size >> 10);
    if (!self->is_at_end)
        return fail_at(why, chunk->set, chunk->first_place,
                       "the line is longer than the limit of %d MiB; check that the input is text with one record on "
                       "each line, or give --format",
                       LONGEST_RECORD_MIB);
    if (has_quotes)
        return fail_at(why, chunk->set, chunk->first_place, "a quote in this record is never closed; %s",
                       CLOSE_THE_QUOTE);
    return fail_at(why, chunk->set, chunk->first_place,
                   "the input ends %zu byte%s into this record; it is cut short, or not in format %s",
                   chunk->bytes.size, plural(chunk->bytes.size), chunk->format->name);
}

static bool check_start(chunker *self, const input_chunk *chunk, problem *why) {
    if (!self->is_at_start) return true;
    self->is_at_start = false;
    return check_first_bytes(&chunk->set->options, chunk->source, bytes_in(&chunk->bytes), why);
}

static void copy_layout(input_chunk *chunk) {
    chunk->format = chunk->source->format;
    chunk->delimiter = chunk->source->delimiter;
    chunk->columns = chunk->source->columns;
}

/* Moves the start of the chunk forward to another line. */
static void skip_to(input_chunk *chunk, const char *next) {
    chunk->first_place += count_byte(chunk->start, (size_t)(next - chunk->start), '\n');
    chunk->start = next;
}

static void adopt_layout(chunker *self, input_chunk *chunk, const layout *found) {
    input *source = chunk->source;
    source->format = found->format;
    source->delimiter = found->delimiter;
    source->columns = found->columns;
    copy_layout(chunk);
    self->has_layout = true;
    self->keeps_head = found->is_provisional;
    self->head.size = 0;
    self->head_place = chunk->first_place;
    if (!found->header.size) return;

    skip_to(chunk, found->header.data);
    if (found->titles > 0 && !source->has_noted_titles && !chunk->set->options.quiet)
        complain("%s: note: this is the header; skipped %zu row%s above it",
                 name_place(chunk->set, chunk->first_place).text, found->titles, plural(found->titles));
    source->has_noted_titles = true;
    if (chunk->set->options.for_copying || self->keep) chunk->header = found->header;
    skip_to(chunk, chunk->start + found->header.size);
}

static void end_preamble(input_chunk *chunk, const char *end, bool is_answered) {
    chunk->end = end;
    chunk->format = &FORMAT_LINES;
    chunk->delimiter = 0;
    if (!is_answered) skip_to(chunk, end);
}

/* Makes a chunk of the blank lines and comments at the start, or of a `sep=` line, so that they need not be kept until
 * the layout is decided. It returns false if there are none. */
static bool take_preamble(chunker *self, input_chunk *chunk, const head *text) {
    const input_options *options = &chunk->set->options;
    const char declared = find_declared_delimiter(text);
    const char *end = declared ? find_line_feed(text->start) + 1 : skip_preamble(text);
    if (end == text->start) return false;
    if (declared) self->declared_delimiter = declared;
    end_preamble(chunk, end, !declared && !options->header && options->for_queries);
    return true;
}

static head describe_head(const chunker *self, const input_chunk *chunk, const buffer *bytes, uint64_t place) {
    const char *line_feed = find_last_byte(bytes->data, '\n', bytes->size);
    return (head){
        .set = chunk->set,
        .source = chunk->source,
        .start = bytes->data,
        .end = line_feed ? line_feed + 1 : bytes->data,
        .place = place,
        .declared_delimiter = self->declared_delimiter,
        .is_complete = true,
    };
}

/* Reads until the layout is decided, or else makes a chunk of what comes before the first row. */
static bool read_head(chunker *self, input_chunk *chunk, problem *why) {
    const input_options *options = &chunk->set->options;
    const bool is_live = options->for_queries && !stream_is_repeatable(&chunk->source->stream);
    const char delimiter = options->delimiter ? options->delimiter : self->declared_delimiter;
    end_search search = start_search(chunk, chunk->source->may_have_quotes, delimiter, 0);
    for (;;) {
        /* A fault in the data comes again at the next read, after the records before it. */
        const bool is_read = fill(self, chunk, &search, why);
        if (!is_read && search.whole == 0) return false;
        head text = describe_head(self, chunk, &chunk->bytes, chunk->first_place);
        text.is_live = is_live;
        text.is_complete = !may_grow(self, chunk);
        if (is_read && !is_ready(&text)) continue;
        if (!check_start(self, chunk, why)) return false;
        chunk->start = chunk->end = text.start;
        if (text.start == text.end && chunk->bytes.size > 0) return refuse_unfinished(self, chunk, why);
        if (take_preamble(self, chunk, &text)) return true;

        layout found;
        const layout_result result = decide_layout(&text, chunk->source->column_room, &found, why);
        if (result == LAYOUT_DECIDED) adopt_layout(self, chunk, &found);
        if (result == LAYOUT_IS_BLANK) end_preamble(chunk, text.end, false);
        if (result != LAYOUT_NEEDS_MORE) return result != LAYOUT_REFUSED;
        if (!is_read) return false;
    }
}

/* Once a pipe has given as much as a file is judged by, it must pass as that file would. */
static bool judge_again(chunker *self, const input_chunk *chunk, problem *why) {
    buffer_append(&self->head, chunk->bytes.data, (size_t)(chunk->end - chunk->bytes.data));
    if (self->head.size < HEAD_SIZE && !self->is_at_end) return true;
    self->keeps_head = false;
    pad(&self->head);
    const head text = describe_head(self, chunk, &self->head, self->head_place);
    layout found;
    chosen_column room[MOST_KEY_COLUMNS + 1]; /* other threads are using the input's */
    return decide_layout(&text, room, &found, why) != LAYOUT_REFUSED;
}

/* Ends the chunk after its last whole record. Reading more would move the bytes that a header points into. */
static bool cut_records(chunker *self, input_chunk *chunk, problem *why) {
    const size_t offset = (size_t)(chunk->start - chunk->bytes.data);
    end_search search = start_search(chunk, chunk->format->has_quotes, chunk->delimiter, offset);
    if (offset > 0) {
        advance_search(self, &search, chunk);
    } else {
        if (!fill(self, chunk, &search, why) || !check_start(self, chunk, why)) return false;
        if (search.whole == 0 && chunk->bytes.size > 0) return refuse_unfinished(self, chunk, why);
    }
    chunk->start = chunk->bytes.data + offset;
    chunk->end = chunk->bytes.data + search.whole;
    return !self->keeps_head || judge_again(self, chunk, why);
}

static bool read_chunk(chunker *self, input_chunk *chunk, problem *why) {
    buffer *bytes = &chunk->bytes;
    bytes->size = 0;
    buffer_append(bytes, self->carried.data, self->carried.size);
    pad(bytes);
    chunk->start = bytes->data;
    if (!self->has_layout && !read_head(self, chunk, why)) return false;
    if (self->has_layout && !cut_records(self, chunk, why)) return false;

    const size_t size = (size_t)(chunk->end - chunk->start);
    chunk->most_records =
        chunk->format->is_text ? count_byte(chunk->start, size, '\n') : size / binary_record_size(&chunk->set->options);
    self->line = place_line(chunk->first_place) + chunk->most_records;
    self->carried.size = 0;
    buffer_append(&self->carried, chunk->end, (size_t)(bytes->data + bytes->size - chunk->end));
    return true;
}

/* Sequences are cut anywhere, so nothing is carried. */
static bool read_fragments(chunker *self, input_chunk *chunk, problem *why) {
    buffer *bytes = &chunk->bytes;
    bytes->size = 0;
    const size_t most = chunk->set->options.for_copying ? CHUNK_SIZE : FASTA_CHUNK_SIZE;
    buffer_reserve(bytes, most);
    if (!decoder_read(&self->decoder, bytes, most, chunk->first_place, why)) return false;
    self->is_at_end = bytes->size == 0;
    if (!check_start(self, chunk, why)) return false;
    self->line = fasta_parse(&self->fasta, chunk);
    return true;
}

static void stop_reading(chunker *self) {
    if (self->is_reading) stream_stop(&self->set->inputs[self->input_number].stream);
    decoder_free(&self->decoder);
    self->is_reading = false;
}

chunker chunker_start(input_set *set, bool keep, int cancel) {
    return (chunker){set, keep, cancel, .input_number = set->part.from.input, .fasta.records = set->part.rows_before};
}

static bool start_reading(chunker *self, input *source, problem *why) {
    const input_part *part = &self->set->part;
    const uint64_t begin = self->input_number == part->from.input ? part->from.offset : 0;
    const uint64_t end = self->input_number == part->to.input ? part->to.offset : UINT64_MAX;
    self->is_reading = true;
    self->is_at_start = begin == 0;
    self->line = 1 + (begin ? part->lines_before : 0);
    self->is_at_end = self->keeps_head = self->has_crlf = false;
    self->has_layout = begin > 0 || !source->format->is_text || holds_sequences(source);
    self->declared_delimiter = 0;
    if (!stream_start(&source->stream, self->keep, why) || !stream_narrow(&source->stream, begin, end, why))
        return false;
    decoder_init(&self->decoder, self->set, source, self->cancel);
    /* Reading ahead in a pipe would wait for bytes that the next record does not need. */
    if (stream_is_repeatable(&source->stream)) self->decoder.unpacker.ahead = self->ahead;
    if (begin) { /* find_cut has decided the layout, and seen that nothing needs decoding */
        self->decoder.awaits_head = false;
        self->decoder.unpacker.is_plain = true;
    }
    return true;
}

chunk_result chunker_next(chunker *self, input_chunk *chunk, problem *why) {
    const input_point end = self->set->part.to;
    if (self->input_number >= end.input + (end.offset > 0)) return CHUNK_NONE_LEFT;
    chunk->set = self->set;
    chunk->source = &self->set->inputs[self->input_number];
    if (!self->is_reading && !start_reading(self, chunk->source, why)) return CHUNK_FAILED;
    chunk->header = (keyless_bytes){0};
    chunk->first_place = place_of(self->input_number, self->line);
    copy_layout(chunk);
    if (!(holds_sequences(chunk->source) ? read_fragments : read_chunk)(self, chunk, why)) return CHUNK_FAILED;
    chunk->stored_size = decoder_stored_size(&self->decoder, (size_t)(chunk->end - chunk->bytes.data));
    if (self->is_at_end && self->carried.size == 0) {
        stop_reading(self);
        self->input_number++;
    }
    return CHUNK_READY;
}

void chunker_free(chunker *self) {
    stop_reading(self);
    buffer_free(&self->carried);
    buffer_free(&self->head);
    fasta_state_free(&self->fasta);
}
