/* All the formats. */
#ifndef KEYLESS_CLI_FORMAT_H
#define KEYLESS_CLI_FORMAT_H

#include "input/fasta.h"
#include "input/lines.h"
#include "input/rows.h"

/* Each format in turn, and then NULL. */
const format *format_number(size_t number);

#endif
