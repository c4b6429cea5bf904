/* Where a file may be cut, so that its stretches can be read apart. */
#ifndef KEYLESS_MPI_CUT_H
#define KEYLESS_MPI_CUT_H

#include "input/input.h"

/* Moves the point to the start of a record nearby, past any header, which it applies to the input's columns. In a file
 * that must be read from its start, the point goes to the nearer end. The order of points is kept. */
bool find_cut(input_set *set, input_point *point, problem *why);

/* Counts the lines, or binary records, between two cuts of an input. */
bool count_lines(input_set *set, size_t number, uint64_t begin, uint64_t end, uint64_t *lines, problem *why);

#endif
