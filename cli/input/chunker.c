#include "input/chunker.h"

#include "input/lines.h"
#include "input/sniff.h"
#include "support/scan.h"

static const char CLOSE_THE_QUOTE[] = "close it, or use --format tsv and --delimiter if quotes are ordinary characters";

static keyless_bytes contents(const buffer *bytes) { return (keyless_bytes){bytes->data, bytes->size}; }

static keyless_bytes cut_records(chunk *piece, keyless_bytes bytes) {
    input_options options = piece->set->options;
    options.delimiter = piece->delimiter;
    return piece->source->format->cut(&options, bytes, &piece->most_records);
}

/* A quote that follows the byte-order mark is at the start of its field. */
static keyless_bytes whole_records(chunk *piece) {
    const buffer *bytes = &piece->bytes;
    bool may_have_mark = piece->source->format->has_quotes && place_line(piece->first_place) == 1;
    size_t mark = may_have_mark ? byte_order_mark_size(contents(bytes)) : 0;
    size_t size = cut_records(piece, (keyless_bytes){bytes->data + mark, bytes->size - mark}).size;
    return (keyless_bytes){bytes->data, size ? mark + size : 0};
}

/* Reads until there is a whole record, the input ends, or a record proves too long. */
static bool fill(chunker *cutter, chunk *piece, keyless_bytes *whole, problem *why) {
    buffer *bytes = &piece->bytes;
    const size_t longest = piece->set->options.longest_record;
    bytes->size = 0;
    buffer_append(bytes, cutter->carried.data, cutter->carried.size);
    do {
        size_t before = bytes->size, room = longest - before;
        size_t most = room < CHUNK_SIZE ? room : CHUNK_SIZE;
        buffer_reserve(bytes, most + 1 + SCAN_BLOCK); /* for a final line feed and a scanner's reach too */
        if (!decoder_read(&cutter->decoder, bytes, most, piece->first_place, why)) return false;
        cutter->is_at_end = bytes->size == before;
        memset(bytes->data + bytes->size, 0, 1 + SCAN_BLOCK);
        *whole = whole_records(piece);
    } while (whole->size == 0 && !cutter->is_at_end && bytes->size < longest);
    return true;
}

/* Deals with bytes that hold no whole record although no more can be read. */
static bool finish_last_record(const chunker *cutter, chunk *piece, keyless_bytes *whole, problem *why) {
    const bool has_quotes = piece->source->format->has_quotes;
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
    if (piece->source->format->is_text) {
        buffer_push(&piece->bytes, '\n');
        *whole = whole_records(piece);
    }
    if (whole->size > 0) return true;
    if (has_quotes)
        return fail_at(why, piece->set, piece->first_place, "a quote in this record is never closed; %s",
                       CLOSE_THE_QUOTE);
    return fail_at(why, piece->set, piece->first_place,
                   "the input ends %zu byte%s into this record; it is cut short, or not in format %s",
                   piece->bytes.size, plural(piece->bytes.size), piece->source->format->name);
}

static void skip_byte_order_mark(chunk *piece) {
    piece->start += byte_order_mark_size(bytes_between(piece->start, piece->end));
}

/* Where records end depends on the delimiter that the heading settles, so the rest is cut again. That may bring in
 * more rows of the heading. */
static bool pass_heading(chunker *cutter, chunk *piece, problem *why) {
    const char *examined;
    do {
        if (!take_heading(&cutter->heading, piece, cutter->is_at_end, why)) return false;
        piece->delimiter = cutter->heading.delimiter;
        if (cutter->is_at_end) return true;
        examined = piece->end;
        keyless_bytes rest = bytes_between(piece->start, piece->bytes.data + piece->bytes.size);
        piece->end = piece->start + cut_records(piece, rest).size;
        cutter->line = place_line(piece->first_place) + piece->most_records;
    } while (cutter->heading.is_pending && piece->end > examined);
    return true;
}

