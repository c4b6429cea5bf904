/* keyless: read-only maps, filters and minimal perfect hashes that do not store their keys.
 *
 * This header has the calls that read tables. It includes keyless_build.h, which has those that make them.
 *
 * A key that was in the build always gets the right answer. The same records and options give the same bytes on any
 * CPU, with any thread count or memory budget.
 *
 * The library never prints, exits or keeps global state, and its threads end with the call that started them. No call
 * needs more than 64 KiB of its caller's stack.
 * Set KEYLESS_CPU=avx2 or portable in the environment to limit the instruction sets that it picks at run time. */
#ifndef KEYLESS_H
#define KEYLESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KEYLESS_VERSION "0.1.0"

#ifdef KEYLESS_INLINE /* this is the copy in keyless_inline.h, which reads tables with no library */
#define KEYLESS_API static inline
#else
#define KEYLESS_API __attribute__((visibility("default")))
#endif

/* The version of the library in use, which may differ from this header's. */
KEYLESS_API const char *keyless_version(void);

typedef struct keyless_table keyless_table;

/* A string of any bytes. `data` may be NULL when `size` is 0. */
typedef struct keyless_bytes {
    const void *data;
    size_t size;
} keyless_bytes;

/* ---- Errors ---- */

typedef enum keyless_status {
    KEYLESS_OK = 0,
    KEYLESS_ERROR_ARGUMENT,  /* options or records that make no sense, or a call that this table does not support */
    KEYLESS_ERROR_MEMORY,    /* the system has no more, or options.memory is too small */
    KEYLESS_ERROR_IO,        /* see system_error */
    KEYLESS_ERROR_FORMAT,    /* not a table, a damaged one, or one of a later version */
    KEYLESS_ERROR_DUPLICATE, /* a repeated key that options.on_duplicate does not allow */
    KEYLESS_ERROR_RANGE,     /* a value or a sum that does not fit */
    KEYLESS_ERROR_LIMIT,     /* too many keys, or keys chosen to crowd one part of the table */
    KEYLESS_ERROR_CANCELLED, /* the progress callback returned false */
    KEYLESS_ERROR_ABSENT,    /* a key to set is not in the table */
    KEYLESS_ERROR_KEY,       /* a record's key is not of the key type; see key and places[0] */
    KEYLESS_ERROR_PATCH,     /* a patch for another table, or for another state of this one */
} keyless_status;

#define KEYLESS_UNKNOWN_PLACE UINT64_MAX

/* Owned by the caller and written only on failure. Every call accepts NULL in its place. */
typedef struct keyless_error {
    keyless_status status;
    int system_error;  /* errno, or 0 */
    char message[512]; /* one line of UTF-8 */
    /* For front ends that word a failure about one key themselves: */
    char key[128];      /* the key as message shows it (quoted, escaped, shortened), or "" when it is not known */
    uint64_t places[2]; /* its first record and the one in conflict (see keyless_batch), or KEYLESS_UNKNOWN_PLACE */
} keyless_error;

/* A key, or other text of the user's, as errors show it: quoted, escaped, and shortened to fit. */
typedef struct keyless_quoted {
    char text[128];
} keyless_quoted;

KEYLESS_API keyless_quoted keyless_quote(keyless_bytes text);

/* ---- Kinds, methods and types ---- */

typedef enum keyless_kind {
    KEYLESS_MAP = 1, /* answers with the key's value */
    KEYLESS_FILTER,  /* answers present or absent */
    KEYLESS_MPHF,    /* answers with the key's own number in [0, n) */
} keyless_kind;

