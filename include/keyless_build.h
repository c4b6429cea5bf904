/* The half of keyless's interface that makes tables. Include keyless.h, which has the other half, and includes this. */
#ifndef KEYLESS_BUILD_H
#define KEYLESS_BUILD_H

#include "keyless.h"

#ifdef __cplusplus
extern "C" {
#endif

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
    /* The columns to record, which the build copies. key_type and value_type follow from them, and may stay 0. A lone
     * column may leave its dtype at 0, to add only a name to those types. With them, a batch may give its keys or
     * values as arrays; for a key of several columns that are not all text, and for KEYLESS_VALUE_ROW, it must.
     *
     * A key of several columns is one key only if each column agrees. Keys cannot be floats, durations or vectors.
     * Values may be null, unless they are summed or mutable. KEYLESS_VALUE_ROW needs method slots or auto. */
    const keyless_column *key_columns, *value_columns;
    unsigned key_column_count, value_column_count;
    /* Up to 1024 pairs with distinct names that are not empty, and up to 1 MiB in all. The build copies them. */
    const keyless_pair *metadata;
    unsigned metadata_count;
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
    bool is_excluded; /* see options.has_exclusions; in an update, the keys are removed, and have no values */
    /* For KEYLESS_KEY_KMER: keys_bytes holds sequences. Each window that has only bases is a record, with its
     * sequence's value and place. */
    bool are_sequences;
    /* In place of the arrays above: one for each of options.key_columns, or of options.value_columns. A null key, or
     * one that its column cannot hold exactly, is a KEYLESS_ERROR_KEY unless options.skip_invalid is set. The items
     * of a lone value column with no dtype are those of values_u64 or values_bytes. */
    const keyless_array *key_arrays, *value_arrays;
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

/* ---- Updating ----
 *
 * An update adds, replaces and removes keys of a map or a filter, without the build's input. The result is a new table:
 * the unchanged base, and each changed key's signature and value. Every key of the base and of each update gets the
 * right answer, at any fp-rate, and a removed key is absent. The changes must fit in memory.
 *
 * The source's batches are as for a build of that table, and may always give their keys and values as arrays. Those
 * with `is_excluded` hold keys to remove. A key that is both added and removed is a KEYLESS_ERROR_DUPLICATE.
 *
 * `options` may be NULL. Only these fields count: threads, memory, progress, skip_invalid and report; on_duplicate,
 * for a key with two values in this update (error, first or last); and two for a lone column of numbers, whose dtype
 * widens to hold the new values. value_columns says which dtype the arrays have, and value_type whether values_u64 are
 * signed. Both default to the column's dtype.
 *
 * To replace the table's own file with no other writer's change lost, open it with KEYLESS_LOCK and give its path as
 * the output. output.records is set to the number of keys that the update names. */

KEYLESS_API keyless_status keyless_update(const keyless_table *table, const keyless_options *options,
                                          const keyless_source *changes, keyless_output *output, keyless_error *error);

/* The same in two steps. A patch holds only the changes, and applies to a table with these very bytes and no other. */
KEYLESS_API keyless_status keyless_make_patch(const keyless_table *table, const keyless_options *options,
                                              const keyless_source *changes, keyless_bytes *patch,
                                              keyless_error *error);
KEYLESS_API keyless_status keyless_apply_patch(const keyless_table *table, const keyless_options *options,
                                               keyless_bytes patch, keyless_output *output, keyless_error *error);
KEYLESS_API void keyless_free_patch(keyless_bytes patch);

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

#ifdef __cplusplus
}
#endif

#endif
