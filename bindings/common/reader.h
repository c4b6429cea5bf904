/* The inline reader as plain functions, for the packages in other languages. It passes no structs but arrays of keys.
 *
 * A package compiles reader.c and lookups.c beside keyless_inline.h and xxhash.h. On x86-64 it defines
 * READER_WITH_AVX2, and compiles lookups.c once more with -march=x86-64-v3 -DREADER_AVX2_COPY, which a CPU that has
 * AVX2 then runs. include/keyless.h explains the terms, and has the numbers of the statuses, kinds and dtypes. */
#ifndef KEYLESS_READER_H
#define KEYLESS_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define READER_API __attribute__((visibility("default")))

/* A call that fails returns a keyless_status, and writes a line of UTF-8 to its `message` of this many bytes. */
#define READER_MESSAGE_BYTES 512

typedef struct keyless_reader keyless_reader;

/* Borrows the bytes until keyless_reader_close. Any number of threads may then use the reader. */
READER_API int keyless_reader_open(const void *bytes, size_t size, bool verify, keyless_reader **reader, char *message);
READER_API void keyless_reader_close(keyless_reader *reader);

/* ---- Describing ---- */

/* From READER_DTYPE on, a fact is that of a column. The key's columns are numbered first, and then the values'. */
typedef enum keyless_reader_number {
    READER_KIND,
    READER_KEYS,
    READER_CHECK_BITS, /* the fp-rate is 2 to the power of minus this */
    READER_SEED,
    READER_FORMAT_VERSION,
    READER_CHANGES,
    READER_KEY_COLUMNS,
    READER_VALUE_COLUMNS,
    READER_METADATA,
    READER_DTYPE,
    READER_SCALE,
    READER_PRECISION,
    READER_LENGTH,
    READER_HAS_NULLS,
    READER_ITEM_BYTES,
    READER_ANSWER_IS_ITEM, /* an answer's low bytes are the item, never a null, so keyless_reader_read may be skipped */
} keyless_reader_number;

READER_API uint64_t keyless_reader_get_number(const keyless_reader *reader, keyless_reader_number fact,
                                              unsigned column);

/* `index` is a column, as above, or else a pair of metadata. */
typedef enum keyless_reader_text {
    READER_METHOD,
    READER_COLUMN_NAME,
    READER_COLUMN_TYPE, /* as in "decimal(10,2)" */
    READER_TIME_ZONE,
    READER_METADATA_NAME,
    READER_METADATA_TEXT,
} keyless_reader_text;

/* Returns the size of the text, which is UTF-8, and copies as much as fits. It adds no zero byte. */
READER_API size_t keyless_reader_get_text(const keyless_reader *reader, keyless_reader_text fact, unsigned index,
                                          char *room, size_t size);

/* ---- Looking up ---- */

/* One column of keys, of the caller's type. The reader converts them, or refuses a type that cannot match. */
typedef struct keyless_reader_keys {
    const void *items;    /* as in a keyless_array; or with `ends`, the bytes of strings, end to end */
    const uint32_t *ends; /* NULL, or where each string ends */
    uint32_t dtype, scale;
    uint32_t has_zone; /* a timestamp that is an instant, and not a time on a wall clock */
} keyless_reader_keys;

/* Gives each key's answer, which is an mphf's number or what keyless_reader_read takes, and whether it is present.
 * Either array may be NULL. It fails if the columns cannot match the table's, or if some key is malformed. */
READER_API int keyless_reader_find(const keyless_reader *reader, const keyless_reader_keys *columns, size_t count,
                                   size_t n, uint64_t *answers, bool *found, char *message);

/* The same for one integer or one string, at less cost. After READER_ASK_FIND, keyless_reader_find has the answer or
 * the error. */
enum { READER_ABSENT, READER_PRESENT, READER_ASK_FIND };
READER_API int keyless_reader_find_integer(const keyless_reader *reader, uint64_t key, uint64_t *answer);
READER_API int keyless_reader_find_string(const keyless_reader *reader, const void *key, size_t size, uint64_t *answer);

/* As keyless_read_column, where `column` counts only the values' columns. A string's item is a pointer into the table
 * and a size_t. The text of a damaged table that was not verified, or of a forged one, may not be UTF-8. */
READER_API void keyless_reader_read(const keyless_reader *reader, unsigned column, const uint64_t *answers,
                                    const bool *found, size_t n, void *items, bool *is_null);

#endif
