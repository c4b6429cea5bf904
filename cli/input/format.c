#include "input/format.h"

static const format *const FORMATS[] = {&FORMAT_LINES, &FORMAT_TSV, &FORMAT_CSV, &FORMAT_U64LE, &FORMAT_FASTA};

const format *format_number(size_t number) {
    return number < sizeof FORMATS / sizeof FORMATS[0] ? FORMATS[number] : NULL;
}
