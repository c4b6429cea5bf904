#include "input/fasta.h"

#include <inttypes.h>

#include "input/lines.h"
#include "support/scan.h"

enum { LONGEST_NAME = 4096, FASTQ_LINES = 4 };

typedef struct parser {
    fasta_state *state;
    input_chunk *chunk;
    const char *next, *end;
    uint64_t place;
    char *out;                  /* where the next letter goes */
    const char *text, *letters; /* where those of the open fragment start */
    problem *why;
} parser;

#define refuse(at, ...) fail_at((at)->why, (at)->chunk->set, (at)->place, __VA_ARGS__)

void fasta_state_free(fasta_state *state) {
    buffer_free(&state->name);
    buffer_free(&state->overlap);
}

static void close_fragment(parser *at, bool is_last) {
    fasta_state *state = at->state;
    const keyless_bytes letters = bytes_between(at->letters, at->out);
    const keyless_bytes name = {at->out, state->section == IN_NAME ? 0 : state->name.size};
    if (name.size) at->out = copy_bytes(at->out, state->name.data, name.size);
    const fragment closed = {
        .letters = letters,
        .name = name,
        .text = bytes_between(at->text, at->next),
        .offset = state->letters - letters.size,
        .number = state->records - 1,
        .place = state->place,
        .is_last = is_last,
    };
    buffer_append(&at->chunk->fragments, &closed, sizeof closed);
    const size_t wanted = is_last ? 0 : at->chunk->set->options.kmer_length - 1;
    const size_t kept = letters.size < wanted ? letters.size : wanted;
    state->overlap.size = 0;
    buffer_append(&state->overlap, at->letters + letters.size - kept, kept);
    if (is_last) state->section = BETWEEN_RECORDS;
}

static bool is_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

static void take_byte(parser *at) {
    at->state->is_inside_line = *at->next++ != '\n';
    at->place += !at->state->is_inside_line;
}

/* Takes what the chunk has of the current line, and returns it without its line end. */
static keyless_bytes take_line(parser *at) {
    const char *start = at->next, *line_feed = memchr(start, '\n', (size_t)(at->end - start));
    at->next = line_feed ? line_feed : at->end - 1;
    take_byte(at);
    return until_line_end(start, line_feed ? line_feed : at->end);
}

static bool open_record(parser *at) {
    fasta_state *state = at->state;
    const char mark = *at->next;
    if (!is_space(mark)) {
        if (mark != '>' && mark != '@')
            return refuse(at,
                          "expected a header that starts with > (FASTA) or @ (FASTQ), not %s; fix the line, or give "
                          "another --format",
                          keyless_quote(until_line_end(at->next, at->next + strcspn(at->next, "\n"))).text);
        state->section = IN_NAME;
        state->is_fastq = mark == '@';
        state->records++;
        state->place = at->place;
        state->letters = state->qualities = state->name.size = 0;
        at->text = at->next;
        at->letters = at->out;
    }
    take_byte(at);
    return true;
}

static bool take_name(parser *at) {
    buffer *name = &at->state->name;
    while (name->size == 0 && (*at->next == ' ' || *at->next == '\t')) at->next++;
    const char *start = at->next;
    while (at->next < at->end && !is_space(*at->next)) at->next++;
    buffer_append(name, start, (size_t)(at->next - start));
    if (at->next < at->end) at->state->section = IN_DESCRIPTION;
    return name->size <= LONGEST_NAME ||
           refuse(at, "the record's name is longer than the limit of %d bytes; shorten it", LONGEST_NAME);
}

static bool take_description(parser *at) {
    const keyless_bytes text = take_line(at);
    if (!at->state->is_inside_line) at->state->section = IN_SEQUENCE;
    return !memchr(text.data, '\r', text.size) ||
           fail_at(at->why, at->chunk->set, at->state->place,
                   "the header holds a carriage return; convert such line ends with `tr '\\r' '\\n'`");
}

static inline lane_flags non_letters(byte_vector bytes) {
    return (lane_flags)((bytes | ('a' - 'A')) - 'a' > 'z' - 'a');
}

/* Copies letters up to the first other byte, which the zeros after the chunk guarantee. */
static size_t copy_letters(char *out, const char *text) {
    for (size_t size = 0;; size += VECTOR_BYTES) {
        const byte_vector bytes = load_vector(text + size);
        memcpy(out + size, &bytes, sizeof bytes);
        const uint64_t others = lane_bits(non_letters(bytes));
        if (others) return size + (size_t)__builtin_ctzll(others);
    }
}

