/* keyless: read-only maps, filters and minimal perfect hashes that do not store their keys.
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
} keyless_value_type;

/* The type that values had at their source. A table records it, so that a reader can give them back as they were. */
typedef enum keyless_dtype {
    KEYLESS_DTYPE_DEFAULT = 0, /* the source had none; in keyless_info, a table with no values */
    KEYLESS_DTYPE_BOOL,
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
    KEYLESS_DTYPE_TEXT,
    KEYLESS_DTYPE_BYTES,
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
KEYLESS_API const char *keyless_dtype_name(keyless_dtype dtype); /* as in NumPy: "bool", "int8"; or "text", "bytes" */
KEYLESS_API const char *keyless_on_duplicate_name(keyless_on_duplicate rule);

#ifndef KEYLESS_INLINE

/* ---- Options ---- */

/* Called now and then, only on the thread that started the build. `done` and `total` count records within `phase`;
 * `total` is 0 when it is not known. Return false to cancel. */
typedef bool keyless_progress(void *context, const char *phase, uint64_t done, uint64_t total);

/* What a build noticed about its input, for a front end to pass on. */
typedef struct keyless_report {
    /* Windows with a letter that is not a base, malformed keys under options.skip_invalid, and the records counted by
     * keyless_builder_skip. A build that skips more than 19 in 20 fails with KEYLESS_ERROR_KEY, and so does one whose
     * sequences are all shorter than a k-mer. */
    uint64_t skipped;
    uint64_t short_sequences; /* that hold no window */
    /* With options.hex_digits at 0: when most keys have the length of one digest but some do not, that length, the
     * number of the others, and the place of the first of them. Otherwise all three are 0. */
    uint64_t usual_digits, stray_keys, first_stray_place;
} keyless_report;

#define KEYLESS_ANY_DIGITS (~0u)

/* Set `size` and `kind`. Zero means the default in every other field. */
typedef struct keyless_options {
    size_t size; /* sizeof(keyless_options) */
    keyless_kind kind;
    keyless_method method;
    keyless_key_type key_type;
    keyless_value_type value_type;
    keyless_on_duplicate on_duplicate;
    /* Default: the CPUs that the process may use. */
    unsigned threads;
    /* An upper bound on the share of other keys that are not reported absent, from 2^-64 to 1 (no check). It is
     * rounded down to a power of two. Default: 2^-32 for a map or a filter, and 1 for an mphf. */
    double fp_rate;
    /* Seeds the hashing. If the keys crowd together under it, as those picked by another table's numbers do, a build
     * that can read its source again goes on with a seed that follows from the keys; keyless_info has the one used. */
    uint64_t seed;
    /* A cap in bytes on the memory that the build allocates, apart from a table that it returns in memory. Records
     * that do not fit go to scratch files. Default: half of what the process may use. */
    uint64_t memory;
    /* The folder for scratch files, which have no name and so never outlive the process. Default: the folder of the
     * output file, or $TMPDIR (else /var/tmp) for a table returned in memory. */
    const char *tmpdir;
    /* Write no scratch file: read the source again instead, as often as needed. */
    bool no_spill;
    keyless_progress *progress;
    void *progress_context;
    /* A map whose numeric values can be set. It needs a check (fp_rate below 1). Its cells hold any value of the type,
     * unless `value_bits` narrows a uint or an int to 1 to 64 bits. */
    bool is_mutable;
    unsigned value_bits;
    /* For KEYLESS_METHOD_BBHASH only. A level has `gamma` bits per key that reaches it (1 to 1000; default 2). A rank
     * is stored every `rank_interval` bits (a power of two from 64 to 65536; default 512). After `levels` levels (1 to
     * 64; default 25), the signatures of the keys that remain go into a plain table. */
    double gamma;
    unsigned rank_interval;
    unsigned levels;
    /* A filter that also takes batches of excluded keys, and calls those absent with certainty. Its fp_rate may be 1.
     * A key that is both a member and excluded is a conflict: KEYLESS_DUPLICATE_FIRST makes it a member, and _LAST
     * excludes it. */
    bool has_exclusions;
    /* 1 to 64, for KEYLESS_KEY_KMER only. */
    unsigned kmer_length;
    /* For KEYLESS_KEY_HEX only: the number of digits that every key and query must have, or KEYLESS_ANY_DIGITS. With 0,
     * the table fixes the number if all keys have that of one common digest: 32, 40, 56, 64, 96 or 128. */
    unsigned hex_digits;
    /* For a map. It must suit the value type, and hold every value. Sums and mutable maps widen it to 64 bits. Default:
     * for integers, KEYLESS_DTYPE_INT64 if that holds every value that the map can give, and else _UINT64. */
    keyless_dtype value_dtype;
    /* Leave out and count the keys that are not of the key type, which otherwise fail the build. */
    bool skip_invalid;
    /* Unless NULL, filled in when the build succeeds; on a cluster, by keyless_assembler_plan. */
    keyless_report *report;
    /* A map whose value is the number of the key's records. Its batches carry no values, which makes it faster than a
     * sum of ones. Its value type is KEYLESS_VALUE_UINT or _INT, and on_duplicate stays 0 or is KEYLESS_DUPLICATE_SUM.
     */
    bool counts_records;
    /* Keep only the keys that have at least, and at most, this many records. 0 is no limit. With a limit or a
     * histogram, an mphf counts a repeated key once. A filter with exclusions takes neither. */
    uint64_t min_count, max_count;
    /* Called for each number of records that some key has, in ascending order, with the number of those keys before
     * the limits apply. The calls come once the table is complete, on the thread that started the build; on a cluster,
     * from keyless_assembler_finish. */
    void (*histogram)(void *context, uint64_t count, uint64_t keys);
    void *histogram_context;
} keyless_options;

/* Sets an option from its text, as the command line spells both: fp-rate, method, seed, on-duplicate, value-bits,
 * gamma, rank-interval, levels, memory, min-count, max-count, threads, key-type or value-type. For example, "fp-rate"
 * takes "2^-16", and "key-type" takes "kmer:31" and "hex:40". The error's message starts with the name, and says what
 * the option takes. */
KEYLESS_API keyless_status keyless_set_option(keyless_options *options, const char *name, const char *text,
                                              keyless_error *error);

typedef struct keyless_option_help {
    char text[128];    /* what the option does; it may be "", or lead up to the choices */
    char choices[256]; /* the names that it takes, as in "first|last", or ""; a capital letter stands for a number */
} keyless_option_help;

/* Fills in the help for one of those options. Returns false, and changes nothing, if no option has the name. */
KEYLESS_API bool keyless_describe_option(const char *name, keyless_option_help *help);

/* What a front end saw among a map's values. Integers from 0 to 2^63-1 need no flag. */
enum {
    KEYLESS_SAW_NEGATIVE = 1, /* a negative integer, or a signed column whose later values are unseen */
    KEYLESS_SAW_UNSIGNED = 2, /* an integer of 2^63 or more, or an unsigned column */
    KEYLESS_SAW_FLOAT = 4,
    KEYLESS_SAW_TEXT = 8,
    KEYLESS_SAW_BYTES = 16,
    /* The values are parsed from text. Each one that is not a canonical integer counts as text, since a number such as
     * 007 or 2.50 would not be printed as it was written. It may count as a float too. */
    KEYLESS_SAW_PARSED = 32,
};

/* Sets a map's value_type, unless it is set, to the type that gives such values back exactly. `dtype` is the type that
 * they had at their source, or 0; it becomes value_dtype if the map can keep it. Set the other options first. */
KEYLESS_API void keyless_infer_value_type(keyless_options *options, unsigned seen, keyless_dtype dtype);

/* The number of CPUs and the bytes of memory that this process may use, control groups included. */
KEYLESS_API unsigned keyless_available_threads(void);
KEYLESS_API uint64_t keyless_available_memory(void);

/* ---- Building ---- */

typedef struct keyless_builder keyless_builder;

/* Build from arrays. `values` is NULL unless the kind is KEYLESS_MAP. For string values, use a keyless_batch. */
KEYLESS_API keyless_status keyless_build_u64(const keyless_options *options, const uint64_t *keys,
                                             const uint64_t *values, size_t n, keyless_table **table,
                                             keyless_error *error);
KEYLESS_API keyless_status keyless_build_bytes(const keyless_options *options, const keyless_bytes *keys,
                                               const uint64_t *values, size_t n, keyless_table **table,
                                               keyless_error *error);

/* Some records. Set the key array that suits the key type and, for a map, the value array that suits the value type.
 *
 * A record's place orders it for KEYLESS_DUPLICATE_FIRST and _LAST, and locates it in errors. It is any number that
 * grows through the input: places[i], or first_place + i when `places` is NULL. With neither set, a batch continues
 * from the number of records added so far, which suits a single thread. Two values of a key at one place are a
 * conflict. */
typedef struct keyless_batch {
    size_t count;
    const uint64_t *keys_u64;
    const keyless_bytes *keys_bytes;
    const uint64_t *values_u64;
    const keyless_bytes *values_bytes;
    const uint64_t *places;
    bool has_first_place;
    uint64_t first_place;
    bool is_excluded; /* see options.has_exclusions */
    /* For KEYLESS_KEY_KMER: keys_bytes holds sequences. Each window that has only bases is a record, with its
     * sequence's value and place. */
    bool are_sequences;
} keyless_batch;

/* Where a build puts its table. Set `table`, `path` or both. */
typedef struct keyless_output {
    keyless_table **table; /* receives a table in memory; with `path`, the very file that was written, mapped */
    const char *path;      /* the table is streamed to this file, which is replaced as by keyless_save */
    uint64_t records;      /* set on success: the records read, repeats included and exclusions not */
} keyless_output;

/* The streaming builder takes batches without knowing their number. keyless_builder_add keeps no pointer into a batch,
 * and any number of threads may call it at once. After a failure, every later call fails in the same way. A builder
 * finishes once, and must be freed whether it did or not. */
KEYLESS_API keyless_status keyless_builder_new(const keyless_options *options, keyless_builder **builder,
                                               keyless_error *error);
KEYLESS_API keyless_status keyless_builder_add(keyless_builder *builder, const keyless_batch *batch,
                                               keyless_error *error);
KEYLESS_API keyless_status keyless_builder_finish(keyless_builder *builder, keyless_output *output,
                                                  keyless_error *error);
KEYLESS_API void keyless_builder_free(keyless_builder *builder);

/* Counts records that the caller has left out as invalid; see keyless_report. Any thread may call it, and so may a
 * source's `read`. */
KEYLESS_API void keyless_builder_skip(keyless_builder *builder, uint64_t records);

/* Records that the build pulls. `read` passes all of them to keyless_builder_add, from any threads and in any order,
 * and returns the first failure, or one of its own after filling in `error` (which is never NULL).
 *
 * A source that can be read again lets an error name a repeated key and its places, and allows options.no_spill. */
typedef struct keyless_source {
    keyless_status (*read)(void *context, keyless_builder *builder, keyless_error *error);
    void *context;
    bool repeatable;   /* `read` may be called again, and gives the same records with the same places */
    uint64_t expected; /* roughly how many records, or 0; it affects speed only */
} keyless_source;

KEYLESS_API keyless_status keyless_build(const keyless_options *options, const keyless_source *source,
                                         keyless_output *output, keyless_error *error);

/* Converts the content of a file that BooPHF.h saved, for 64-bit keys and its default hasher, to an mphf that gives
 * every key the same number. Such a file has no checksum and does not name its hasher, so `keys` must give the keys
 * that it was built from (as keys_u64, once each); it is refused unless they map one-to-one onto [0, n). */
KEYLESS_API keyless_status keyless_import_bbhash(const void *data, size_t size, const keyless_source *keys,
                                                 keyless_table **table, keyless_error *error);

/* ---- Building on a cluster ----
 *
 * These steps give the same bytes as a build on one machine, for every method but bbhash and cascade. The signatures
 * are cut into any number of equal shares. The caller moves messages between machines:
 *
 *     keyless_route              any machine, for some of the input:  records -> parcels, each for one share
 *     keyless_share_survey       for each share:                      its parcels -> a survey
 *     keyless_assembler_plan     on one machine:                      all surveys -> the plan
 *     keyless_share_solve        for each share:                      its parcels and the plan -> pieces
 *     keyless_assembler_finish   on that machine:                     all pieces -> the table
 *
 * Every step needs the same version and options, apart from threads, memory, tmpdir, no_spill and progress. A message
 * that is damaged, or was made under other options, is refused. A share or an assembler that fails stays failed, and
 * has changed nothing else: free it, and run its steps again on a new one. Add each parcel once, so drop those of a
 * keyless_route that failed. KEYLESS_DUPLICATE_FIRST and _LAST need places that order a key's records across machines.
 * With no_spill, a share whose records exceed its memory fails. Messages need no alignment. */

typedef struct keyless_share keyless_share;
typedef struct keyless_assembler keyless_assembler;

#define KEYLESS_MOST_SHARES (1u << 20)

/* These two fill in `error` when they fail. `send` must copy the parcel. It is called from the caller's and the
 * source's threads, and from the library's own unless options.threads is 1, several at once. `receive` is called on the
 * calling thread, and its piece must last until its next call. */
typedef keyless_status keyless_send(void *context, uint32_t share, keyless_bytes parcel, keyless_error *error);
typedef keyless_status keyless_receive(void *context, keyless_bytes *piece, keyless_error *error);

/* Reads the source once. A parcel holds up to 256 KiB of signatures and values, or one longer string value.
 * The memory budget must exceed 520 bytes for each share. */
KEYLESS_API keyless_status keyless_route(const keyless_options *options, const keyless_source *source, uint32_t shares,
                                         keyless_send *send, void *context, keyless_error *error);

/* Share `index` of `shares`. It also takes parcels that were routed for a multiple of `shares`: with 4 times as many,
 * those for 4 * index to 4 * index + 3. Any number of threads may add, in any order, until it is surveyed or solved.
 * `expected` is roughly its number of records, or 0, and affects speed only. */
KEYLESS_API keyless_status keyless_share_new(const keyless_options *options, uint32_t index, uint32_t shares,
                                             uint64_t expected, keyless_share **share, keyless_error *error);
KEYLESS_API keyless_status keyless_share_add(keyless_share *share, keyless_bytes parcel, keyless_error *error);

/* The survey holds counts, a sample of the values, and the distinct string values. It lasts until the next call. */
KEYLESS_API keyless_status keyless_share_survey(keyless_share *share, keyless_bytes *survey, keyless_error *error);

/* The share need not be the one that was surveyed, nor one of the same number. Solving frees its records. Then each
 * call of keyless_share_next gives one piece, which lasts until the next call, and at last an empty one. */
KEYLESS_API keyless_status keyless_share_solve(keyless_share *share, keyless_bytes plan, keyless_error *error);
KEYLESS_API keyless_status keyless_share_next(keyless_share *share, keyless_bytes *piece, keyless_error *error);
KEYLESS_API void keyless_share_free(keyless_share *share);

/* Add each share's survey once, in any order, and then ask for the plan, which lasts as long as the assembler.
 *
 * `parts` is set to the power of two that the table is cut into. The assembler solves a part itself if it lies in
 * several shares. None does when the number of shares that solve is a power of two, and at most `parts`.
 *
 * A repeated key that is not allowed fails the call with KEYLESS_ERROR_DUPLICATE or _RANGE, and still sets a plan: one
 * to find that key. To have the error name the key and its places, pass that plan to keyless_locate for each source,
 * add the findings as if they were surveys, and call keyless_assembler_plan again. Other failures give an empty plan.
 */
KEYLESS_API keyless_status keyless_assembler_new(const keyless_options *options, keyless_assembler **assembler,
                                                 keyless_error *error);
KEYLESS_API keyless_status keyless_assembler_add(keyless_assembler *assembler, keyless_bytes survey,
                                                 keyless_error *error);
KEYLESS_API keyless_status keyless_assembler_plan(keyless_assembler *assembler, keyless_bytes *plan, uint64_t *parts,
                                                  keyless_error *error);

/* `receive` gives the pieces of share 0, then those of share 1, and so on, and at last an empty one. They are refused
 * unless they come from the very records that were surveyed. Time and scratch space follow the size of the table. */
KEYLESS_API keyless_status keyless_assembler_finish(keyless_assembler *assembler, keyless_receive *receive,
                                                    void *context, keyless_output *output, keyless_error *error);
KEYLESS_API void keyless_assembler_free(keyless_assembler *assembler);

#define KEYLESS_FINDING_BYTES 192
KEYLESS_API keyless_status keyless_locate(const keyless_options *options, const keyless_source *source,
                                          keyless_bytes plan, char finding[KEYLESS_FINDING_BYTES],
                                          keyless_error *error);

#endif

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
 * does not end in a zero byte. Any other number gives an empty string. */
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
    unsigned value_bits;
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
} keyless_info;

/* Valid until keyless_free. Later versions add fields at the end. */
KEYLESS_API const keyless_info *keyless_describe(const keyless_table *table);

#ifdef __cplusplus
}
#endif

#endif
