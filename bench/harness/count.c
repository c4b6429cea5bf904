#include "count.h"

#include "system.h"

#include <stdlib.h>

size_t bench_parse_count(const char *what, const char *text, double most) {
    char *end = NULL;
    double count = text ? strtod(text, &end) : 0;
    if (!(count >= 1 && count <= most) || *end || count != (double)(size_t)count)
        bench_fail("%s needs a whole number from 1 to %.0f", what, most);
    return (size_t)count;
}
