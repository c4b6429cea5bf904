/* What the fuzz targets share. A target aborts when a promise is broken. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <keyless.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define REQUIRE(condition, ...)                                                                                        \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition);                                    \
            fprintf(stderr, __VA_ARGS__);                                                                              \
            fprintf(stderr, "\n");                                                                                     \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* ---- Each target defines these two ---- */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Passes sound inputs to `keep`, for a fuzzer to start from. */
void make_seeds(void (*keep)(const void *data, size_t size));

/* ---- Taking choices from an input; past its end, each is 0 ---- */

uint64_t take_number(keyless_bytes *rest, size_t width);

/* One byte picks a number below `count`. A digit picks its own number, so that seeds can be read. */
unsigned take_choice(keyless_bytes *rest, unsigned count);

/* ---- Keys ---- */

enum { KEY_IDS = 1 << 15, KEY_ROOM = 72, SHORTEST_DISTINCT_KMER = 10 };

/* With fewer keys, a `sweep` is all tail. */
enum { KEYS_FOR_A_LEVEL = 17000 };

/* The key with this id, in `room`. Different ids give different keys, unless they are shorter k-mers than the above. */
keyless_bytes spell_key(keyless_key_type type, unsigned kmer_length, size_t id, char room[KEY_ROOM]);

/* An int key is its id. */
bool get_by_id(const keyless_table *table, size_t id, uint64_t *value);
keyless_status set_by_id(keyless_table *table, size_t id, uint64_t value);

/* ---- Tables ---- */

/* Picks the kernels for the tables and builds that follow. */
void use_portable_kernels(bool is_portable);

/* A copy in memory of just that size, so that AddressSanitizer sees a read past its end. */
void *duplicate(const void *data, size_t size);

/* The table's file, likewise. */
void *serialize(const keyless_table *table);
bool same_tables(const keyless_table *one, const keyless_table *other);

void require_one_line(const char *message);

/* Makes every sort of look-up, and checks what even a forged table keeps to: single and batch calls agree, an mphf
 * stays in [0, n), and columns and strings can be read. Returns a digest of the answers. */
uint64_t check_lookups(const keyless_table *table);

#endif