typedef enum keyless_method {
    KEYLESS_METHOD_AUTO = 0, /* picks sweep, ribbon, slots or entropy, by the rule in docs/methods.md */
    KEYLESS_METHOD_SWEEP,    /* mphf */
    KEYLESS_METHOD_SLOTS,    /* map, filter: sweep and a cell per key; can be mutable */
    KEYLESS_METHOD_RIBBON,   /* map, filter: a banded linear system, the smallest for narrow cells */
    KEYLESS_METHOD_PEEL,     /* map, filter: the Bloomier filter's XOR table; can be mutable */
    KEYLESS_METHOD_BBHASH,   /* mphf: BBHash's levels of bit arrays */
    KEYLESS_METHOD_ENTROPY,  /* map: skewed values at close to their entropy; also any filter with exclusions */
    KEYLESS_METHOD_CASCADE,  /* map: the Bloomier paper's Bloom filters, for up to 16 distinct values; in memory only */
    KEYLESS_METHOD_SPLIT,    /* mphf: the smallest, at 1.5 bits per key; slower to build and to query than sweep */
} keyless_method;

typedef enum keyless_key_type {
    KEYLESS_KEY_DEFAULT = 0, /* KEYLESS_KEY_INT for keyless_build_u64, else KEYLESS_KEY_TEXT */
    KEYLESS_KEY_TEXT,        /* UTF-8, which the caller vouches for; compared byte for byte */
    KEYLESS_KEY_BYTES,
    KEYLESS_KEY_INT, /* 64 bits; negative numbers are taken modulo 2^64 */
    /* These two are passed as text. A malformed key fails a build, and is absent from a table; see keyless_check_keys.
     */
    KEYLESS_KEY_HEX,  /* an even number of hex digits, up to 8192, in either case: the bytes that they stand for */
    KEYLESS_KEY_KMER, /* options.kmer_length of A, C, G and T (or U) in either case; one key with its reverse complement
                       */
} keyless_key_type;

/* Numbers travel as uint64_t: an int in two's complement, a float as the bits of its double. */
typedef enum keyless_value_type {
    KEYLESS_VALUE_DEFAULT = 0, /* KEYLESS_VALUE_UINT for a map; in keyless_info, a table with no values */
    KEYLESS_VALUE_UINT,
    KEYLESS_VALUE_INT,
    KEYLESS_VALUE_FLOAT,
    KEYLESS_VALUE_TEXT, /* equal strings are stored once */
    KEYLESS_VALUE_BYTES,
    /* Several value columns, or one of vectors, decimals or UUIDs. An answer is a row's number, for
     * keyless_read_column. A build chooses this type from its columns. */
    KEYLESS_VALUE_ROW,
} keyless_value_type;

/* The type that keys or values had at their source. A table records it, so that a reader can give values back as they
 * were. The comments say what an item of a keyless_array is, where the name does not. */
typedef enum keyless_dtype {
    KEYLESS_DTYPE_DEFAULT = 0, /* the source had none; in keyless_info, a table with no values */
    KEYLESS_DTYPE_BOOL,        /* a byte */
    KEYLESS_DTYPE_INT8,
    KEYLESS_DTYPE_INT16,
    KEYLESS_DTYPE_INT32,
    KEYLESS_DTYPE_INT64,
    KEYLESS_DTYPE_UINT8,
    KEYLESS_DTYPE_UINT16,
    KEYLESS_DTYPE_UINT32,
    KEYLESS_DTYPE_UINT64,
    KEYLESS_DTYPE_FLOAT16,
    KEYLESS_DTYPE_FLOAT32,
    KEYLESS_DTYPE_FLOAT64,
    KEYLESS_DTYPE_TEXT,      /* keyless_bytes */
    KEYLESS_DTYPE_BYTES,     /* keyless_bytes */
    KEYLESS_DTYPE_DATE,      /* int32_t: days since 1970-01-01 */
    KEYLESS_DTYPE_TIMESTAMP, /* int64_t: 10^-scale seconds since then, in UTC if it has a time zone */
    KEYLESS_DTYPE_DURATION,  /* int64_t: 10^-scale seconds; for values only, as floats are */
    KEYLESS_DTYPE_DECIMAL,   /* 128 bits, little-endian, in two's complement: the number times 10^scale */
    KEYLESS_DTYPE_UUID,      /* 16 bytes, in the order in which they are written */
    KEYLESS_DTYPE_HEX,       /* keyless_bytes, as for KEYLESS_KEY_HEX; for keys only */
    KEYLESS_DTYPE_KMER,      /* keyless_bytes, as for KEYLESS_KEY_KMER; for keys only */
} keyless_dtype;

