/* The full check of a large minimal perfect hash. */
#ifndef SCALE_BIJECTION_H
#define SCALE_BIJECTION_H

#include "contender.h"

/* Ends the process unless the n keys get the numbers in [0, n), once each. It takes a bit of memory per key. */
void scale_check_bijection(const scale_settings *settings, const void *handle);

#endif
