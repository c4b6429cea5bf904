#include "sequences.h"

#define BIT(letter) (1u << ((letter) - 'a'))

// The bases, IUPAC's codes for uncertain ones, and X, which masks a base.
#define DNA_LETTERS                                                                                                    \
    (BIT('a') | BIT('c') | BIT('g') | BIT('t') | BIT('u') | BIT('n') | BIT('r') | BIT('y') | BIT('s') | BIT('w') |     \
     BIT('k') | BIT('m') | BIT('b') | BIT('d') | BIT('h') | BIT('v') | BIT('x'))

static bool is_line_end(uint8_t byte) { return byte == '\n' || byte == '\r'; }

static bool is_foreign(uint8_t byte) {
    const unsigned letter = (unsigned)(byte | 0x20) - 'a';
    if (letter < 26) return !(DNA_LETTERS >> letter & 1);
    return !is_line_end(byte) && byte != '-' && byte != '.' && byte != '*';
}

// This loop vectorises, and is the whole job for nearly every sequence.
static bool has_only_usual_letters(const uint8_t *bytes, size_t size) {
    uint8_t has_other = 0;
    for (size_t i = 0; i < size; i++) {
        const uint8_t letter = bytes[i] | 0x20;
        has_other |= (letter != 'a') & (letter != 'c') & (letter != 'g') & ((letter | 1) != 'u') & (letter != 'n');
    }
    return !has_other;
}

static void describe_foreign(uint8_t byte, keyless_error *error) {
    char shown[sizeof "the byte 0xff"];
    (void)snprintf(shown, sizeof shown, byte >= ' ' && byte <= '~' ? "\"%c\"" : "the byte 0x%02x", byte);
    *error = (keyless_error){.status = KEYLESS_ERROR_KEY};
    (void)snprintf(error->message, sizeof error->message,
                   "a sequence holds %s, which is not DNA or RNA; give its letters alone, with N for an unknown base, "
                   "and not a path, a header or a protein (the keyless program reads FASTA and FASTQ files)",
                   shown);
}

unsigned examine_sequence(keyless_bytes sequence, keyless_error *error) {
    const uint8_t *bytes = sequence.data;
    if (has_only_usual_letters(bytes, sequence.size)) return SEQUENCE_PLAIN;
    unsigned form = SEQUENCE_PLAIN;
    for (size_t i = 0; i < sequence.size; i++) {
        if (is_line_end(bytes[i])) form |= SEQUENCE_WRAPPED;
        if (!is_foreign(bytes[i]) || form & SEQUENCE_FOREIGN) continue;
        form |= SEQUENCE_FOREIGN;
        describe_foreign(bytes[i], error);
    }
    return form;
}

size_t copy_letters(keyless_bytes sequence, size_t most, char *to) {
    const char *from = sequence.data;
    size_t copied = 0;
    for (size_t i = 0; i < sequence.size && copied < most; i++) {
        to[copied] = from[i];
        copied += !is_line_end((uint8_t)from[i]);
    }
    return copied;
}
