/* Floats of 16, 32 and 64 bits to and from decimal text. Each travels as its own bits. */
#ifndef KEYLESS_CLI_FLOATS_H
#define KEYLESS_CLI_FLOATS_H

#include "support/numbers.h"

/* Takes what strtod takes, with no spaces, and rounds it to the nearest. */
number_parser parse_float;

/* These take the same. They give INEXACT if the text has more digits than the float keeps. */
number_parser parse_float32, parse_float16;

/* Each prints the fewest digits that read back exactly, in the style of %g. It may write to all of NUMBER_ROOM bytes,
 * and returns the end of the number. */
char *print_float(char *out, uint64_t bits);
char *print_float32(char *out, uint64_t bits);
char *print_float16(char *out, uint64_t bits);

/* Whether the narrow float takes the text of the double `written`, and then equals the double `stored`. */
bool narrows_to(uint64_t written, keyless_dtype narrow, uint64_t stored);

#endif
