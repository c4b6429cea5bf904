/* Each rank's part of the inputs. The parts follow one another in the order of the ranks. All ranks make these calls
 * together. The first gives all the same outcome, and the others give each its own. */
#ifndef KEYLESS_MPI_PART_H
#define KEYLESS_MPI_PART_H

#include "input/input.h"
#include "team.h"

/* Narrows the set to about an equal share of its bytes. Lines after a cut get numbers that are in order but too high,
 * which is enough for anything but a message. */
bool take_part(team *ranks, input_set *set, problem *why);

/* Gives those lines their true numbers, at the cost of reading the files that were cut. */
bool number_lines(const team *ranks, input_set *set, problem *why);

/* Makes the numbers that a build depends on true, which may take a reading of the part. */
bool number_records(const team *ranks, input_set *set, problem *why);

/* Gives its true line to a place that rank 0 knows from a reading whose lines were not numbered. */
void renumber_place(const team *ranks, input_set *set, uint64_t *place);

#endif
