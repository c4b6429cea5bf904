/* One reading of an input, in the form that the formats take: decompressed and, if it is text, in UTF-8 with line
 * feeds and no byte-order marks. It runs on the thread that takes the next chunk, while the others parse theirs
 * or read ahead. */
#ifndef KEYLESS_CLI_DECODER_H
#define KEYLESS_CLI_DECODER_H

#include <iconv.h>

#include "input/input.h"
#include "input/quotes.h"
#include "input/unpacker.h"

enum { DECODER_BYTES = 512 << 10 }; /* its memory, apart from the unpacker's */

typedef struct decoder {
    const input_set *set;
    unpacker unpacker;
    bool awaits_head; /* the encoding and the line ends are not yet known */
    bool ends_lines_with_return;
    bool drops_marks; /* byte-order marks at the start of a line, which joined files have */
    int last_byte;    /* the last that was read out, or -1 */
    size_t held_mark; /* bytes that may be the start of one */
    bool has_quotes;
    quote_tracker quotes; /* followed only where lines end with a carriage return */
    bool holds_return;    /* a quoted one, until the next byte shows whether it is part of a CRLF */
    const char *encoding; /* NULL if the bytes are not converted, and there is no `converter` */
    iconv_t converter;
    byte_queue encoded, decoded;
    uint64_t bytes_in, bytes_out; /* of the converter */
    enum { TEXT_IS_SOUND, TEXT_IS_INVALID, TEXT_IS_CUT, TEXT_MIXES_LINE_ENDS } fault;
} decoder;

/* Call it after stream_start. A zeroed decoder may be freed, and a freed one is zeroed. */
void decoder_init(decoder *text, const input_set *set, input *source, int cancel);
void decoder_free(decoder *text);

/* Reads as stream_read does. A fault in the data comes after all the bytes before it, and is reported at `place`. */
bool decoder_read(decoder *text, buffer *out, size_t most, uint64_t place, problem *why);

/* Estimates how many bytes of the stream gave `size` of the bytes read so far. */
double decoder_stored_size(const decoder *text, size_t size);

bool is_known_encoding(const char *name);

#endif