/* Gaps and stops count as letters that are not bases, and white space does not count. */
static bool take_sequence(parser *at) {
    fasta_state *state = at->state;
    const char first = *at->next;
    if (!state->is_inside_line && first == (state->is_fastq ? '+' : '>')) {
        if (state->is_fastq)
            state->section = IN_PLUS;
        else
            close_fragment(at, true);
        return true;
    }
    size_t size = copy_letters(at->out, at->next);
    if (first == '-' || first == '.' || first == '*') size = 1;
    at->out += size;
    at->next += size;
    state->letters += size;
    if (size) {
        state->is_inside_line = true;
        return true;
    }
    if (!is_space(first))
        return refuse(at, "%s cannot be part of a sequence; %s", keyless_quote((keyless_bytes){at->next, 1}).text,
                      state->is_fastq ? "check that each FASTQ record has its + line and its qualities"
                                      : "fix the line, and start each header on a line of its own with >");
    take_byte(at);
    return true;
}

static bool refuse_qualities(const parser *at) {
    return fail_at(at->why, at->chunk->set, at->state->place,
                   "this FASTQ record has %" PRIu64 " letter%s, but not as many qualities; it is damaged or cut short",
                   at->state->letters, plural(at->state->letters));
}

/* Qualities may start with @ or >, so only their number tells where they end. A space is no quality. */
static bool take_qualities(parser *at) {
    fasta_state *state = at->state;
    const keyless_bytes line = take_line(at);
    state->qualities += line.size - count_byte(line.data, line.size, ' ');
    if (state->qualities > state->letters) return refuse_qualities(at);
    if (state->qualities == state->letters && !state->is_inside_line) close_fragment(at, true);
    return true;
}

/* In FASTA, a line that starts with a semicolon is a comment. */
static bool starts_comment(const parser *at) {
    const fasta_state *state = at->state;
    if (*at->next != ';' || state->is_inside_line) return false;
    return state->section == BETWEEN_RECORDS || (state->section == IN_SEQUENCE && !state->is_fastq);
}

/* These two searches end at the zeros after the chunk, if not before. */
static inline const char *skip_letters(const char *text) {
    for (;; text += 2 * VECTOR_BYTES) {
        const lane_flags low = non_letters(load_vector(text)), high = non_letters(load_vector(text + VECTOR_BYTES));
        if (lane_bits(low | high)) return text + __builtin_ctzll(lane_bits(low) | lane_bits(high) << VECTOR_BYTES);
    }
}

static inline const char *skip_bytes_above(const char *text, uint8_t limit) {
    for (;; text += 2 * VECTOR_BYTES) {
        const lane_flags low = (lane_flags)(load_vector(text) <= limit);
        const lane_flags high = (lane_flags)(load_vector(text + VECTOR_BYTES) <= limit);
        if (lane_bits(low | high)) return text + __builtin_ctzll(lane_bits(low) | lane_bits(high) << VECTOR_BYTES);
    }
}

/* Returns the start of the next line if a line ends here, and otherwise NULL. */
static inline const char *pass_line_end(const char *text) {
    if (__builtin_expect(text[0] == '\n', 1)) return text + 1;
    return text[0] == '\r' && text[1] == '\n' ? text + 2 : NULL;
}

/* Returns the start of the next line, or NULL if this one is unfinished or has an unusual control character. */
static inline const char *pass_line(const char *text) {
    while (*text != '\n' && *(text = skip_bytes_above(text, '\r')) == '\t') text++;
    return pass_line_end(text);
}

/* Takes a whole FASTQ record of four lines, and leaves its letters where they are. For anything else it takes nothing
 * and returns false, so the general parser alone decides what is a fault. */
static inline bool take_plain_fastq(parser *at) {
    const char *header = at->next;
    if (*header != '@') return false;
    const keyless_bytes name = bytes_between(header + 1, skip_bytes_above(header + 1, ' '));
    const char *name_end = header + 1 + name.size;
    if (name.size == 0 || name.size > LONGEST_NAME || !is_space(*name_end)) return false;
    const char *sequence = pass_line(name_end);
    if (!sequence) return false;
    const keyless_bytes letters = bytes_between(sequence, skip_letters(sequence));
    const char *plus = pass_line_end(sequence + letters.size);
    if (!plus || *plus != '+') return false;
    const char *qualities = pass_line(plus + 1);
    if (!qualities || (size_t)(skip_bytes_above(qualities, '\r') - qualities) != letters.size) return false;
    const char *end = pass_line_end(qualities + letters.size);
    if (!end) return false;

    fragment *record = buffer_reserve(&at->chunk->fragments, sizeof *record);
    at->chunk->fragments.size += sizeof *record;
    *record = (fragment){letters, name, bytes_between(header, end), 0, at->state->records++, at->place, true};
    at->next = end;
    at->place += FASTQ_LINES;
    at->state->is_inside_line = false;
    return true;
}

static bool take_between_records(parser *at) {
    const char *start = at->next;
    while (take_plain_fastq(at)) continue;
    return at->next > start || open_record(at);
}

