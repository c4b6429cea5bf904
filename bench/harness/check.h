/* Checks of a table's answers, through the same functions that are timed. A wrong answer ends the process. */
#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include "measure.h"

/* The answers to all members keep the contender's promise, and its loop and batch agree on them. */
void bench_check_members(const bench_table *table);

/* The loop and the batch agree on keys that are not members, and no more of those pass than the check bits allow.
 * Returns the number that passed over the number expected, or 0 with no check bits. */
double bench_check_others(const bench_table *table, const bench_keys *others);

#endif
