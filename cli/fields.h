/* Writes text as one field of a line, quoted if it would otherwise be misread. */
#ifndef KEYLESS_CLI_FIELDS_H
#define KEYLESS_CLI_FIELDS_H

#include <keyless.h>

#include "support/buffer.h"

typedef struct field_style {
    char delimiter; /* a line feed if the field is alone on its line */
    bool is_csv;    /* quote by RFC 4180; other formats have no quotes of their own, and get JSON strings */
} field_style;

void append_field(buffer *out, field_style style, keyless_bytes text, bool must_quote);

#endif