static bool take_next(parser *at) {
    if (at->state->is_in_comment || starts_comment(at)) {
        take_line(at);
        at->state->is_in_comment = at->state->is_inside_line;
        return true;
    }
    switch (at->state->section) {
    case BETWEEN_RECORDS: return take_between_records(at);
    case IN_NAME: return take_name(at);
    case IN_DESCRIPTION: return take_description(at);
    case IN_SEQUENCE: return take_sequence(at);
    case IN_QUALITIES: return take_qualities(at);
    case IN_PLUS:
        take_line(at);
        if (!at->state->is_inside_line) at->state->section = IN_QUALITIES;
    }
    return true;
}

static bool parse_bytes(parser *at, bool is_at_end) {
    fasta_state *state = at->state;
    while (at->next < at->end)
        if (!take_next(at)) return false;
    if (state->section == BETWEEN_RECORDS) return true;
    if (is_at_end && state->is_fastq && (state->section != IN_QUALITIES || state->qualities < state->letters))
        return refuse_qualities(at);
    if (is_at_end && state->is_fastq) { /* the last read is empty, so its last line is too, and has no line end yet */
        end_last_line(&at->chunk->bytes, 0, state->has_crlf);
        at->next = at->chunk->end = at->chunk->bytes.data + at->chunk->bytes.size;
    }
    close_fragment(at, is_at_end);
    return true;
}

static void note_line_ends(fasta_state *state, const buffer *bytes) {
    const char *line_feed = find_last_byte(bytes->data, '\n', bytes->size);
    if (line_feed) state->has_crlf = (line_feed > bytes->data ? line_feed[-1] : state->last_byte) == '\r';
    if (bytes->size) state->last_byte = bytes->data[bytes->size - 1];
}

/* Parses the first `size` bytes of the chunk, and returns the place of the next line. */
static uint64_t parse_chunk(fasta_state *state, input_chunk *chunk, size_t size, bool is_at_end) {
    buffer *bytes = &chunk->bytes;
    memset(buffer_reserve(bytes, SCAN_BLOCK), 0, SCAN_BLOCK);
    chunk->start = bytes->data;
    chunk->end = bytes->data + size;
    chunk->fragments.size = chunk->fault.size = 0;

    problem why;
    char *out = buffer_reserve(&chunk->letters, state->overlap.size + state->name.size + size + VECTOR_BYTES);
    parser at = {state, chunk, chunk->start, chunk->end, chunk->first_place, out, chunk->start, out, &why};
    if (state->overlap.size) at.out = copy_bytes(out, state->overlap.data, state->overlap.size);
    if (!parse_bytes(&at, is_at_end)) buffer_append(&chunk->fault, why.message, strlen(why.message) + 1);
    chunk->most_records = chunk->fragments.size / sizeof(fragment);
    return at.place;
}

uint64_t fasta_parse(fasta_state *state, input_chunk *chunk) {
    buffer *bytes = &chunk->bytes;
    const bool is_at_end = bytes->size == 0;
    if (is_at_end && state->is_inside_line) end_last_line(bytes, state->last_byte, state->has_crlf);
    note_line_ends(state, bytes);
    const uint64_t place = parse_chunk(state, chunk, bytes->size, is_at_end);
    if (is_at_end) state->has_crlf = false;
    return place_line(place);
}

uint64_t fasta_parse_lines(input_chunk *chunk, bool is_at_end) {
    buffer *bytes = &chunk->bytes;
    fasta_state state = {0};
    if (is_at_end && bytes->size > 0) {
        note_line_ends(&state, bytes);
        end_last_line(bytes, state.last_byte, state.has_crlf);
    }
    const char *line_feed = find_last_byte(bytes->data, '\n', bytes->size);
    const uint64_t place = parse_chunk(&state, chunk, line_feed ? (size_t)(line_feed + 1 - bytes->data) : 0, is_at_end);
    fasta_state_free(&state);
    return place;
}

static bool split_fragments(input_chunk *chunk, problem *why) {
    const input_options *options = &chunk->set->options;
    records *found = &chunk->records;
    for (size_t i = 0; i < chunk->most_records; found->count = ++i) {
        const fragment *current = &fragments_of(chunk)[i];
        if (options->sequence_value != SEQUENCE_FILE && options->value_type == KEYLESS_VALUE_TEXT &&
            !is_text(current->name.data, current->name.size))
            return fail_at(why, chunk->set, current->place,
                           "name %s is not UTF-8 text; give --encoding, or keep the bytes with --value-type bytes",
                           keyless_quote(current->name).text);
        found->keys[i] = current->letters;
        found->values[i] = current->name;
        found->value_numbers[i] = options->sequence_value == SEQUENCE_COUNT ? 1 : current->number;
        found->places[i] = current->place;
    }
    return chunk->fault.size == 0 || fail(why, "%s", chunk->fault.data);
}

const format FORMAT_FASTA = {.name = "fasta", .is_text = true, .split = split_fragments};