/* A filter counts a repeated key once, and so does a map when the values agree. This decides the other cases. */
typedef enum keyless_on_duplicate {
    KEYLESS_DUPLICATE_ERROR = 0,
    KEYLESS_DUPLICATE_FIRST, /* keep the record with the lowest place */
    KEYLESS_DUPLICATE_LAST,  /* keep the record with the highest place */
    KEYLESS_DUPLICATE_SUM,   /* add the numeric values of all the key's records, equal or not */
    KEYLESS_DUPLICATE_DROP,  /* leave out a key that has two different values */
} keyless_on_duplicate;

/* The name that the command line uses for a constant ("map", "sweep", "text"), or NULL past the last one. */
KEYLESS_API const char *keyless_kind_name(keyless_kind kind);
KEYLESS_API const char *keyless_method_name(keyless_method method);
KEYLESS_API const char *keyless_key_type_name(keyless_key_type type);
KEYLESS_API const char *keyless_value_type_name(keyless_value_type type);
KEYLESS_API const char *keyless_dtype_name(keyless_dtype dtype); /* "bool", "int8", "text", "date" */
KEYLESS_API const char *keyless_on_duplicate_name(keyless_on_duplicate rule);

/* ---- Columns ----
 *
 * A table may record the names and types of its key's columns and of its values, so that every program reads them
 * alike. These calls work on the other tables too, which have one key column and at most one value column, with no
 * names. */

#define KEYLESS_MOST_KEY_COLUMNS 16
#define KEYLESS_MOST_VALUE_COLUMNS 1024

typedef struct keyless_column {
    const char *name; /* UTF-8 of up to 1024 bytes; NULL is "", and a table never gives NULL */
    keyless_dtype dtype;
    unsigned scale;     /* digits after the point: 0 to 38 in a decimal; 0, 3, 6 or 9 in the seconds of a time */
    unsigned precision; /* a decimal's digits in all, 1 to 38 */
    unsigned length; /* the numbers in a vector, or 0 for one number; a k-mer's k; a hex key's digits, or 0 for any */
    const char *time_zone; /* of a timestamp, as in "UTC" or "Europe/Oslo"; NULL or "" for a time with no zone */
    /* A table fills these in for its value columns, and a build ignores them: */
    bool has_nulls;
    unsigned bits; /* that each key's value takes, apart from the text of strings */
} keyless_column;

/* Some items of one column. */
typedef struct keyless_array {
    const void *items;   /* end to end, each of keyless_item_size bytes; any alignment works but for keyless_bytes */
    const bool *is_null; /* for each item, or NULL if none is; a null item's content is ignored */
    /* For keys: the type of these items, if it is not the column's. Equal keys are one key whatever their type, so
     * booleans, integers and decimals match each other, and so do text and bytes, timestamps of any scale and zone, and
     * dates and timestamps with no zone. As always, an integer column takes numbers modulo 2^64. */
    const keyless_column *type;
} keyless_array;

typedef struct keyless_pair {
    const char *name, *text; /* UTF-8 */
} keyless_pair;

KEYLESS_API size_t keyless_item_size(const keyless_column *column);

/* The type as messages show it: "int32", "float32[384]", "decimal(10,2)", "timestamp[us, UTC]", "kmer:31". */
KEYLESS_API keyless_quoted keyless_column_type(const keyless_column *column);

