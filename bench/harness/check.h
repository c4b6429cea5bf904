/* Checks of a table's answers, through the same functions that are timed. A wrong answer ends the process. */
#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include "measure.h"

/* The answers to all members keep the contender's promise, and its loop and batch agree on them. */
void bench_check_members(const bench_table *table);

/* The loop and the batch agree on keys that are not members. */
void bench_check_others(const bench_table *table, const bench_keys *others);

#endif
