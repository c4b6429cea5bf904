#include "check.h"

#include "keys.h"
#include "system.h"

/* Answers at most BENCH_BATCH_KEYS keys. */
static void answer_both_ways(const bench_table *table, const bench_keys *keys, uint64_t *answers) {
    const bench_contender *contender = table->contender;
    if (contender->batch) contender->batch(table->handle, keys, answers);
    for (size_t i = 0; i < keys->count; i++) {
        bench_keys key = bench_slice(keys, i, 1);
        uint64_t answer = contender->loop(table->handle, &key);
        if (contender->batch && answers[i] != answer)
            bench_fail("%s: a batch and a single look-up disagree", contender->name);
        answers[i] = answer;
    }
}

void bench_check_members(const bench_table *table) {
    if (table->contender->promise == BENCH_NO_PROMISE) return;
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

void bench_check_others(const bench_table *table, const bench_keys *others) {
    if (!table->contender->batch) return;
    uint64_t answers[BENCH_BATCH_KEYS];
    for (size_t first = 0; first < others->count; first += BENCH_BATCH_KEYS) {
        bench_keys keys = bench_slice(others, first, BENCH_BATCH_KEYS);
        answer_both_ways(table, &keys, answers);
    }
}
