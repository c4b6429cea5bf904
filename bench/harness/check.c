#include "check.h"

#include "keys.h"
#include "system.h"

#include <math.h>

/* Answers at most BENCH_BATCH_KEYS keys. */
static void answer_both_ways(const bench_table *table, const bench_keys *keys, uint64_t *answers) {
    const bench_contender *contender = table->contender;
    _Alignas(64) uint64_t batch[BENCH_BATCH_KEYS];
    if (contender->batch) contender->batch(table->handle, keys, batch);
    for (size_t i = 0; i < keys->count; i++) {
        bench_keys key = bench_slice(keys, i, 1);
        answers[i] = contender->loop(table->handle, &key);
        if (contender->batch &&
            answers[i] != (contender->promise == BENCH_MEMBERSHIP ? ((uint8_t *)batch)[i] : batch[i]))
            bench_fail("%s: a batch and a single look-up disagree", contender->name);
    }
}

static void check_bijection(const bench_table *table) {
    size_t n = table->members.count;
    size_t taken_bytes = n / 8 + 1;
    uint8_t *taken = bench_map(taken_bytes);
    uint64_t answers[BENCH_BATCH_KEYS];
    for (size_t first = 0; first < n; first += BENCH_BATCH_KEYS) {
        bench_keys keys = bench_slice(&table->members, first, BENCH_BATCH_KEYS);
        answer_both_ways(table, &keys, answers);
        for (size_t i = 0; i < keys.count; i++) {
            uint8_t bit = (uint8_t)(1U << (answers[i] % 8));
            if (answers[i] >= n || (taken[answers[i] / 8] & bit))
                bench_fail("%s: the number of key %zu is out of range or taken", table->contender->name, first + i);
            taken[answers[i] / 8] |= bit;
        }
    }
    bench_unmap(taken, taken_bytes);
}

static void check_answers(const bench_table *table) {
    const uint64_t *values = table->settings->values;
    uint64_t answers[BENCH_BATCH_KEYS];
    for (size_t first = 0; first < table->members.count; first += BENCH_BATCH_KEYS) {
        bench_keys keys = bench_slice(&table->members, first, BENCH_BATCH_KEYS);
        answer_both_ways(table, &keys, answers);
        for (size_t i = 0; i < keys.count; i++)
            if (answers[i] != (values ? values[first + i] : 1))
                bench_fail("%s: the answer for key %zu is wrong", table->contender->name, first + i);
    }
}

void bench_check_members(const bench_table *table) {
    if (table->contender->promise == BENCH_BIJECTION)
        check_bijection(table);
    else if (table->contender->promise != BENCH_NO_PROMISE)
        check_answers(table);
}

double bench_check_others(const bench_table *table, const bench_keys *others) {
    const uint64_t absent = table->contender->promise == BENCH_MEMBERSHIP ? 0 : KEYLESS_ABSENT;
    size_t passed = 0;
    uint64_t answers[BENCH_BATCH_KEYS];
    for (size_t first = 0; first < others->count; first += BENCH_BATCH_KEYS) {
        bench_keys keys = bench_slice(others, first, BENCH_BATCH_KEYS);
        answer_both_ways(table, &keys, answers);
        for (size_t i = 0; i < keys.count; i++) passed += answers[i] != absent;
    }
    if (!table->settings->check_bits) return 0;
    const double rate = ldexp(1, -(int)table->settings->check_bits);
    const double expected = rate * (double)others->count;
    /* Six standard deviations, and a few more keys for the long tail of a small count. */
    if ((double)passed > expected + 6 * sqrt(expected * (1 - rate)) + 3)
        bench_fail("%s: %zu false positives, where %.1f are expected", table->contender->name, passed, expected);
    return (double)passed / expected;
}