/* keyless_info has the numbers of these. Their strings point into the table. Past the end, they give empty ones. */
KEYLESS_API keyless_column keyless_key_column(const keyless_table *table, unsigned index);
KEYLESS_API keyless_column keyless_value_column(const keyless_table *table, unsigned index);
KEYLESS_API keyless_pair keyless_metadata(const keyless_table *table, unsigned index); /* in the order of the names */

/* As keyless_get_many_u64, for n keys in `count` arrays, one for each key column. A key with a null is absent.
 *
 * KEYLESS_ERROR_ARGUMENT means that the arrays' number or types cannot match, and nothing is answered; n may be 0, to
 * check only that. KEYLESS_ERROR_KEY names the first malformed key, as keyless_check_keys does, with its position in
 * places[0]; all keys are still answered, and those are absent. The call allocates memory.
 *
 * A table with no recorded key columns whose keys are fields joined by tabs takes one array of strings for each field.
 */
KEYLESS_API keyless_status keyless_get_many_columns(const keyless_table *table, const keyless_array *keys, size_t count,
                                                    size_t n, uint64_t *values, bool *found, keyless_error *error);

/* Turns n answers of any of a map's _get calls into the items of one value column. The item of a null value or of an
 * absent key is zero or empty, and true in `is_null`. Either array of bool may be NULL; for `found`, that means all.
 * Strings point into the table. To read several columns, take about a thousand answers at a time through all of them:
 * a key's values lie side by side, so only the first column waits for memory. */
KEYLESS_API void keyless_read_column(const keyless_table *table, unsigned index, const uint64_t *values,
                                     const bool *found, size_t n, void *items, bool *is_null);

/* ---- Looking up ----
 *
 * Any number of threads may query one table. Use the _u64 calls for KEYLESS_KEY_INT and the _bytes calls for the other
 * key types: a key of the wrong sort is absent. The _many calls overlap their cache misses, so they are several times
 * faster on large tables. They run on the calling thread. Their numbers may take
 * the place of their integer keys, in the same array; arrays must not overlap in any other way. */

/* K-mers of up to 32 bases may also be packed, for the _u64 calls and for keys_u64 in a build: two bits for each of A,
 * C, G, T = 0 to 3, with the first base highest, and of either strand. A number of more than 2k bits is malformed. */

#define KEYLESS_ABSENT UINT64_MAX

/* An mphf's number for the key, or KEYLESS_ABSENT. */
KEYLESS_API uint64_t keyless_index_u64(const keyless_table *table, uint64_t key);
KEYLESS_API uint64_t keyless_index_bytes(const keyless_table *table, const void *key, size_t size);
KEYLESS_API void keyless_index_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *indexes);
KEYLESS_API void keyless_index_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                          uint64_t *indexes);

/* Whether the key is present, in a table of any kind. One with no check (fp_rate 1) may call any key present
 * that it does not exclude. */
KEYLESS_API bool keyless_contains_u64(const keyless_table *table, uint64_t key);
KEYLESS_API bool keyless_contains_bytes(const keyless_table *table, const void *key, size_t size);
KEYLESS_API void keyless_contains_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, bool *found);
KEYLESS_API void keyless_contains_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                             bool *found);

/* A map's value for the key (or an mphf's number). An absent key's value is set to KEYLESS_ABSENT, which a member can
 * also have: go by the result, or by `found`, which may be NULL. */
KEYLESS_API bool keyless_get_u64(const keyless_table *table, uint64_t key, uint64_t *value);
KEYLESS_API bool keyless_get_bytes(const keyless_table *table, const void *key, size_t size, uint64_t *value);
KEYLESS_API void keyless_get_many_u64(const keyless_table *table, const uint64_t *keys, size_t n, uint64_t *values,
                                      bool *found);
KEYLESS_API void keyless_get_many_bytes(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                        uint64_t *values, bool *found);

