// Look-ups of many keys, into arrays that the package has made.
#ifndef BATCHES_H
#define BATCHES_H

#include "core.h"

bool add_batches(PyObject *module);

#endif
