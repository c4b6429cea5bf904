/* Numbers on a command line. */
#ifndef BENCH_COUNT_H
#define BENCH_COUNT_H

#include <stddef.h>

/* A whole number from 1 to `most`, which may be written as 1e8. Any other text, or NULL, ends the process. */
size_t bench_parse_count(const char *what, const char *text, double most);

#endif