/* Answers, as keyless_get_many_bytes does, for each window of a k-mer's length in a sequence, and returns their number:
 * 0 for a shorter sequence or another key type. A window with a letter that is not a base is absent, and false in
 * `is_kmer`. Any of the three arrays may be NULL. */
KEYLESS_API size_t keyless_get_kmers(const keyless_table *table, const void *sequence, size_t size, uint64_t *values,
                                     bool *found, bool *is_kmer);

/* The most bases that keyless_match_reads can ask for. */
#define KEYLESS_LONGEST_MATCH 1000

/* The bases that a read should share with a table of k-mers: enough k-mers in a row for 32 check bits in all, or one
 * k-mer if the table has no check. It is 0 for another key type. */
KEYLESS_API unsigned keyless_default_min_match(const keyless_table *table);

/* Screens reads. One matches if a run of consecutive windows, all present, holds min_match - k + 1 distinct k-mers; so
 * a tail of one repeated base counts once. `min_match` is from k to KEYLESS_LONGEST_MATCH, or 0 for the default. Most
 * windows are never looked up, and a few hundred reads in a call overlap their cache misses. */
KEYLESS_API keyless_status keyless_match_reads(const keyless_table *table, const keyless_bytes *reads, size_t n,
                                               unsigned min_match, bool *matches, keyless_error *error);

/* Whether keys are well formed, so that a caller can tell a mistaken query from an absent one. Returns the position of
 * the first that cannot be a key of the table, and says why in `error`; or n if there is none. Hex keys need hex digits
 * only, and as many as the table fixes. K-mers need the table's number of letters, each a base or one of the IUPAC
 * codes for an uncertain base, such as N: a k-mer with one of those is well formed, and absent. Text and bytes are
 * always well formed, and in a table of integers no string is. */
KEYLESS_API size_t keyless_check_keys(const keyless_table *table, const keyless_bytes *keys, size_t n,
                                      keyless_error *error);

/* A map with text or bytes values answers with a string's number; this gives the string. It points into the table and
 * does not end in a zero byte. A null, or any other number, gives an empty string. */
KEYLESS_API keyless_bytes keyless_value_bytes(const keyless_table *table, uint64_t value);

/* ---- Viewing a buffer ---- */

/* Skip the checksum of the table's body, for an open in constant time. A damaged table may then answer wrongly, but
 * never reads out of bounds. */
#define KEYLESS_NO_VERIFY 1u

/* Borrows a buffer, which must stay unchanged until keyless_free. Any alignment works, and 64 bytes is fastest. */
KEYLESS_API keyless_status keyless_view(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                                        keyless_error *error);

#ifdef KEYLESS_INLINE
/* The same without malloc. `storage` is the table from then on, and need not be freed. */
KEYLESS_API keyless_status keyless_view_in(keyless_table *storage, const void *buffer, size_t size, unsigned flags,
                                           keyless_error *error);
#endif

/* Whether these first bytes of a file (8 are enough) begin a table, of any version, whole or not. */
KEYLESS_API bool keyless_has_magic(const void *buffer, size_t size);

/* Accepts NULL. */
KEYLESS_API void keyless_free(keyless_table *table);

#ifndef KEYLESS_INLINE

/* ---- Changing values ---- */

/* Sets a key's value in a mutable map, in constant time. The caller needs the table to itself. A failure changes
 * nothing: KEYLESS_ERROR_RANGE for a value that does not fit, and KEYLESS_ERROR_ABSENT for a key that was not in the
 * build. With probability fp_rate such a key goes unnoticed, and overwrites another key's value.
 *
 * Only this table changes, never its file, until keyless_save. A view cannot be changed. A table opened with
 * KEYLESS_NO_VERIFY is verified by the first call. */
KEYLESS_API keyless_status keyless_set_u64(keyless_table *table, uint64_t key, uint64_t value, keyless_error *error);
KEYLESS_API keyless_status keyless_set_bytes(keyless_table *table, const void *key, size_t size, uint64_t value,
                                             keyless_error *error);

