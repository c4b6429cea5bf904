#ifndef KEYLESS_CLI_NAMES_H
#define KEYLESS_CLI_NAMES_H

#include "input/input.h"

/* Reads the first header of a build's inputs, without using it up. It settles the number of value columns, and gives
 * each column the name that the table is to record. */
bool name_columns(input_set *set, problem *why);

#endif
