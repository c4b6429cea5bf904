// The type Options: keyless_options, which the package sets by name, and the report of the build that used them.
#ifndef OPTIONS_H
#define OPTIONS_H

#include "core.h"

// A converter for PyArg_ParseTuple's "O&", from an Options to keyless_options that point into it.
int to_options(PyObject *object, void *result);

bool add_options(PyObject *module);

#endif
