/* The hashes of docs/format.md, and keys that have any signature one chooses. All are for seed 0. */
#ifndef TESTS_SIGNATURES_H
#define TESTS_SIGNATURES_H

#include <stdint.h>

#define MIX_1 UINT64_C(0xbf58476d1ce4e5b9)
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

typedef struct signature {
    uint64_t high, low;
} signature;

/* Modulo 2^64. */
uint64_t divide_by_odd(uint64_t product, uint64_t factor);

uint64_t salt_of(uint64_t number);
uint64_t remix(signature given, uint64_t salt);

/* The signature with this `low` that remixes to `remixed.high`. */
signature unremix(signature remixed, uint64_t salt);

uint64_t integer_with_signature(uint64_t high);

enum { FORGED_STRING_BYTES = 16 };
void forge_string(signature wanted, char string[FORGED_STRING_BYTES]);

#endif
