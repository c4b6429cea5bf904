// The three structures that Arrow's C data interface fixes.
#ifndef ARROW_H
#define ARROW_H

#include <stdint.h>

typedef struct arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct arrow_schema **children, *dictionary;
    void (*release)(struct arrow_schema *);
    void *private_data;
} arrow_schema;

typedef struct arrow_array {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct arrow_array **children, *dictionary;
    void (*release)(struct arrow_array *);
    void *private_data;
} arrow_array;

typedef struct arrow_stream {
    int (*get_schema)(struct arrow_stream *, arrow_schema *);
    int (*get_next)(struct arrow_stream *, arrow_array *);
    const char *(*get_last_error)(struct arrow_stream *);
    void (*release)(struct arrow_stream *);
    void *private_data;
} arrow_stream;

#define ARROW_INTEGERS "csilCSIL" // the formats from KEYLESS_DTYPE_INT8 on
#define ARROW_NUMBERS ARROW_INTEGERS "efg"
#define ARROW_TIME_UNITS "smun" // for the scales 0, 3, 6 and 9
#define ARROW_EXTENSION_NAME "ARROW:extension:name"
#define ARROW_UUID "arrow.uuid"

enum { LONGEST_INLINE_VIEW = 12 };

#endif
