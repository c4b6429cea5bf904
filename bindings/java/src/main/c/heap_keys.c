/* Java may pass a pointer into its heap as an argument, but not inside a struct, so the structs are filled in here. */
#include "reader.h"

enum { MOST_COLUMNS = 16 };

/* Five numbers of a Java int[]. `ends_at` is negative for a column that does not hold strings. */
typedef struct key_layout {
    int32_t items_at, ends_at;
    uint32_t dtype, scale, has_zone;
} key_layout;

/* As keyless_reader_find, for columns that are parts of `items` and `ends`. */
READER_API int keyless_java_find(const keyless_reader *reader, const char *items, const uint32_t *ends,
                                 const key_layout *layouts, uint32_t count, uint32_t n, uint64_t *answers, bool *found,
                                 char *message) {
    keyless_reader_keys columns[MOST_COLUMNS] = {0};
    for (uint32_t c = 0; c < count && c < MOST_COLUMNS; c++) { /* the reader refuses more without reading them */
        const key_layout at = layouts[c];
        columns[c] = (keyless_reader_keys){items + at.items_at, at.ends_at < 0 ? NULL : ends + at.ends_at, at.dtype,
                                           at.scale, at.has_zone};
    }
    return keyless_reader_find(reader, columns, count, n, answers, found, message);
}