/* The chunk may come out empty. */
static bool read_chunk(chunker *cutter, chunk *piece, problem *why) {
    buffer *bytes = &piece->bytes;
    keyless_bytes whole;
    piece->header = (keyless_bytes){0};
    piece->first_place = place_of(cutter->input_number, cutter->line);
    piece->delimiter = cutter->heading.delimiter;
    if (!fill(cutter, piece, &whole, why)) return false;
    if (cutter->is_at_start && !check_first_bytes(piece, contents(bytes), why)) return false;
    if (whole.size == 0 && bytes->size > 0 && !finish_last_record(cutter, piece, &whole, why)) return false;

    cutter->line += piece->most_records;
    piece->start = bytes->data;
    piece->end = bytes->data + whole.size;
    if (cutter->is_at_start && piece->source->format->is_text) skip_byte_order_mark(piece);
    cutter->is_at_start = false;
    if (cutter->heading.is_pending && !pass_heading(cutter, piece, why)) return false;

    cutter->carried.size = 0;
    buffer_append(&cutter->carried, piece->end, (size_t)(bytes->data + bytes->size - piece->end));
    return true;
}

/* Sequences are cut anywhere, so nothing is carried. */
static bool read_fragments(chunker *cutter, chunk *piece, problem *why) {
    buffer *bytes = &piece->bytes;
    piece->header = (keyless_bytes){0};
    piece->first_place = place_of(cutter->input_number, cutter->line);
    bytes->size = 0;
    buffer_reserve(bytes, FASTA_CHUNK_SIZE);
    if (!decoder_read(&cutter->decoder, bytes, FASTA_CHUNK_SIZE, piece->first_place, why)) return false;
    piece->start = bytes->data;
    piece->end = bytes->data + bytes->size;
    cutter->is_at_end = bytes->size == 0;
    if (cutter->is_at_start && !check_first_bytes(piece, contents(bytes), why)) return false;
    if (cutter->is_at_start) skip_byte_order_mark(piece);
    cutter->is_at_start = false;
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
    heading_start(&cutter->heading, &cutter->set->options, source->format);
    if (!stream_start(&source->stream, cutter->keep, why) || !stream_narrow(&source->stream, begin, end, why))
        return false;
    decoder_init(&cutter->decoder, cutter->set, source, cutter->cancel);
    if (begin) { /* find_cut has applied the heading, and seen that nothing needs decoding */
        cutter->heading.is_pending = cutter->decoder.awaits_head = false;
        cutter->decoder.unpacker.is_plain = true;
    }
    return true;
}

chunk_result chunker_next(chunker *cutter, chunk *piece, problem *why) {
    const input_point end = cutter->set->part.to;
    while (cutter->input_number < end.input + (end.offset > 0)) {
        piece->set = cutter->set;
        piece->source = &cutter->set->inputs[cutter->input_number];
        if (!cutter->is_reading && !start_reading(cutter, piece->source, why)) return CHUNK_FAILED;
        if (!(holds_sequences(piece->source) ? read_fragments : read_chunk)(cutter, piece, why)) return CHUNK_FAILED;
        piece->stored_size = decoder_stored_size(&cutter->decoder, (size_t)(piece->end - piece->start));
        if (cutter->is_at_end) {
            stop_reading(cutter);
            cutter->input_number++;
        }
        if (piece->start < piece->end || piece->header.size || holds_sequences(piece->source)) return CHUNK_READY;
    }
    return CHUNK_NONE_LEFT;
}

void chunker_free(chunker *cutter) {
    stop_reading(cutter);
    buffer_free(&cutter->carried);
    fasta_state_free(&cutter->fasta);
}

void chunk_clear_records(chunk *piece) {
    size_t room = piece->most_records;
    keyless_bytes *strings = buffer_reserve(&piece->arrays, room * (3 * sizeof(keyless_bytes) + 3 * sizeof(uint64_t)));
    uint64_t *numbers = (uint64_t *)(strings + 3 * room);
    piece->records = (records){
        .keys = strings,
        .values = strings + room,
        .key_numbers = numbers,
        .value_numbers = numbers + room,
        .places = numbers + 2 * room,
        .spans = piece->set->options.for_copying ? strings + 2 * room : NULL,
    };
}

void chunk_free(chunk *piece) {
    buffer_free(&piece->bytes);
    buffer_free(&piece->arrays);
    buffer_free(&piece->fields);
    buffer_free(&piece->joined_keys);
    buffer_free(&piece->fragments);
    buffer_free(&piece->letters);
    buffer_free(&piece->fault);
}
