#include "keys.h"

#include "system.h"

#include <string.h>

enum { SHORTEST_STRING = 10, LONGEST_STRING = 50, STRING_WORDS = (LONGEST_STRING + 7) / 8 };

/* Output number `index` of SplitMix64. It is a bijection, so keys are distinct without a check. */
static uint64_t random_word(uint64_t index) {
    uint64_t word = (index + 1) * 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

static const uint64_t *make_integers(uint64_t first, size_t count) {
    uint64_t *integers = bench_map(count * sizeof *integers);
    for (size_t i = 0; i < count; i++) integers[i] = random_word(first + i);
    return integers;
}

/* Random bytes, end to end. Each string is written at full length, and the next one overwrites the excess. */
static const keyless_bytes *make_strings(uint64_t first, size_t count) {
    keyless_bytes *strings = bench_map(count * sizeof *strings);
    char *end = bench_map(count * STRING_WORDS * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        uint64_t index = (first + i) * (STRING_WORDS + 1);
        for (size_t w = 0; w < STRING_WORDS; w++) {
            uint64_t word = random_word(index + w);
            memcpy(end + w * sizeof word, &word, sizeof word);
        }
        size_t size = SHORTEST_STRING + random_word(index + STRING_WORDS) % (LONGEST_STRING - SHORTEST_STRING + 1);
        strings[i] = (keyless_bytes){end, size};
        end += size;
    }
    return strings;
}

bench_keys bench_make_keys(bench_sort sort, uint64_t first, size_t count) {
    if (sort == BENCH_INTEGERS) return (bench_keys){.integers = make_integers(first, count), .count = count};
    return (bench_keys){.strings = make_strings(first, count), .count = count};
}

/* From the far end of the sequence. */
uint64_t bench_value_word(uint64_t index) { return random_word(INT64_MAX - index); }

void bench_make_values(bench_settings *settings, size_t count) {
    const size_t bits = settings->value_bits;
    uint64_t *values = bench_map(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = bench_value_word(i) >> (64 - bits);
    settings->values = values;
    if (bits != 8 && bits != 16 && bits != 32) return;
    char *narrow = bench_map(count * bits / 8);
    for (size_t i = 0; i < count; i++) memcpy(narrow + i * bits / 8, &values[i], bits / 8);
    settings->narrow_values = narrow;
}

bench_keys bench_slice(const bench_keys *keys, size_t first, size_t count) {
    size_t left = keys->count - first;
    return (bench_keys){
        .integers = keys->integers ? keys->integers + first : NULL,
        .strings = keys->strings ? keys->strings + first : NULL,
        .count = count < left ? count : left,
    };
}
