// DNA sequences as users hold them: perhaps wrapped in lines, or by mistake a path, a header or a protein.
#ifndef SEQUENCES_H
#define SEQUENCES_H

#include "core.h"

typedef enum sequence_form {
    SEQUENCE_PLAIN = 0,
    SEQUENCE_WRAPPED = 1, // it has line ends
    SEQUENCE_FOREIGN = 2, // it has a character that is not a line end, a base, a code for an uncertain one, or a gap
} sequence_form;

// Gives a combination of the flags. With SEQUENCE_FOREIGN, `error` says which character that is.
unsigned examine_sequence(keyless_bytes sequence, keyless_error *error);

// Copies up to `most` letters, without the line ends between them, and returns their number.
size_t copy_letters(keyless_bytes sequence, size_t most, char *to);

#endif
