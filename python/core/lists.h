// Columns over lists of Python objects, and such lists from any iterator.
#ifndef LISTS_H
#define LISTS_H

#include "core.h"

bool add_lists(PyObject *module);

#endif