/* The same for a key that comes as `count` arrays of one item, as in keyless_get_many_columns. */
KEYLESS_API keyless_status keyless_set_columns(keyless_table *table, const keyless_array *key, size_t count,
                                               uint64_t value, keyless_error *error);

/* ---- Files and buffers ---- */

/* For keyless_open and keyless_load: take turns with the file's other writers. The call refuses a file that may not be
 * written, waits for its lock, and holds that until keyless_free. The table can then be saved once, to that file only,
 * and no change by another writer is lost. Every other save or build waits for the lock before it replaces the file. */
#define KEYLESS_LOCK 2u

/* keyless_open maps the file: processes share its pages, and it may exceed memory. Replace such a file by renaming, as
 * keyless_save does, never by writing into it. keyless_load reads it into private memory, on huge pages where the
 * system has them, which makes look-ups in large tables faster; it also accepts a pipe. */
KEYLESS_API keyless_status keyless_open(const char *path, unsigned flags, keyless_table **table, keyless_error *error);
KEYLESS_API keyless_status keyless_load(const char *path, unsigned flags, keyless_table **table, keyless_error *error);

/* As keyless_view, but with a private copy of the buffer. */
KEYLESS_API keyless_status keyless_copy(const void *buffer, size_t size, unsigned flags, keyless_table **table,
                                        keyless_error *error);

/* Replaces the file all at once and durably: after a failure or a crash, `path` holds the old content or the new.
 * An existing file keeps its permissions, and a symbolic link is followed. A signal that interrupts the wait for
 * the file's lock (see KEYLESS_LOCK) fails the call, with EINTR. */
KEYLESS_API keyless_status keyless_save(const keyless_table *table, const char *path, keyless_error *error);

/* The size of the table's file, and that many bytes of it written to `buffer`. */
KEYLESS_API size_t keyless_size_bytes(const keyless_table *table);
KEYLESS_API void keyless_serialize(const keyless_table *table, void *buffer);

#endif

/* ---- Describing ---- */

typedef struct keyless_info {
    keyless_kind kind;
    keyless_method method; /* never KEYLESS_METHOD_AUTO */
    keyless_key_type key_type;
    keyless_value_type value_type;
    unsigned format_version;
    unsigned check_bits; /* fp_rate is 2^-check_bits */
    unsigned value_bits; /* in each key's cell; of all the value columns, apart from vectors and the text of strings */
    bool is_mutable;
    double fp_rate;
    uint64_t keys;    /* distinct keys */
    uint64_t strings; /* distinct string values */
    uint64_t seed;
    bool has_exclusions; /* excluded keys do not count in `keys` */
    unsigned kmer_length;
    unsigned hex_digits; /* that every hex key has, or 0 if the table fixes none */
    keyless_dtype value_dtype;
    /* Those of tab, comma, semicolon, bar and colon that every text or bytes key holds, as a C string. A line of
     * queries with one of them is a whole key rather than columns. A table of format version 1 does not say, and has
     * "". */
    char key_delimiters[8];
    unsigned key_columns, value_columns, metadata; /* how many there are; only a map has value columns */
    bool records_key_columns; /* they have names, are several, or have a type that the key type does not imply */
    /* Of an updated table: the keys whose answers updates have changed, and the bytes that those take. Its count of
     * keys goes by what the base answers, so it may be off by the fp-rate's share of the changes. */
    uint64_t changes, change_bytes;
    unsigned base_version;          /* the format version that the table was built with, which an update may raise */
    keyless_dtype base_value_dtype; /* the value_dtype that it was built with, which an update may widen */
} keyless_info;

/* Valid until keyless_free. Later versions add fields at the end. */
KEYLESS_API const keyless_info *keyless_describe(const keyless_table *table);

#ifdef __cplusplus
}
#endif

#ifndef KEYLESS_INLINE
#include "keyless_build.h"
#endif

#endif
